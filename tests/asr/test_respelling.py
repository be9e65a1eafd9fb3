import pytest

import fstslu
from fstslu.asr.rescoring import written_out
from fstslu.text import words_of


@pytest.mark.parametrize(
    ("heard", "path", "written"),
    [
        ("I'd like a broom for $80.50!", [1, 2, 3, 4, "room", 6, 7, 8, 9, 10], "I'd like a room for $80.50!"),
        ("伤害天气", ["上", "海", 3, 4], "上海天气"),
        ("at heaven p.m.", [1, "7", ":", "30", 3, 4], "at 7:30 p.m."),
        ("(a broom,  in Saint-Malo)", [1, "room", 3, 4, 5], "(a room in Saint-Malo)"),
        ("well-uh-known", [1, 3], "well known"),
        ("uh", [], ""),
    ],
)
def test_a_correction_leaves_the_other_words_as_they_were_written(heard, path, written):
    words = written_out(fstslu.from_nbest([{"text": heard}]), path)
    text, offsets = fstslu.WordLattice.from_strings([(words, 0.0)]).spell(range(1, len(words) + 1))
    assert text == written
    assert [text[start:end].lower() for start, end in offsets] == [it.word for it in words] == words_of(text)


@pytest.mark.parametrize(
    ("path", "times"),
    [
        ([1, "thai", 3], [(1, 2), (2, 3), (3, 4)]),
        (["sum", 2, "foot"], [(1, 2), (2, 3), (3, 4)]),
        ([1, "thai", "foot"], [(1, 2), (2, 4), (2, 4)]),
    ],
)
def test_a_corrected_word_has_the_time_between_its_neighbours(path, times, tmp_path):
    (source := tmp_path / "heard.ctm").write_text("u A 1 1 some\nu A 2 1 tie\nu A 3 1 food\n")
    (heard,) = fstslu.read_lattices(source)
    assert [(it.start_time, it.end_time) for it in written_out(heard, path)] == times
