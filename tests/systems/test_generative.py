"""What is particular to `sfst` and `mt`."""

import pytest
from support import line

import fstslu
from fstslu.systems import mt
from fstslu.systems.mt import SCORES

each_system = pytest.mark.parametrize("system", ["sfst", "mt"])
CITIES = ["Lyon", "Paris", "Oslo", "Berlin", "Madrid", "Vienna", "Dublin", "Porto"]


def found(model, text):
    return [(concept.name, concept.text) for concept in model.parse(text).concepts]


@pytest.fixture(scope="module")
def tuned(travel_corpus):
    """The held-out lattices of a real training run, and the weights before and after."""
    runs, minimise = [], mt.minimise_errors

    def recorded(lattices, weights):
        runs.append((lattices, weights, minimise(lattices, weights)))
        return runs[-1][-1]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(mt, "minimise_errors", recorded)
        fstslu.train(travel_corpus, system="mt")
    return runs[-1]


def test_tuning_does_not_raise_the_errors(tuned):
    lattices, before, after = tuned
    assert lattices.errors(after) <= lattices.errors(before)
    assert after[-1] == before[-1]


def test_tuning_repairs_bad_weights(tuned):
    lattices, good, _ = tuned
    bad = good.copy()
    bad[SCORES.index("word penalty")] = -3.0
    assert lattices.errors(mt.minimise_errors(lattices, bad)) < lattices.errors(bad)


@each_system
def test_an_unknown_word_takes_its_concept_from_its_context(system):
    corpus = [line(f"fly from [{a}](origin) to [{b}](goal) please") for a in CITIES for b in CITIES[:3]]
    corpus += [line(f"fly to [{city}](goal) please") for city in CITIES]
    model = fstslu.train(corpus, system=system)
    assert found(model, "fly from Zagreb to Quito please") == [("origin", "Zagreb"), ("goal", "Quito")]
    assert model.parse("zzz qqq").text == "zzz qqq"


@each_system
def test_an_unknown_word_takes_its_concept_from_its_category(system):
    values = {
        "day": ["monday", "tuesday", "wednesday", "thursday"],
        "month": ["january", "february", "april", "july"],
        "count": ["two", "three", "four", "five"],
    }
    corpus = [line(f"make it [{word}]({name})") for name, words in values.items() for word in words]
    model = fstslu.train(corpus * 2, system=system)
    for name, word in {"day": "saturday", "month": "october", "count": "twelve"}.items():
        assert found(model, f"make it {word}") == [(name, word)]


@each_system
def test_a_concept_stays_with_the_intents_that_have_it(system):
    corpus = [line(f"fly to [{city}](goal)", "fly") for city in CITIES]
    corpus += [line(f"weather in [{city}](place)", "weather") for city in CITIES]
    for parse in fstslu.train(corpus, system=system).nbest("weather to Lyon", 20):
        assert {it.name for it in parse.concepts} <= {{"fly": "goal", "weather": "place"}.get(parse.intent)}


@each_system
@pytest.mark.parametrize("marked", ["hello", "[Lyon](city)"])
def test_one_word_is_enough_to_train_on(system, marked):
    only = line(marked)
    model = fstslu.train([only], system=system)
    assert found(model, only.text) == [(it.name, it.text) for it in only.concepts]
