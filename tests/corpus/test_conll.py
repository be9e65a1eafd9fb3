import pytest

from fstslu.corpus import Concept, Utterance, read_corpus
from fstslu.errors import FstsluWarning, InputError


def test_text_comment_gives_the_offsets(write):
    comments = "# id = 7", "# text-en = Rain in Lyon?", "# text = 里昂下雨吗？", "# intent = weather"
    rows = "1\t里昂\tweather\tB-city", "2\t\tweather\tO", "3\t下雨\tweather\tB-sky", "4\t吗\tweather\tO"
    concepts = Concept("city", "里昂", 0, 2), Concept("sky", "下雨", 2, 4)
    assert read_corpus(write("a.conll", *comments, *rows)) == [
        Utterance("里昂下雨吗？", "weather", concepts, id="7")
    ]


def test_plain_rows_where_numbers_and_hashes_are_words(write):
    path = write("a.conll", "-DOCSTART- O", "", "# a remark", "# O", "1 B-room", "", "", "New York\tB-city")
    assert read_corpus(path) == [
        Utterance("# 1", None, (Concept("room", "1", 2, 3),)),
        Utterance("New York", None, (Concept("city", "New York", 0, 8),)),
    ]


@pytest.mark.parametrize(("second", "intent"), [("greet", "greet"), ("ADV", None)])
def test_third_column_is_the_intent_only_if_constant(write, second, intent):
    path = write("a.conll", "1 hi greet O", f"2 there {second} O")
    assert read_corpus(path) == [Utterance("hi there", intent)]


def test_words_replace_a_text_that_they_do_not_spell(write):
    with pytest.warns(FstsluWarning, match=r"a\.conll:1: the words do not spell"):
        [utterance] = read_corpus(write("a.conll", "# text = au port", "à O", "le O", "port B-place"))
    assert utterance == Utterance("à le port", None, (Concept("place", "port", 5, 9),))


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["to O", "Lyon"], "expected a word and its tag"),
        (["1 to go O", "2 Lyon B-city"], "the row has 3 columns, but those above have 4"),
        (["to O", "Lyon city"], "'city' is not a tag"),
        (["1 hi a O", "1 bye b O"], "the word numbers start again"),
        (["# text = hi", "# text = bye"], "the utterance above has no words"),
        (["", "# text = hi"], "comments but no words"),
    ],
)
def test_bad_row(write, lines, cause):
    with pytest.raises(InputError, match=rf"a\.conll:2: .*{cause}"):
        read_corpus(write("a.conll", *lines))
