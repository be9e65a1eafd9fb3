import json
import re
from pathlib import Path

import pytest

RAIN = {
    "id": "u2",
    "text": "rain in Oslo",
    "intent": "get_weather",
    "concepts": [{"name": "city", "start": 8, "end": 12}],
}


@pytest.fixture
def inspect(run, model):
    def inspect(*arguments):
        result = run("inspect", "-m", model, "-o", "page.html", *arguments)
        assert result.status == 0, result.messages
        return json.loads(re.search('id="data">(.*?)</script>', Path("page.html").read_text("utf-8"))[1])

    return inspect


def test_a_marked_reference_is_also_the_text(inspect):
    data = inspect("--reference", "weather in [Oslo](city)", "--intent", "get_weather", "--nbest", "2")
    assert [reading["text"] for reading in data["readings"]] == ["weather in Oslo"] * 2
    assert (data["reference"]["intent"], data["reference"]["reading"]) == ("get_weather", 0)


def test_a_labelled_line_is_its_own_reference(inspect, write):
    data = inspect("-i", write("a.jsonl", {"id": "u1", "text": "hello"}, RAIN), "--id", "u2")
    assert data["reference"]["concepts"][0]["text"] == "Oslo"


def test_recogniser_output_finds_its_reference_by_id(inspect, write):
    heard = write("heard.jsonl", {"id": "u2", "nbest": [{"text": "train in Oslo"}]})
    assert inspect("-i", heard, "--reference", write("a.jsonl", RAIN))["reference"]["text"] == "rain in Oslo"


def test_bad_input(run, write):
    write("a.jsonl", RAIN)
    page = "-o", "page.html"
    assert run("inspect", *page, "-i", "a.jsonl", "--id", "x").error == "no utterance has the id 'x'"
    assert (
        run("inspect", *page, "hi", "--reference", "a.jsonl").error == "a.jsonl: no line has the input's text"
    )
    assert "would overwrite" in run("inspect", "-i", "a.jsonl", "-o", "a.jsonl").error
    assert run("inspect", *page).status == 2
    assert not Path("page.html").exists()
