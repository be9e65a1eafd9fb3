import json
import subprocess
import sys

import pytest

from fstslu.corpus import Concept, Parse
from fstslu.errors import FstsluError
from fstslu.scoring import Confusion, ErrorCounts, MatchCounts, score


def parse(text, intent=None, value=None, **spans):
    concepts = (
        Concept(name, words, at := text.rindex(words), at + len(words), value)
        for name, words in spans.items()
    )
    return Parse(text, intent, tuple(concepts))


def test_a_whole_report():
    references = [
        parse("to New York today", "go", city="New York", date="today"),
        parse("from Lyon", "go", origin="Lyon"),
        parse("hello there", "greet"),
        parse("to Nice", "go", city="Nice"),
    ]
    hypotheses = [
        parse("to New York today", "go", city="York"),
        parse("from Lyon", "go", city="Lyon"),
        parse("hello there", "go", city="there"),
        references[3],
    ]
    report = score(references, hypotheses)
    assert report.name_errors == ErrorCounts(correct=2, substitutions=1, deletions=1, insertions=1)
    assert report.value_errors == ErrorCounts(correct=1, substitutions=2, deletions=1, insertions=1)
    assert report.words == MatchCounts(correct=2, reference=5, hypothesis=4)
    assert (report.words.precision, report.words.recall) == (50, 40)
    assert report.concepts == {
        "city": MatchCounts(1, 2, 4),
        "date": MatchCounts(0, 1, 0),
        "origin": MatchCounts(0, 1, 0),
    }
    assert report.concept_confusions == (
        Confusion("date", None, 1),
        Confusion("origin", "city", 1),
        Confusion(None, "city", 1),
    )
    assert report.intent_confusions == (Confusion("greet", "go", 1),)
    assert [mistake.index for mistake in report.mistakes] == [0, 1, 2]
    data = json.loads(json.dumps(report.to_dict()))
    assert [data[key] for key in ("cer", "cver", "f1", "intent", "exact")] == [75, 100, 25, 75, 25]


@pytest.mark.parametrize(
    ("expected", "found", "right"),
    [
        (None, 2, True),
        (2, 2.0, True),
        (2, 3, False),
        (0, None, False),
        (1, True, False),
        ("TWO", None, True),
        ("Thé", "the\u0301", True),
        ({"amount": 2, "currency": "EUR"}, {"currency": "eur", "amount": 2.0}, True),
        ({"amount": 2, "currency": "EUR"}, {"amount": 2}, False),
    ],
)
def test_values(expected, found, right):
    report = score([parse("two", value=expected, n="two")], [parse("two", value=found, n="two")])
    assert (report.cer, report.cver, report.exact) == (0, 0 if right else 100, 100)
    assert len(report.mistakes) == (0 if right else 1)


@pytest.mark.parametrize(
    ("heard", "words", "right", "right_words"),
    [
        ("uh go to new york", "new york", True, 2),
        ("to new work", "new work", False, 1),
        ("to new new york", "new new york", False, 2),
        ("to york", "york", False, 1),
    ],
)
def test_recognised_text_is_compared_by_words(heard, words, right, right_words):
    report = score([parse("To New-York!", city="New-York")], [parse(heard, city=words)])
    assert (report.cer, report.cver, report.f1) == ((0, 0, 100) if right else (0, 100, 0))
    assert report.words.correct == right_words


def test_equal_offsets_in_different_texts_mean_nothing():
    assert score([parse("to Lyon", city="Lyon")], [parse("to Nice", city="Nice")]).f1 == 0


def test_wordless_concepts_match_wherever_they_stand():
    first, last = (Parse("lights", None, (Concept("state", "", at, at, "on"),)) for at in (0, 3))
    report = score([first], [last])
    assert (report.cver, report.f1, report.words.hypothesis) == (0, 100, 0)


def test_only_labelled_intents_count():
    assert score([Parse("a")], [Parse("a", "go")]).intent is None
    rejected = Parse("a", out_of_scope=True)
    report = score(
        [Parse("a"), rejected, rejected, Parse("a")], [Parse("a", "go"), rejected, Parse("a", "go"), rejected]
    )
    assert (report.intent, report.exact) == (50, 75)


def test_references_without_concepts():
    assert score([Parse("a")], [Parse("a")]).f1 == 100
    report = score([Parse("a")], [parse("a", n="a")])
    assert (report.cer, report.f1) == (100, 0)


@pytest.mark.parametrize("references", [[], [Parse("a")]])
def test_nothing_to_pair(references):
    with pytest.raises(FstsluError):
        score(references, [])


def test_scoring_imports_nothing_slow():
    code = "import sys, fstslu.scoring; print({'numba', 'sklearn', 'pynini'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
