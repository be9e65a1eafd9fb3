from dataclasses import replace
from functools import partial

import fstslu
from fstslu import Concept, Parse
from fstslu.experiments.review import find_suspects, most_useful


def chosen(confidences, count, labelled=()):
    pool = [(text, [Parse(text, "go", (), confidence)]) for text, confidence in confidences.items()]
    return [it.source for it in most_useful(pool, count, labelled)]


def test_the_least_certain_come_first():
    assert chosen({"a": 0.9, "b": 0.2, "c": 0.6}, 5) == ["b", "c", "a"]


def test_duplicates_and_near_duplicates_do_not_crowd_the_top():
    alike = {f"could you book me a quiet room for the night {end}": 0.4 for end in ("now", "please", "then")}
    first, *others = chosen({**alike, "Stop": 0.6, "stop!": 0.6, "any rain": 0.6}, 9)
    assert first in alike
    assert others[:2] == ["Stop", "any rain"]
    assert len(others) == 4


def test_lines_that_are_blank_or_labelled_are_left_out():
    assert chosen({"": 0.1, "?": 0.1, "Go home": 0.1}, 5, [Parse("go home")]) == []


def test_a_concept_that_only_a_rival_reading_has_counts():
    sure = Parse("to nice", "go", (), 1.0)
    rival = replace(sure, concepts=(Concept("city", "nice", 3, 7, "nice", 0.25),))
    assert most_useful([(None, [sure, rival])], 1)[0].uncertainty == 0.25


def test_planted_mistakes_come_in_the_top_tenth(travel_corpus):
    corpus = list(travel_corpus)
    weather = [at for at, it in enumerate(corpus) if "weather in" in it.text and it.concepts][:4]
    for at in weather[:2]:
        corpus[at] = replace(corpus[at], intent="book_table")
    for at in weather[2:]:
        corpus[at] = replace(corpus[at], concepts=())
    top = {
        it.place: it.suggestion for it in find_suspects(corpus, partial(fstslu.train, system="crf"), 3)[:60]
    }
    assert len(weather) == 4
    for at in weather:
        assert top[corpus[at].place].intent == "get_weather"
        assert top[corpus[at].place].concepts
