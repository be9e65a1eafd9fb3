import json
import pickle
import random
from dataclasses import replace
from datetime import datetime

import pytest
from support import line, spans_of, values_of

import fstslu
from fstslu._export import export_model
from fstslu.training.augmentation import carried

FOODS = ["thai", "french", "greek", "indian"]
FRAMES = [
    "i want [{}](food) food",
    "[{}](food) please",
    "some [{}](food) food now",
    "is there [{}](food) food",
]
MISHEARD = {"thai": "tie", "goodbye": "good buy"}


def nbest(*entries):
    return fstslu.from_nbest([{"text": text, "score": score} for text, score in entries])


@pytest.fixture(scope="module")
def corpus():
    lines = [line(frame.format(food), "inform") for frame in FRAMES for food in FOODS]
    lines += [line(text, "bye") for text in ("goodbye", "thanks goodbye", "goodbye now")] * 2
    return [fstslu.Utterance(it.text, it.intent, it.concepts, id=n) for n, it in enumerate(lines * 4)]


@pytest.fixture(scope="module")
def output(corpus, tmp_path_factory):
    path, chance = tmp_path_factory.mktemp("asr") / "heard.jsonl", random.Random(0)
    with path.open("w") as file:
        for it in corpus:
            text = " ".join(MISHEARD.get(word, word) for word in it.text.split())
            entries = [{"text": text, "score": 0}, {"text": f"{text} {chance.choice('aeu')}", "score": -2}]
            print(json.dumps({"id": it.id, "nbest": entries}), file=file)
    return path


@pytest.fixture(scope="module")
def plain(corpus):
    return fstslu.train(corpus)


@pytest.fixture(scope="module", params=["default", "crf,sfst"])
def adapted(request, corpus, output):
    return fstslu.train(corpus, system=request.param, asr=[output])


def test_the_language_model_prefers_sensible_words(plain):
    assert (
        plain.parse(nbest(("eye wand greek foot", 0), ("i want greek food", -1))).text == "i want greek food"
    )
    assert (
        plain.parse(nbest(("i want peruvian food", 0), ("i want greek food", -6))).text
        == "i want peruvian food"
    )


def test_strings_with_one_value_pool_their_posteriors(plain):
    french = ["i want french food", "is there french food", "some french food now", "french please"]
    parse = plain.parse(nbest(("i want greek food", 0), *((text, -0.5) for text in french)))
    assert values_of(parse) == {"food": "french"}
    assert 0.6 < parse.concepts[0].confidence < 0.9


def test_one_hypothesis_is_parsed_as_its_text(plain):
    heard, typed = plain.parse(nbest(("Greek, please!", -3))), plain.parse("Greek, please!")
    assert (heard.text, heard.intent, spans_of(heard)) == (typed.text, typed.intent, spans_of(typed))


def test_a_usual_confusion_is_put_right_but_not_in_a_text(adapted, corpus):
    parse = adapted.parse(nbest(("i want tie food", 0)))
    assert (parse.text, values_of(parse)) == ("i want thai food", {"food": "thai"})
    assert type(parse.confidence) is float
    assert adapted.parse(nbest(("i want tie food at 7:30", 0))).text == "i want thai food at 7:30"
    assert adapted.parse(nbest(("good buy", 0))).intent == "bye"
    assert adapted.parse("i want tie food").text == "i want tie food"
    assert [spans_of(adapted.parse(it.text)) for it in corpus[:22]] == list(map(spans_of, corpus[:22]))


@pytest.mark.parametrize("seed", range(10))
def test_the_parse_is_the_shortest_path_and_the_first_of_the_n_best(adapted, seed):
    chance, words = random.Random(seed), [*FOODS, "tie", "food", "please", "goodbye", "zz", ""]
    heard = fstslu.from_sausage([[[it, chance.random()] for it in chance.sample(words, 3)] for _ in range(3)])
    parse, lattice = adapted.parse(heard), adapted.lattice(heard)
    best = next(lattice.readings())
    text, offsets = best.placed(lattice.words)
    assert (parse.text, [it[1:] for it in spans_of(parse)]) == (text, offsets)
    assert spans_of(adapted.nbest(heard, 3)[0]) == spans_of(parse)
    assert pickle.loads(pickle.dumps(adapted)).parse(heard) == parse


@pytest.mark.parametrize("entries", [[], [("", 0)], [("", 0), ("...", -1)]])
def test_no_words_give_an_empty_parse(adapted, entries):
    parse = adapted.parse(nbest(*entries))
    assert (parse.text, parse.intent, parse.concepts) == ("", None, ())


def test_the_confusions_are_exported(adapted, tmp_path):
    assert tmp_path / "confusions.fst" in export_model(adapted, tmp_path)


def test_labels_are_carried_only_where_their_words_survive():
    said = line("to [new york](city) now", "go")
    assert spans_of(carried(said, "uh two New York")) == [("city", 7, 15)]
    assert carried(said, "to new fork now") is carried(said, "to new uh york") is None


def test_output_must_belong_to_the_corpus(corpus, output):
    with pytest.raises(fstslu.FstsluError, match="none of its ids"):
        fstslu.train([line("hello", "greet")], asr=[output])
    with pytest.raises(fstslu.FstsluError, match=r"heard\.jsonl:1.*2 labelled lines have the id 0"):
        fstslu.train(corpus + corpus[:1] + [line("x", "y")], asr=[output])
    with pytest.warns(fstslu.FstsluWarning, match="78 utterances have no labelled line"):
        fstslu.train(corpus[:10], asr=[output])


@pytest.mark.parametrize("now", [None, datetime(2027, 1, 2, 9)])
def test_labelled_dates_do_not_teach_the_judge_to_drop_dates(now, tmp_path):
    days = {"today": "2027-01-02", "tomorrow": "2027-01-03", "on monday": "2027-01-04"}
    corpus, path = [], tmp_path / "heard.jsonl"
    for frame in ("weather {}", "will it rain {}", "forecast for {} please") * 5:
        for day, value in days.items():
            it = line(frame.format(f"[{day}](date)"), "weather")
            concepts = (replace(it.concepts[0], value=value),)
            corpus.append(fstslu.Utterance(it.text, it.intent, concepts, id=len(corpus), now=now))
    path.write_text("".join(json.dumps({"id": it.id, "nbest": [{"text": it.text}]}) + "\n" for it in corpus))
    heard = nbest(("weather tomorrow", 0), ("whether tomorrow", -1))
    parse = fstslu.train(corpus, asr=[path]).parse(heard, now=datetime(2027, 6, 1))
    assert [(it.value, it.confidence > 0.9) for it in parse.concepts] == [("2027-06-02", True)]
