import pytest

from fstslu.corpus import Concept, Utterance, read_corpus
from fstslu.errors import FstsluWarning, InputError


def row(text, annotated):
    return {"id": "1", "partition": "test", "intent": "alarm", "utt": text, "annot_utt": annotated}


@pytest.mark.parametrize(
    ("text", "annotated", "concept"),
    [
        ("Ring at 7:30 am", "ring at [time : 7:30 am]", Concept("time", "7:30 am", 8, 15)),
        ("请七点叫我", "请 [time : 七点] 叫我", Concept("time", "七点", 1, 3)),
        ("six or six", "six or [time : six]", Concept("time", "six", 7, 10)),
    ],
)
def test_spans_index_the_plain_utterance(write, text, annotated, concept):
    assert read_corpus(write("a.jsonl", row(text, annotated))) == [
        Utterance(text, "alarm", (concept,), id="1")
    ]


def test_annotation_with_other_words_is_kept(write):
    with pytest.warns(FstsluWarning, match=r"a\.jsonl:1"):
        [utterance] = read_corpus(write("a.jsonl", row("at 6", "at [time : six]")))
    assert (utterance.text, utterance.concepts) == ("at six", (Concept("time", "six", 3, 6),))


def test_unclosed_bracket(write):
    with pytest.raises(InputError, match=r"a\.jsonl:1: .*bracket"):
        read_corpus(write("a.jsonl", row("at six", "at [time : six")))
