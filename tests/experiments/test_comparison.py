import re
from html.parser import HTMLParser

import pytest

from fstslu import FstsluError
from fstslu.corpus import Concept, Parse
from fstslu.experiments.comparison import (
    Condition,
    Disagreement,
    Statistics,
    compare_systems,
    compare_tags,
    corpus_statistics,
)
from fstslu.experiments.page import html_page
from fstslu.experiments.sections import comparison_sections


def trip(name="city"):
    return Parse("to new york", "go", (Concept(name, "new york", 3, 11),) if name else ())


class ScriptedModel:
    """Each system gets a split's utterances right where its script has a `+`, and misses them elsewhere."""

    def __init__(self, scripts, name="vote"):
        self.scripts, self.name = scripts, name
        self.systems = [system for system in scripts if system != "vote"]

    def only(self, name):
        return ScriptedModel(self.scripts, name)


def compared(scripts, concept="city", asr=None, **options):
    def condition(split, source=None):
        def parse(model):
            script = model.scripts[model.name][split == "test"]
            return [trip(concept if mark == "+" else None) for mark in script * 10]

        return Condition(split, source, parse)

    splits = dict.fromkeys(["train", "dev", "test"], [trip(concept)] * 40)
    conditions = [condition("dev"), condition("test"), *([condition("test", asr)] if asr else [])]
    return compare_systems(ScriptedModel(scripts), splits, conditions, **options)


# On dev, then on test. The best system on dev is the worst on test.
SCRIPTS = {"a": ("+---", "+++-"), "b": ("+++-", "+---"), "c": ("+--+", "--++"), "vote": ("++++", "++++")}


def test_order_and_weights_come_from_dev_alone():
    comparison = compared(SCRIPTS)
    assert comparison.systems == ["b", "c", "a"]
    assert list(comparison.test.vote_against) == ["b", "weighted-rover"]
    other_test = {name: (dev, "----") for name, (dev, _) in SCRIPTS.items()}
    assert compared(other_test).rover_weights == comparison.rover_weights


def test_scores_oracle_and_intervals():
    result = compared(SCRIPTS).test
    assert {name: it.cver for name, it in result.systems.items()} == {"a": 25, "b": 75, "c": 50}
    assert {name: it.cver for name, it in result.combinations.items()} == {
        "rover": 50,
        "weighted-rover": 75,
        "vote": 0,
    }
    assert [it.rate for it in result.oracle.values()] == [75, 25, 0]
    assert result.vote_against["b"].difference == -75
    assert result.vote_against["b"].significant
    assert result.best_by_concept == {"city": ["a"]}


def test_one_system_has_nothing_to_combine():
    comparison = compared({"a": SCRIPTS["a"]})
    assert (comparison.test.combinations, comparison.tags) == ({}, None)
    assert "<svg" in html_page("", comparison_sections(comparison))


def test_a_corpus_without_concepts_still_gets_a_page():
    assert "<svg" in html_page("", comparison_sections(compared(SCRIPTS, concept=None)))


def test_the_pair_is_the_best_two_unless_named():
    assert compared(SCRIPTS).tags.systems == ("b", "c")
    assert compared(SCRIPTS, pair=["a", "b"]).tags.systems == ("a", "b")


@pytest.mark.parametrize("pair", [["a"], ["a", "a"], ["a", "z"], ["a", "b", "c"]])
def test_a_bad_pair_is_refused(pair):
    with pytest.raises(FstsluError, match="two of a, b, c"):
        compared(SCRIPTS, pair=pair)


def test_tags_are_compared_word_by_word():
    short = Parse("to new york", "go", (Concept("city", "york", 7, 11),))
    tags = compare_tags([trip()] * 3, {"a": [trip(), trip(), short], "b": [short, short, short]})
    assert (tags.both_right, tags.only_first_right, tags.only_second_right, tags.both_wrong) == (3, 4, 0, 2)
    assert tags.disagreements == (
        Disagreement("B-city", "B-city", "O", 2, ("new",)),
        Disagreement("I-city", "I-city", "B-city", 2, ("york",)),
    )


def test_statistics_count_normal_words_against_train():
    found = corpus_statistics({"train": [trip()], "test": [trip(), Parse("To Rome, to Rome!")]})
    assert found["train"].unknown_tokens == 0
    assert found["test"] == Statistics(
        sentences=2,
        tokens=7,
        vocabulary=4,
        singletons=2,
        unknown_words=1,
        unknown_tokens=2,
        concepts=1,
        concept_names=1,
        intents=1,
    )


def test_the_page_shows_markup_as_text_and_loads_nothing():
    markup = '"><img src=x>&amp;'
    page = html_page(markup, comparison_sections(compared(SCRIPTS, concept=markup, asr=markup)))
    elements, texts, parser = set(), [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: elements.add(tag)
    parser.handle_data = texts.append
    parser.feed(page)
    assert "svg" in elements
    assert not elements & {"img", "script", "link"}
    assert {markup, f"B-{markup}", f"b, {markup}"} <= set(texts)
    assert not re.search(r'https?:|url\(|href="[^#]', page)
