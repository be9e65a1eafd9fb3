"""Valid requests, changed at random, get an answer or a 4xx."""

import json
import os
import random

ROUNDS = int(os.environ.get("FSTSLU_FUZZ_ROUNDS", 300))
LISTS = {"city": ["Zork", {"text": "Oslo", "value": {"a": 1}, "context": {"domain": "x"}}]}
SEEDS = [
    {"id": 1, "text": "a room in Oslo tomorrow", "now": "2027-01-02T09:00", "context": {"domain": "x"}},
    {"text": "weather in Zork next monday", "lists": LISTS, "now": "2027-01-02"},
    {"nbest": [{"text": "rain in Oslo", "score": -1}, {"text": "train to Oslo", "score": -2.5}]},
    {"sausage": [[["two", 0.7], ["", 0.3]], [["nights", 1]]], "lists": LISTS},
    [{"text": "a flight"}, {"nbest": [{"text": "a"}]}],
]
ODD = [None, True, 0, -1, 1e-320, 1e29, -1e29, 1e308, 10**400, float("nan"), [], {}, [[]], [{}], {"": []}]
ODD += ["", " ", "\0", "\ud800", "😀 é 中文", "?!", "9" * 400, "two " * 60, "9999-12-31T23:59", "0001-01-01"]
PATHS = ["/parse", "/parse", "/parse?nbest=3", "/model/parse", "/inspect?nbest=2"]
QUERIES = ["?nbest=", "?nbest=-1", "?nbest=%C2%B2", "?nbest=%ff", "?nbest=" + "9" * 5000, "?&=&token", "/%00"]


def changed(value, chance):
    """The value with one of its parts replaced, dropped or repeated."""
    if not value or not isinstance(value, dict | list) or chance.random() < 0.08:
        return chance.choice(ODD)
    value = value.copy()
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if (kind := chance.random()) < 0.1:
        del value[key]
    elif kind < 0.2 and isinstance(value, list):
        value *= 3
    else:
        value[key] = changed(value[key], chance)
    return value


def test_fuzz(server):
    chance, statuses = random.Random(0), set()
    for _ in range(ROUNDS):
        value = chance.choice(SEEDS)
        for _ in range(chance.randint(1, 2)):
            value = changed(value, chance)
        body = bytearray(json.dumps(value).encode())
        if chance.random() < 0.15:
            at = chance.randrange(len(body))
            body[at : at + chance.randrange(4)] = chance.randbytes(chance.randrange(3))
        path = chance.choice(PATHS) if chance.random() < 0.95 else "/parse" + chance.choice(QUERIES)
        status, answer = server.ask(path, bytes(body))
        assert status == 200 or (400 <= status < 500 and answer["error"]), (path, body)
        # Python reads NaN and Infinity, and other clients do not.
        json.dumps(answer, allow_nan=False)
        statuses.add(status)
    assert {200, 400} <= statuses
