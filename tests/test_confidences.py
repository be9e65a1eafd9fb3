import random
from datetime import datetime

import pytest
from support import line, spans_of

import fstslu


def confidences(parse):
    return [it.confidence for it in (parse, *parse.concepts)]


@pytest.fixture(scope="module")
def unsure_corpus(travel_corpus):
    """So few lines for so many intents that much of the posterior is in the tail."""
    return [
        fstslu.Parse(it.text, f"{it.intent}{n % 5}", it.concepts) for n, it in enumerate(travel_corpus[::4])
    ]


@pytest.mark.parametrize("system", ["default", "crf", "svm", "sfst", "crf,sfst"])
def test_parse_and_nbest_agree(unsure_corpus, travel_test, system):
    model = fstslu.train(unsure_corpus, system=system)
    for text in (it.text for it in travel_test[::4]):
        for count in (1, 2, 8):
            parse, first = model.parse(text), model.nbest(text, count)[0]
            assert (first.intent, spans_of(first)) == (parse.intent, spans_of(parse))
            assert confidences(first) == pytest.approx(confidences(parse), abs=1e-6)


@pytest.mark.parametrize("system", ["default", "crf"])
def test_the_shortcut_is_held_to_the_lattice(travel_corpus, travel_test, system):
    from fstslu.decode.readout import best_parse

    model = fstslu.train(travel_corpus[::2], system=system)
    decoder, setting = model.internals()
    for text in (it.text for it in travel_test):
        stages = decoder.decode(fstslu.WordLattice.from_text(text), setting, 14.0, with_rivals=True)
        parse, exact = model.parse(text), best_parse(stages.decided, stages.evidence, decoder.values, setting)
        assert (parse.intent, spans_of(parse)) == (exact.intent, spans_of(exact))
        assert confidences(parse) == pytest.approx(confidences(exact), abs=0.01)


def test_inconsistent_labels_lower_the_confidence():
    chance = random.Random(0)

    def lines(count):
        # One value in eight takes in its article, as happens when a guideline is silent.
        marks = ["the [{}](place)"] * 7 + ["[the {}](place)"]
        places = [chance.choice(["bank", "park", "zoo", "pool", "mill"]) for _ in range(count)]
        return [line(f"go to {chance.choice(marks).format(it)}", "go") for it in places]

    test, model = lines(1_000), fstslu.train(lines(1_000))
    parses = model.parse_batch(it.text for it in test)
    assert model.internals()[0].label_noise == pytest.approx(1 / 8, abs=0.03)
    assert max(parse.concepts[0].confidence for parse in parses) < 0.97


def test_a_range_that_ends_before_it_starts_is_in_doubt():
    model, now = fstslu.load(), datetime(2027, 1, 4)
    for days, is_sure in (("Friday to Wednesday", False), ("Wednesday to Friday", True)):
        start, end = model.parse(f"a room from {days}", now=now).concepts
        assert (end.confidence > 0.8) == is_sure == (start.value < end.value)


@pytest.mark.parametrize("system", ["default", "crf"])
def test_a_rejected_text_leaves_the_rest_of_its_batch_alone(travel_corpus, travel_test, system):
    model = fstslu.train(travel_corpus[::2], system=system).with_threshold(0.95)
    texts = [text for it in travel_test for text in (it.text, "")]
    assert model.parse_batch(texts) == list(map(model.parse, texts))
