import json
import math
import pickle

import pytest
from support import line

import fstslu
from fstslu._io.resources import shipped
from fstslu.inspector import inspect

TEXT = "somewhere to sleep for two in San Jose"
WRONG = line("somewhere to sleep for [two](nights) in [San Jose](city)", "book_hotel")
HEARD = [{"text": "weather in pairs", "score": -0.2}, {"text": "the weather in Paris", "score": -0.9}]


def lattices_of(data):
    return {lattice["name"]: lattice for lattice in data["lattices"]}


def arcs_of(lattice, path):
    return [lattice["arcs"][arc] for arc in path]


def total(arcs, key):
    return sum(arc.get(key, 0.0) for arc in arcs)


@pytest.fixture(scope="module")
def data(voting):
    return json.loads(json.dumps(inspect(voting, TEXT, reference=WRONG, nbest=20), allow_nan=False))


def test_it_has_every_stage_and_the_models_readings(voting, data):
    assert list(lattices_of(data)) == ["words", "grammar", "semicrf", "crf", "logpos", "sfst", "voted"]
    assert data["readings"] == [parse.to_dict() for parse in voting.nbest(TEXT, 20)]


def test_each_reading_has_its_path(data):
    voted = lattices_of(data)["voted"]
    for reading, path in zip(data["readings"], voted["readings"], strict=True):
        arcs = arcs_of(voted, path)
        assert [arc["source"] for arc in arcs] == [0, *(arc["target"] for arc in arcs[:-1])]
        assert arcs[0]["intent"] == (reading["intent"] or "out of scope")
        found = [(arc["concept"], " ".join(arc["words"])) for arc in arcs if arc["concept"]]
        assert found == [(concept["name"], concept["text"]) for concept in reading["concepts"]]


@pytest.mark.parametrize("system", ["semicrf", "crf"])
def test_the_features_account_for_the_costs(data, system):
    """Under one intent the normaliser cancels, so two paths differ in cost as they do in score."""
    lattice = lattices_of(data)[system]
    paths = [arcs_of(lattice, path) for path in (*lattice["readings"], lattice["reference"]["path"]) if path]
    sums = [total(arcs, "cost") + total(arcs, "score") for arcs in paths if arcs[0]["intent"] == "book_hotel"]
    assert len(sums) > 3
    assert sums == pytest.approx([sums[0]] * len(sums), abs=0.01)


def test_the_classifiers_features_account_for_the_intents(data):
    first, second, *_ = (arc for arc in lattices_of(data)["crf"]["arcs"] if arc["intent"] and "score" in arc)
    assert first["cost"] + first["score"] == pytest.approx(second["cost"] + second["score"], abs=0.01)


@pytest.mark.parametrize("system", ["semicrf", "crf", "logpos"])
def test_features_have_names(data, system):
    arcs = [arc for arc in lattices_of(data)[system]["arcs"] if arc["concept"]]
    names = {name for arc in arcs for name, _ in arc["terms"]}
    assert {"word “for” at −1", "is a grammar's guests"} <= names
    assert not [name for name in names if "template" in name]
    for arc in arcs:
        assert sum(weight for _, weight in arc["terms"]) == pytest.approx(arc["score"], abs=0.01)


@pytest.mark.parametrize("system", ["semicrf", "crf", "sfst"])
def test_the_losses_add_up_to_the_distance_from_the_best_path(data, system):
    lattice = lattices_of(data)[system]
    best, right = [arc for arc in lattice["arcs"] if not arc["rank"]], lattice["reference"]
    distance = total(arcs_of(lattice, right["path"]), "cost") - total(best, "cost")
    assert total(right["losses"], "cost") == pytest.approx(distance, abs=0.01)
    assert "nights" in [lattice["arcs"][arc]["concept"] for loss in right["losses"] for arc in loss["arcs"]]


def test_an_intents_vote_is_the_weighted_sum_of_the_systems(data):
    weights = [system["weight"] or 0.0 for system in data["votes"]["systems"]]
    row = data["votes"]["rows"][0]
    assert (row["name"], row["chosen"]) == ("book_hotel", True)
    assert row["result"] == pytest.approx(math.fsum(map(float.__mul__, weights, row["shares"])), abs=0.001)


def test_a_grammars_arc_shows_its_line(voting):
    data = inspect(pickle.loads(pickle.dumps(voting)), "a double room in Lyon")
    assert "last word" in data["votes"]["note"]
    for name in ("grammar", "voted"):
        lattice = lattices_of(data)[name]
        rule = arcs_of(lattice, lattice["readings"][0])[-1]["rule"]
        assert "en.gram:" in rule["place"] and "<room>" in rule["line"]


def test_a_recognisers_reading_is_right_whatever_its_other_words(travel_crf):
    reference = line("what is the weather in [Paris](city)", "get_weather")
    data = inspect(travel_crf, fstslu.from_nbest(HEARD), reference=reference)
    assert data["reference"]["reading"] is not None
    assert data["lattices"][0]["reference"] is None
    assert lattices_of(data)["crf"]["reference"]["path"]


@pytest.mark.parametrize("given", ["", "?!", fstslu.from_nbest([])], ids=["empty", "marks", "no hypothesis"])
def test_an_input_without_words(voting, given):
    data = inspect(voting, given, reference=WRONG)
    assert json.dumps(data, allow_nan=False)
    assert not any(lattice["reference"] for lattice in data["lattices"])


def test_a_grammar_alone():
    data = inspect(
        fstslu.train(grammars=[shipped("grammars") / "travel" / "en.gram"]), "a double room in Lyon"
    )
    assert list(lattices_of(data)) == ["words", "grammar"]
    assert [row["name"] for row in data["votes"]["rows"]] == ["book_hotel", "room_type", "city"]


def test_rover_without_intents():
    corpus = [line(f"{start} to [{city}](city)") for start in ("fly", "go") for city in ("Oslo", "Rome")]
    data = inspect(
        fstslu.train(corpus, system="crf,semicrf", combine="rover"), "go to Rome", reference=corpus[3]
    )
    assert [(row["name"], row["shares"]) for row in data["votes"]["rows"]] == [("city", [1.0, 1.0])]
    assert all(lattice["reference"]["losses"] == [] for lattice in data["lattices"])


def test_a_label_that_the_model_lacks_is_pointed_out(travel_crf):
    with pytest.warns(fstslu.FstsluWarning, match="no concept 'citty'.*did you mean 'city'"):
        inspect(travel_crf, "in Oslo", reference=line("in [Oslo](citty)"))
