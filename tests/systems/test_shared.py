"""What every trained system must do."""

import math
import pickle

import pytest
from support import line, marks_of, shortest_path, spans_of

import fstslu

TEXTS = ["a double room in Lyon for two nights", "will it rain in Oslo tomorrow", "cancel my booking"]


@pytest.fixture(scope="module", params=["semicrf", "crf", "logpos", "svm", "sfst", "mt"])
def system(request):
    return request.param


@pytest.fixture(scope="module")
def model(system, travel_corpus):
    return fstslu.train(travel_corpus, system=system)


def test_it_learns(model, travel_test):
    scores = fstslu.score(travel_test, model.parse_batch([it.text for it in travel_test])).to_dict()
    assert scores["intent"] > 80
    assert scores["f1"] > 70


def test_a_saved_model_parses_the_same(model, system, tmp_path):
    model.save(tmp_path / "model")
    loaded = fstslu.load(tmp_path / "model")
    assert loaded.systems == [system]
    assert loaded.parse_batch(TEXTS) == model.parse_batch(TEXTS)


def test_a_pickled_model_parses_the_same(model):
    assert pickle.loads(pickle.dumps(model)).parse_batch(TEXTS) == model.parse_batch(TEXTS)


def test_the_same_seed_gives_the_same_file(system, travel_corpus, tmp_path):
    for name in "ab":
        fstslu.train(travel_corpus[::6], system=system, seed=3).save(tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_an_unknown_word_is_tagged_by_its_context(model):
    parse = model.parse("what is the weather in Zorblatt")
    assert parse.intent == "get_weather"
    assert [(concept.name, concept.text) for concept in parse.concepts] == [("city", "Zorblatt")]


@pytest.mark.parametrize("text", ["qwx zzv", "東京 🙂 ß", "zzv " * 300])
def test_unknown_words_alone_have_a_path(model, text):
    assert model.parse(text).text == text
    assert len(next(model.lattice(text).readings()).heard) == len(fstslu.WordLattice.from_text(text).words)


@pytest.mark.parametrize("empty", ["", "  ?", fstslu.from_nbest([]), fstslu.from_sausage([[["", 1]]])])
def test_no_words_give_an_empty_parse(model, empty):
    for parse in (model.parse(empty), *model.nbest(empty, 3)):
        assert (parse.intent, parse.concepts) == (None, ())


HEARD = {
    "nbest": fstslu.from_nbest(
        [{"text": "weather in paris", "score": math.log(0.9)}, {"text": "whether in pairs", "score": -2.3}]
    ),
    "sausage": fstslu.from_sausage(
        [[["weather", 0.9], ["whether", 0.1]], [["", 0.9], ["uh", 0.1]], [["in", 1.0]], [["paris", 1.0]]]
    ),
}


@pytest.mark.parametrize("form", HEARD)
def test_recogniser_output_reads_as_its_likeliest_words_do(model, form):
    parse, typed = model.parse(HEARD[form]), model.parse("weather in paris")
    assert (parse.text, parse.intent, spans_of(parse)) == (typed.text, typed.intent, spans_of(typed))
    assert parse.concepts


def test_parse_is_openfsts_shortest_path(model, travel_test):
    for given in [*(it.text for it in travel_test[::3]), *HEARD.values()]:
        parse = model.parse(given)
        words, marks = shortest_path(model.lattice(given).fst)
        assert words == [it.word for it in fstslu.WordLattice.from_text(parse.text).words]
        assert [mark for mark in marks if mark != "close"] == marks_of(parse)
        assert all(0 < it.confidence <= 1 + 1e-6 for it in (parse, *parse.concepts))


def test_nbest_readings_are_distinct_and_start_with_the_parse(model):
    for text in TEXTS:
        readings = [(parse.intent, *spans_of(parse)) for parse in model.nbest(text, 3)]
        parse = model.parse(text)
        assert len(set(readings)) == 3
        assert readings[0] == (parse.intent, *spans_of(parse))


@pytest.mark.parametrize(
    "corpus",
    [
        [line("fly to [new york](city)"), line("leave [today](day) please")],
        [line("fly to [new york](city)", "go"), line("leave [today](day) please", "go")],
        [line("fly away", "go"), line("stay here", "stay")],
    ],
    ids=["no intents", "one intent", "no concepts"],
)
def test_a_corpus_may_lack_a_kind_of_label(system, corpus):
    model = pickle.loads(pickle.dumps(fstslu.train(corpus * 5, system=system)))
    for known in corpus:
        parse = model.parse(known.text)
        assert (parse.intent, spans_of(parse), parse.out_of_scope) == (known.intent, spans_of(known), False)
