import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

import fstslu

ROOM = "somewhere in Lyon for two nights please"


def meaning(row):
    return row["text"], row["intent"], [(it["name"], it["start"], it["value"]) for it in row["concepts"]]


def test_a_text_gets_the_json_line(server, served):
    status, row = server.ask("/parse", {"id": 7, "text": ROOM})
    assert (status, row) == (200, {"id": 7, **served.parse(ROOM).to_dict()})


def test_a_batch_holds_any_input_with_its_own_settings(server, served):
    nbest = [{"text": "rain in Oslo", "score": -0.1}, {"text": "train in Oslo", "score": -3}]
    sausage = [[["weather", 1]], [["in", 0.8], ["", 0.2]], [["Lyon", 0.7], ["lion", 0.3]]]
    batch = [
        {"nbest": nbest},
        {"sausage": sausage},
        {"text": "weather in Oslo tomorrow", "now": "2030-05-06T09:00", "context": {"room": "hall"}},
        {"text": "weather in Zork", "lists": {"city": [{"text": "Zork", "value": "zrk"}], "unknown": ["x"]}},
    ]
    _, rows = server.ask("/parse", batch)
    assert meaning(rows[0]) == meaning(served.parse(fstslu.from_nbest(nbest)).to_dict())
    assert meaning(rows[1]) == meaning(served.parse(fstslu.from_sausage(sausage)).to_dict())
    assert [row["concepts"][-1]["value"] for row in rows[2:]] == ["2030-05-07", "zrk"]
    assert server.ask("/parse", []) == (200, [])


def test_alternatives(server, served):
    _, row = server.ask("/parse?nbest=3", {"text": ROOM})
    assert row["alternatives"] == [it.to_dict() for it in served.nbest(ROOM, 3)[1:]]
    assert server.ask("/parse?nbest=3", {"nbest": []})[0] == 200


def test_clients_at_once_each_get_their_own_answer(server, travel_test):
    texts = [line.text for line in travel_test[:48]]
    with ThreadPoolExecutor(16) as pool:
        rows = pool.map(lambda text: server.ask("/parse", {"text": text})[1], texts)
    assert [row["text"] for row in rows] == texts


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/parse", b"", 400, "must be a JSON object"),
        ("/parse", b'{"text": "\xff"}', 400, "not UTF-8"),
        ("/parse", b'{"text": "\\ud800"}', 400, "surrogate"),
        ("/parse", b"[" * 5000, 400, "nested"),
        ("/parse", [{"text": "a"}, {"text": 3}], 400, "input 2: "),
        ("/parse", [{"text": "a"}] * 1001, 413, "limit is 1,000"),
        ("/parse", {"text": "a" * 10_001}, 400, "limit is 10,000"),
        ("/parse?nbest=101", {"text": "a"}, 400, "from 1 to 100"),
        ("/model/parse", {}, 400, '"text" is missing'),
        ("/docs", None, 404, "Not Found"),
    ],
    ids=range(10),
)
def test_refusals(server, path, body, status, cause):
    answer = server.ask(path, body)
    assert answer[0] == status and cause in answer[1]["error"]


def test_rasa_parse(server):
    _, result = server.ask("/model/parse", {"text": "will it rain in Oslo", "message_id": "m1"})
    assert result["intent"] == result["intent_ranking"][0]
    assert result["intent"]["name"] == "get_weather"
    assert result["text_tokens"] == [[0, 4], [5, 7], [8, 12], [13, 15], [16, 20]]
    entity = result["entities"][-1]
    assert entity.pop("confidence_entity") > 0.5
    assert entity == {"entity": "city", "start": 16, "end": 20, "value": "Oslo", "extractor": "fstslu"}


def test_rasa_ranks_the_rivals_of_a_doubtful_intent(server):
    ranking = server.ask("/model/parse", {"text": "Lyon tomorrow"})[1]["intent_ranking"]
    confidences = [it["confidence"] for it in ranking]
    assert confidences == sorted(confidences, reverse=True) and confidences[1] > 0


def test_rasa_without_an_intent_and_with_a_role():
    from fstslu.server.app import rasa_result

    parse = fstslu.Parse("Oslo", None, (fstslu.Concept("city:to", "Oslo", 0, 4),), 0.9, True)
    result = rasa_result(parse, [], {})
    assert result["intent"] == {"name": None, "confidence": 0.0}
    assert result["entities"][0].items() >= {"entity": "city", "role": "to"}.items()


def test_probes(server, served):
    assert server.ask("/health") == (200, {"status": "ok"})
    assert server.ask("/version")[1].keys() == {"version", "minimum_compatible_version"}
    status = server.ask("/status")[1]
    assert (status["model_file"], status["intents"]) == ("travel.fstslu", served.intents)


def test_openapi_is_whole(server):
    from fastapi.openapi.models import OpenAPI

    _, document = server.ask("/openapi.json")
    OpenAPI.model_validate(document)
    assert {"/parse", "/model/parse", "/inspect", "/health"} <= document["paths"].keys()
    named = re.findall(r"#/components/schemas/(\w+)", json.dumps(document))
    assert set(named) == document["components"]["schemas"].keys()
