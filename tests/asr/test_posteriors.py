import json
import math
import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pynini
import pytest
from support import line, values_of

import fstslu
from fstslu.asr.confusions import Confusions
from fstslu.asr.rescoring import Rescorer
from fstslu.features.vocabulary import BOUNDARY, FIRST_WORD, Vocabulary
from fstslu.lattice import Graph
from fstslu.lm.word_lm import Language, advance, start_state, train_language

CITIES = ["oslo", "paris", "rome", "lyon", "bern", "riga", "porto", "cork", "graz", "turin"]
FILLERS = ["well", "so", "okay", "hey", "now", "just", "right", "then", "please"]
GRAMMAR = f"""#JSGF V1.0;
grammar home;
<filler> = {" | ".join(FILLERS)};
public <weather> = <filler>* weather in ({" | ".join(CITIES)}){{city}} <filler>*;
public <on> = <filler>* lights on <filler>*;
public <off> = <filler>* lights off <filler>*;
"""


def evenly(words):
    return [[word, 1 / len(words)] for word in words]


def among_fillers(*slots, before=(9,), after=(5,)):
    padding = [[evenly(FILLERS[:size]) for size in sizes] for sizes in (before, after)]
    return fstslu.from_sausage([*padding[0], *slots, *padding[1]])


@pytest.fixture(scope="module")
def corpus():
    marked = [(f"weather in [{city}](city)", "weather") for city in CITIES]
    marked += [("lights on", "on"), ("lights off", "off")] * 3
    lines = [line(f"{it} {text} {it}", intent) for text, intent in marked for it in FILLERS]
    return [fstslu.Utterance(it.text, it.intent, it.concepts, id=n) for n, it in enumerate(lines)]


@pytest.fixture(scope="module", params=["default", "crf,sfst", "grammar", "default and grammar", "asr"])
def model(request, corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    (grammar := folder / "home.gram").write_text(GRAMMAR)
    rows = [{"id": it.id, "nbest": [{"text": it.text.replace("lights", "likes")}]} for it in corpus]
    (output := folder / "heard.jsonl").write_text("\n".join(map(json.dumps, rows)))
    arguments = {
        "grammar": {"corpus": None, "grammars": [grammar]},
        "default and grammar": {"grammars": [grammar]},
        "asr": {"asr": [output]},
    }
    return fstslu.train(**{"corpus": corpus} | arguments.get(request.param, {"system": request.param}))


def test_ten_equally_likely_cities_get_a_tenth_each(model):
    heard = among_fillers([["weather in", 1]], evenly(CITIES))
    readings = model.nbest(heard, 40)
    assert (readings[0].intent, readings[0].confidence > 0.9) == ("weather", True)
    cities = {it.value: it.confidence for parse in readings for it in parse.concepts}
    assert len(cities) == 10
    assert max(cities.values()) == pytest.approx(0.1, abs=0.05)


@pytest.mark.parametrize("sizes", [(9,), (9, 9, 9, 9)])
def test_two_intents_among_many_fillers_share_the_confidence(model, sizes):
    parse = model.parse(among_fillers([["lights", 1]], evenly(["on", "off"]), before=sizes))
    assert parse.intent in ("on", "off")
    assert parse.confidence == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize("sizes", [(9,), (9, 9, 9, 9)])
def test_a_narrow_lead_is_not_a_sure_answer(model, sizes):
    parse = model.parse(among_fillers([["weather in", 1]], [["rome", 0.7], ["oslo", 0.3]], before=sizes))
    assert values_of(parse) == {"city": "rome"}
    assert 0.55 < parse.concepts[0].confidence < 0.82


def test_many_light_hypotheses_outweigh_a_few_heavier_ones(corpus):
    entries = [{"text": f"{it} lights on {it}", "score": 0.0} for it in FILLERS]
    entries += [{"text": f"{a} lights off {b}", "score": 0.0} for a in FILLERS for b in FILLERS if a != b]
    parse = fstslu.train(corpus).parse(fstslu.from_nbest(entries))
    assert (parse.intent, parse.confidence) == ("off", pytest.approx(72 / 81, abs=0.07))


@pytest.mark.parametrize("stage", ["system", "decided"])
def test_lost_mass_is_the_share_of_the_strings_that_are_missing(model, stage):
    lattice = model.lattice(among_fillers([["weather in", 1]], evenly(CITIES)), stage=stage)
    kept = 450 if model.systems == ["grammar"] else len(lattice.words.strings())
    assert lattice.lost_mass == pytest.approx(1 - kept / 450, abs=0.02)


def test_a_grammar_owns_up_to_the_matches_that_it_does_not_list(tmp_path):
    (path := tmp_path / "home.gram").write_text(GRAMMAR)
    heard = among_fillers([["lights", 1]], evenly(["on", "off"]), before=(9, 9, 9, 9))
    lattice = fstslu.train(None, grammars=[path]).lattice(heard)
    assert lattice.lost_mass == pytest.approx(1 - len(list(lattice.readings())) / (9**4 * 10), abs=0.01)


LETTERS = "abcdef"
A, B, C = range(FIRST_WORD, FIRST_WORD + 3)
SIZE = FIRST_WORD + len(LETTERS)
NGRAMS = train_language(np.array([A, B, BOUNDARY, A, B, C, BOUNDARY, C, A, B, BOUNDARY]), SIZE)
RULES = Confusions(
    np.array([[A, -1, B, C, -1], [B, -1, -1, -1, -1], [C, -1, A, -1, -1]], np.int32), np.float32([1, 2, 0.5])
)
RESCORER = replace(
    Rescorer(Vocabulary.of([" ".join(LETTERS)], {}), NGRAMS, RULES), scales=np.array([1, 0.3, -0.2, 1, 0])
)


def every_string(words):
    language, ids = Language.of(NGRAMS, SIZE), RESCORER.ids(words)[words.graph.arcs[:, 2]]
    composed = Graph.from_fst(pynini.compose(words.graph.relabelled(ids, ids).to_fst(), RULES.fst(SIZE)))
    masses = Counter()
    for cost, arcs in composed.paths():
        masses[*[it for it in composed.arcs[arcs, 3].tolist() if it],] += math.exp(-cost)
    for said in masses:
        state = start_state(language)
        for word in [*said, BOUNDARY]:
            state, cost = advance(language, state, word)
            masses[said] *= math.exp(0.2 - 0.3 * cost)
    total = masses.total()
    return {said: mass / total for said, mass in masses.items()}


def expected_counts(strings, size):
    counts, total = Counter(), sum(strings.values())
    for said, mass in strings.items():
        for at in range(len(said) + 1 - size):
            counts[said[at : at + size]] += mass / total
    return counts


@pytest.mark.parametrize("seed", range(20))
def test_the_strings_have_the_posteriors_that_brute_force_finds(seed):
    chance, peak = random.Random(seed), 1 + seed % 4 * 2
    words = fstslu.from_sausage(
        [[[it, chance.random() ** peak] for it in chance.sample([*LETTERS, ""], 3)] for _ in range(4)]
    )
    truth, lattice = every_string(words), RESCORER.rescore(words)[0]
    ids = RESCORER.ids(lattice)
    found = {tuple(ids[labels].tolist()): math.exp(-cost) for labels, cost in lattice.strings()}
    assert truth[next(iter(found))] == pytest.approx(max(truth.values()), rel=1e-3)
    assert lattice.lost_mass == pytest.approx(1 - sum(map(truth.get, found)), abs=0.005)
    has_stand_ins = sum(found.values()) > 0.999
    for size in (1, 2):
        ours, true = expected_counts(found, size), expected_counts(truth, size)
        assert {it: ours[it] for it in true} == pytest.approx(dict(true), abs=0.11 if has_stand_ins else 0.15)


def test_doubts_about_neighbouring_words_multiply():
    heard = fstslu.from_sausage([evenly("uvwxy"), evenly("gh"), evenly("ij"), evenly("pqrst")])
    lattice, pairs = RESCORER.rescore(heard)[0], Counter()
    for labels, cost in lattice.strings():
        pairs[lattice.spell(labels[1:3])[0]] += math.exp(-cost)
    assert list(pairs.values()) == pytest.approx([0.25] * 4, abs=0.06)
