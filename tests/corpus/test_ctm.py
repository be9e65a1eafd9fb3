import pytest

from fstslu import FstsluError
from fstslu.lattice.formats.ctm import TimedWord, read_ctm, write_ctm


def test_words_are_grouped_by_channel_and_sorted_by_time(write):
    lines = ";; made up", "r A 1.5 .5 room 0.9", "r\tB\t0\t1\toui", "", "r A 1 0.5 a NA lex ann", "s A 0 0 @"
    found = read_ctm(write("a.ctm", *lines))
    assert {channel: [word[:4] for word in words] for channel, words in found.items()} == {
        ("r", "A"): [("a", 1, 0.5, None), ("room", 1.5, 0.5, 0.9)],
        ("r", "B"): [("oui", 0, 1, None)],
        ("s", "A"): [],
    }


def test_round_trip(write, tmp_path):
    path = write("a.ctm", "r 1 0.100 0.250 hôtel 0.500000", "r 1 0.350 0.100 oui")
    write_ctm(read_ctm(path), tmp_path / "b.ctm")
    assert (tmp_path / "b.ctm").read_bytes() == path.read_bytes()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("r 1 0 word", "has 4 fields"),
        ("r 1 0,5 1 word", "start '0,5' is not a number"),
        ("r 1 0 nan word", "duration 'nan'"),
        ("r 1 0 -1 word", "negative"),
        ("r 1 0 1 new york", "confidence 'york'"),
        ("r 1 * * <ALT_BEGIN>", "alternation"),
    ],
)
def test_bad_lines(write, line, cause):
    with pytest.raises(FstsluError, match=rf"a\.ctm:2: .*{cause}"):
        read_ctm(write("a.ctm", "r 1 0 1 fine", line))


def test_an_empty_file(write):
    with pytest.raises(FstsluError, match="no words"):
        read_ctm(write("a.ctm", ";; nothing"))


def test_a_word_with_a_space_is_not_written(tmp_path):
    with pytest.raises(FstsluError, match="not one word"):
        write_ctm({("r", "1"): [TimedWord("new york", 0, 1)]}, tmp_path / "a.ctm")
