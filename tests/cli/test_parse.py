import json
import signal

import pytest

import fstslu

ROOM = "a double room in Lyon for two nights"
WEATHER = "weather in Paris"


def test_a_pipe_gets_what_the_library_returns(run, model):
    result = run("parse", "-m", model, ROOM, WEATHER, "--now", "2027-01-02T09:00")
    assert result.rows == [parse.to_dict() for parse in fstslu.load(model).parse_batch([ROOM, WEATHER])]
    assert [row["intent"] for row in result.rows] == ["book_hotel", "get_weather"]
    assert (result.status, result.messages) == (0, "")


def test_a_text_file_gets_one_line_for_each_line(run, model, write):
    texts = [ROOM, "", "{not JSON}", "  ", "Zürich\u2028\x85weather"]
    assert [row["text"] for row in run("parse", "-m", model, "-i", write("in.txt", *texts)).rows] == texts


def test_json_lines_keep_their_ids_and_order(run, model, write):
    path = write(
        "in.jsonl",
        {"id": 0, "text": ROOM, "now": "2027-01-02T09:00", "lists": {"city": ["Lyon"]}},
        {"id": "n", "nbest": [{"text": WEATHER, "score": -0.1}, {"text": "whether in pairs", "score": -9}]},
        {"sausage": [[["cancel", 1]], [["my", 0.9], ["", 0.1]], [["booking", 1]]], "context": {"line": 2}},
    )
    assert [
        (row.get("id"), row["text"], row["intent"]) for row in run("parse", "-m", model, "-i", path).rows
    ] == [
        (0, ROOM, "book_hotel"),
        ("n", WEATHER, "get_weather"),
        (None, "cancel my booking", "cancel_booking"),
    ]


@pytest.mark.parametrize("line", [WEATHER, json.dumps({"text": WEATHER})])
def test_standard_input_holds_texts_or_json(run, model, line):
    assert [row["text"] for row in run("parse", "-m", model, stdin=f"{line}\n{line}").rows] == [WEATHER] * 2


def test_nbest_puts_further_readings_in_alternatives(run, model):
    best, *others = (parse.to_dict() for parse in fstslu.load(model).nbest(ROOM, 3))
    assert len(others) == 2
    assert run("parse", "-m", model, ROOM, "--nbest", "3").rows == [{**best, "alternatives": others}]


def test_unusable_files_are_named(run, model, write):
    assert run("parse", "-m", model, "-i", "missing.txt").error.startswith("missing.txt: cannot read")
    assert run("parse", "-m", model, "-i", write("in.csv", "a,b")).error.startswith("in.csv: unknown kind")
    assert run("parse", "-m", write("not.fstslu", "hello"), ROOM).error.startswith("not.fstslu: ")


def test_a_bad_time_is_a_usage_error(run):
    result = run("parse", ROOM, "--now", "soon")
    assert result.status == 2
    assert "'soon' is not a date and time" in result.messages


def test_a_pipe_is_answered_line_by_line_and_ctrl_c_is_quiet(start, model):
    with start("parse", "-m", model, "-i", "-") as process:
        for text in ("", ROOM, WEATHER):
            print(text, file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["text"] == text
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (130, "")


def test_a_closed_pipe_is_quiet(start, model, write):
    with start("parse", "-m", model, "-i", write("in.txt", *[ROOM] * 5000)) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == ""


def test_a_terminal_gets_highlights_values_and_confidences(run_in_terminal, model):
    parse = fstslu.load(model).parse(ROOM)
    room_type, city, nights = (f"{concept.confidence:.2f}" for concept in parse.concepts)
    result = run_in_terminal("parse", "-m", model, ROOM)
    assert result.lines == [
        ROOM,
        f"intent book_hotel {parse.confidence:.2f}",
        f"room_type double {room_type}",
        f"city Lyon {city}",
        f"nights 2 (two) {nights}",
    ]
    assert "\x1b[1;4;32mLyon\x1b[0m" in result.output
    assert run_in_terminal("parse", "-m", model, ROOM, "--json").rows[0]["text"] == ROOM


def test_a_terminal_shows_text_and_does_not_obey_it(run_in_terminal, model):
    result = run_in_terminal("parse", "-m", model, "[/red] :smile: \x1b[2J in \x9bLyon\u202e")
    assert result.lines[0] == "[/red] :smile: \\x1b[2J in \\x9bLyon\\u202e"
    assert "\x1b[2J" not in result.output


def test_a_terminal_with_nothing_to_parse_gets_a_hint(run_in_terminal):
    result = run_in_terminal("parse")
    assert result.status == 2
    assert "give a sentence in quotes" in result.output


def test_values_that_python_finds_equal_are_kept_apart(run, write):
    run("train", "--grammar", write("a.gram", "list <city>; public <a> = in <city>{city};"), "-o", "m")
    lines = [{"text": "in zork", "lists": {"city": [{"text": "zork", "value": it}]}} for it in (1, True, 1.0)]
    rows = run("parse", "-m", "m", "-i", write("a.jsonl", *lines)).rows
    assert [repr(row["concepts"][0]["value"]) for row in rows] == ["1", "True", "1.0"]
