import math

import pynini
import pytest
from support import marks_of, shortest_path, spans_of, values_of

import fstslu
from fstslu import FstsluError, WordLattice
from fstslu.systems.base import PLAIN


@pytest.fixture
def texts(travel_test):
    return [utterance.text for utterance in travel_test]


def test_parse_is_openfsts_shortest_path(travel_crf, texts):
    for text in texts:
        parse, lattice = travel_crf.parse(text), travel_crf.lattice(text)
        assert [mark for mark in shortest_path(lattice.fst)[1] if mark != "close"] == marks_of(parse)
        assert lattice.lost_mass <= 0.01


def test_the_shortcut_reads_as_the_lattice_does(travel_crf, texts):
    for text in texts:
        quick, slow = travel_crf.parse(text), travel_crf.parse(WordLattice.from_text(text))
        assert (quick.intent, spans_of(quick), values_of(quick)) == (
            slow.intent,
            spans_of(slow),
            values_of(slow),
        )
        confidences = [[item.confidence for item in (parse, *parse.concepts)] for parse in (quick, slow)]
        assert confidences[0] == pytest.approx(confidences[1], abs=0.03)


def test_a_lattices_paths_cost_what_its_strings_do(travel_crf):
    heard = {"a room in lyon": 0.6, "a room in line": 0.3, "rain in lyon": 0.1}
    lattice = fstslu.from_nbest([{"text": text, "score": math.log(share)} for text, share in heard.items()])
    lattice = travel_crf._decoder.systems[0].lattice(lattice, PLAIN, 7.0)
    assert costs_of(lattice) == pytest.approx(expected_costs(travel_crf, heard), abs=1e-4)


def test_a_model_adds_the_cost_of_the_words_as_its_language_model_weighs_them(travel_crf):
    heard = fstslu.from_nbest(
        [{"text": text} for text in ("a room in line", "a room in lyon", "rain in lyon")]
    )
    lattice = travel_crf.lattice(heard, stage="system")
    shares = {lattice.words.spell(labels)[0]: math.exp(-cost) for labels, cost in lattice.words.strings()}
    assert (max(shares, key=shares.get), sum(shares.values())) == ("a room in lyon", pytest.approx(1))
    assert costs_of(lattice) == pytest.approx(expected_costs(travel_crf, shares), abs=1e-4)


def costs_of(lattice):
    best = {}
    for reading in lattice.readings():
        best.setdefault(reading.placed(lattice.words)[0], reading.cost)
    return best


def expected_costs(model, shares):
    alone = {text: next(model.lattice(text, stage="system").readings()).cost for text in shares}
    return {text: alone[text] - math.log(share) for text, share in shares.items()}


def test_nbest_readings_are_distinct_and_start_with_the_parse(travel_crf, texts):
    for text in texts[:20]:
        readings = [(parse.intent, *spans_of(parse)) for parse in travel_crf.nbest(text, 5)]
        parse = travel_crf.parse(text)
        assert len(set(readings)) == 5
        assert readings[0] == (parse.intent, *spans_of(parse))


@pytest.mark.parametrize("empty", ["", "  ?", fstslu.from_nbest([]), fstslu.from_sausage([[["", 1]]])])
def test_no_words_give_an_empty_parse(travel_crf, empty):
    for parse in (travel_crf.parse(empty), *travel_crf.nbest(empty, 3)):
        assert (parse.intent, parse.concepts) == (None, ())


def test_a_batch_keeps_its_order_with_lattices_in_it(travel_crf, texts):
    inputs = [*texts, fstslu.from_sausage([[["weather", 1.0]]]), *texts * 5]
    assert travel_crf.parse_batch(inputs) == [travel_crf.parse(given) for given in inputs]


@pytest.mark.parametrize(("given", "cause"), [("a " * 6000, "limit is 10,000"), (None, "not NoneType")])
def test_bad_input_is_refused(travel_crf, given, cause):
    with pytest.raises(FstsluError, match=cause):
        travel_crf.parse(given)


@pytest.mark.parametrize("arc_type", ["standard", "log"])
def test_an_openfst_acceptor_is_an_input(travel_crf, arc_type):
    heard = fstslu.from_sausage(
        [[["weather", 0.8], ["whether", 0.2]], [["in", 0.9], ["", 0.1]], [["oslo", 1]]]
    )
    fst = heard.fst if arc_type == "standard" else pynini.arcmap(heard.fst, map_type="to_log")
    before, parse, expected = fst.copy(), travel_crf.parse(fst), travel_crf.parse(heard)
    assert (parse.text, parse.intent) == ("weather in oslo", "get_weather")
    assert parse.concepts[0].confidence == pytest.approx(expected.concepts[0].confidence, abs=1e-4)
    assert travel_crf.parse_batch([fst, "hello"])[0] == travel_crf.nbest(fst, 2)[0] == parse
    assert pynini.equal(fst, before)


def test_an_fst_that_is_no_word_lattice_is_refused(travel_crf):
    words = fstslu.WordLattice.from_text("in oslo").fst
    faulty = {
        "symbol table": pynini.accep("a"),
        "cycle": words.copy().closure(),
        "transducer": travel_crf.lattice("in oslo").fst,
    }
    for cause, fst in faulty.items():
        with pytest.raises(fstslu.FstsluError, match=cause):
            travel_crf.parse(fst)


def test_the_steps_follow_from_the_model(travel_crf):
    def names(model, *kind):
        return [step.__name__ for step in model.internals()[0].steps(*kind)]

    assert names(travel_crf, False, False, False)[:5] == [
        "rescore",
        "run_systems",
        "vote",
        "choose_intent",
        "reject_unfamiliar",
    ]
    assert names(fstslu.load().only("semicrf"), True, True, False)[:2] == ["match_grammar", "take_shortcut"]
    assert "reject_unfamiliar" not in names(travel_crf.with_threshold(0), True, False, True)
