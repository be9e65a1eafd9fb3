import pickle

import pytest
from support import line

import fstslu

STRANGE = "purple elephants dream quietly"


@pytest.fixture(scope="module")
def in_scope(travel_corpus):
    return [it for it in travel_corpus if it.intent]


@pytest.fixture(scope="module")
def untaught(in_scope):
    return fstslu.train(in_scope)


@pytest.mark.parametrize("system", ["crf", "semicrf", "logpos", "svm", "sfst", "mt", "crf,sfst"])
def test_every_system_rejects_without_null_examples(in_scope, system):
    model = fstslu.train(in_scope, system=system)
    for parse in (model.parse(STRANGE), model.nbest(STRANGE, 2)[0]):
        assert (parse.intent, parse.concepts, parse.out_of_scope) == (None, (), True)
    assert model.with_threshold(0).parse(STRANGE).intent in model.intents


def test_rejection_costs_little(untaught, travel_test):
    texts = [it.text for it in travel_test if it.intent]
    assert sum(parse.out_of_scope for parse in untaught.parse_batch(texts)) <= 2


def test_the_travel_model_rejects_a_change_of_mind():
    assert fstslu.load().parse("uh never mind").out_of_scope


def test_a_higher_threshold_rejects_more(untaught, travel_test):
    texts = [it.text for it in travel_test]
    counts = [
        sum(parse.out_of_scope for parse in untaught.with_threshold(threshold).parse_batch(texts))
        for threshold in (0, 0.5, 0.99, 1)
    ]
    assert 0 == counts[0] < counts[1] < counts[2] < counts[3] == len(texts)


def test_each_part_of_the_thresholds_range_makes_a_difference(untaught, travel_corpus, travel_test):
    texts = [it.text for it in travel_test] + [it.text for it in travel_corpus if not it.intent]
    counts = [
        sum(parse.out_of_scope for parse in untaught.with_threshold(threshold).parse_batch(texts))
        for threshold in (0.1, 0.3, 0.5, 0.7, 0.9, 0.99)
    ]
    assert counts == sorted(set(counts))


@pytest.mark.parametrize("nulls", [0, 10])
def test_ten_examples_an_intent_reject_most_strangers(travel_corpus, nulls):
    others = [it for it in travel_corpus if not it.intent]
    intents = {it.intent for it in travel_corpus} - {None}
    lines = [it for name in sorted(intents) for it in [it for it in travel_corpus if it.intent == name][:10]]
    parses = fstslu.train(lines + others[:nulls]).parse_batch(it.text for it in others[10:])
    assert sum(parse.out_of_scope for parse in parses) > len(parses) / 2


@pytest.mark.parametrize("text", ["qqqq", "asdf ghjk", "purple elephants", "zzz 123"])
def test_a_tiny_corpus_rejects_gibberish(text):
    greetings = [line(it, "greet") for it in ("hello", "hi there", "good morning", "hey")]
    orders = [line(f"buy some [{it}](cheese)", "order") for it in ("brie", "feta", "edam")]
    model = fstslu.train(greetings + orders)
    assert model.parse(text).out_of_scope
    assert [it.intent for it in model.parse_batch(["hey", "buy some gouda"])] == ["greet", "order"]


@pytest.mark.parametrize(
    "text",
    ["cancel my gym membership", "cancel the newspaper subscription", "book a haircut", "find my keys"],
)
def test_a_known_verb_with_a_strange_object_is_rejected(text):
    assert fstslu.load().parse(text).out_of_scope


@pytest.mark.parametrize(
    "city", ["Santa Cruz de la Sierra", "Newcastle upon Tyne", "Las Palmas de Gran Canaria"]
)
def test_a_long_new_name_is_one_value(city):
    parse = fstslu.load().parse(f"a hotel in {city}")
    assert (parse.intent, [it.value for it in parse.concepts]) == ("book_hotel", [city])


@pytest.mark.parametrize("text", ["close the blinds", "open netflix", "open the parachute"])
def test_a_new_verb_or_object_is_never_sure(text):
    opening = ["open the blinds", "please open the blinds", "open my shutters", "raise the blinds"]
    others = ["what time is it", "tell me the time"]
    parse = fstslu.train([line(it, "open") for it in opening] + [line(it, "time") for it in others]).parse(
        text
    )
    assert parse.out_of_scope or parse.confidence < 0.8


def test_null_examples_count_at_threshold_zero(travel_crf, travel_corpus):
    taught = next(it for it in travel_corpus if it.out_of_scope)
    assert travel_crf.with_threshold(0).parse(taught.text).out_of_scope


def test_the_threshold_is_saved_and_leaves_the_first_model_alone(untaught, tmp_path):
    lenient = untaught.with_threshold(0)
    lenient.save(tmp_path / "model")
    for model in (fstslu.load(tmp_path / "model"), pickle.loads(pickle.dumps(lenient))):
        assert model.parse(STRANGE) == lenient.parse(STRANGE)
    assert untaught.parse(STRANGE).out_of_scope


@pytest.mark.parametrize("threshold", [-0.1, 1.5, float("nan"), "0.5", None])
def test_a_bad_threshold_is_refused(untaught, threshold):
    with pytest.raises(fstslu.FstsluError, match="from 0 to 1"):
        untaught.with_threshold(threshold)


def test_a_grammar_match_is_never_rejected():
    assert fstslu.load().with_threshold(1).parse("cancel my booking").intent == "cancel_booking"


def test_new_values_in_a_known_frame_are_in_scope(untaught):
    assert untaught.parse("weather in Llanfair Pwllgwyngyll Gogery Chwyrn").intent == "get_weather"
    listed = untaught.with_lists({"city": ["Llanfair Pwllgwyngyll"]})
    assert listed.parse("Llanfair Pwllgwyngyll weather").intent == "get_weather"


@pytest.mark.parametrize("others", [[], [line("stop", "stop"), line("stop the music", "stop")]])
@pytest.mark.parametrize("copies", [1, 100])
def test_a_tiny_corpus_accepts_a_long_new_value(others, copies):
    plays = [line(f"play [{name}](song)", "play") for name in ("yesterday", "hey jude", "let it be")]
    model = fstslu.train((plays + others) * copies)
    assert model.parse("play shine on you crazy diamond").intent == "play"


def test_one_intent_is_enough_to_reject(in_scope):
    model = fstslu.train([it for it in in_scope if it.intent == "get_weather"])
    assert model.parse(STRANGE).out_of_scope
    assert model.parse("will it rain in Oslo").intent == "get_weather"


def test_a_corpus_without_intents_rejects_nothing():
    model = fstslu.train([line("to [Lyon](city)"), line("from [Nice](city)")]).with_threshold(1)
    assert not model.parse(STRANGE).out_of_scope
