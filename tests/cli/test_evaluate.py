from pathlib import Path

import pytest

TRAVEL_TEST = Path(__file__).parents[2] / "data" / "travel.test.jsonl"


@pytest.fixture
def corpus(write):
    def weather(identifier, city):
        concept = {"name": "city", "start": 11, "end": 11 + len(city)}
        return {
            "id": identifier,
            "text": f"weather in {city}",
            "intent": "get_weather",
            "concepts": [concept],
        }

    return write("test.jsonl", weather("a", "Paris"), weather("b", "Rome"))


def test_eval_equals_parse_then_score(run, model):
    parses = run("parse", "-m", model, "-i", TRAVEL_TEST).output
    (scores,) = run("eval", "-m", model, TRAVEL_TEST, "--json").rows
    assert scores["utterances"] == 120
    assert [scores] == run("score", TRAVEL_TEST, "-", "--json", stdin=parses).rows


def test_recogniser_output_is_joined_by_id(run, model, corpus, write):
    asr = write(
        "asr.jsonl",
        {"id": "b", "nbest": [{"text": "weather in berlin", "score": -0.1}]},
        {"id": "a", "sausage": [[["weather", 1]], [["in", 0.9], ["", 0.1]], [["paris", 1]]]},
    )
    (scores,) = run("eval", "-m", model, corpus, "--asr", asr, "--json", "--errors").rows
    assert [scores[key] for key in ("intent", "cer", "cver")] == [100, 0, 50]
    assert [mistake["id"] for mistake in scores["mistakes"]] == ["b"]


def test_missing_recogniser_output_is_named(run, model, corpus, write):
    asr = write("asr.jsonl", {"id": "a", "text": "weather in paris"})
    assert run("eval", "-m", model, corpus, "--asr", asr).error.endswith("no hypothesis for id 'b'")
