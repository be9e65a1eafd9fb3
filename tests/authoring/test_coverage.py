import pytest

from fstslu.authoring.coverage import measure_coverage
from fstslu.corpus import Utterance
from fstslu.corpus.marked import read_marked
from fstslu.errors import InputError


def line(marked, intent, **extras):
    parse = read_marked(marked, "")
    return Utterance(parse.text, intent, parse.concepts, out_of_scope=intent is None, **extras)


def test_each_outcome(lights):
    corpus = [
        line("turn [on](state) the [kitchen](room) light", "switch"),
        line("turn [on](state) the [attic](room) light", "switch", lists={"room": ["attic"]}),
        line("turn [on](state) [kitchen](room) light", "switch"),
        line("turn [on](state) the [kitchen](room) light", "dim"),
        line("dim the [kitchen](room) light to [2](level=20)", "dim"),
        line("please brighten the [attic](room) and the living room to 2", "dim"),
        line("sing a song", None),
        line("turn on the kitchen light", None),
    ]
    coverage = measure_coverage(lights, corpus)
    assert coverage.intents == {"switch": {"exact": 2, "slips": 1}, "dim": {"wrong": 2, "unmatched": 1}}
    assert coverage.unknown_words == {"brighten": 1, "attic": 1, "and": 1}
    assert coverage.to_dict()["out_of_scope"] == {"utterances": 2, "accepted": 1}
    assert len(coverage.misses) == 4


def test_a_corpus_without_concepts_is_judged_on_intents(lights):
    assert measure_coverage(lights, [line("turn on the kitchen light", "switch")]).total == {"exact": 1}


def test_unlabelled_lines_count_under_the_intent_that_they_get(lights):
    coverage = measure_coverage(lights, [Utterance("turn on the kitchen light"), Utterance("sing")])
    assert (coverage.total, coverage.intents) == ({"exact": 1, "unmatched": 1}, {"switch": {"exact": 1}})


def test_a_bad_line_is_named(lights):
    with pytest.raises(InputError, match=r"^a\.txt:7: "):
        measure_coverage(lights, [Utterance("a" * 20_000, place="a.txt:7")])
