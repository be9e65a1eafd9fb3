import pytest

TEXT = "two nights in Lyon"
NIGHTS = {"name": "nights", "start": 0, "end": 3, "value": 2}
CITY = {"name": "city", "start": 14, "end": 18}


def line(identifier, intent, *concepts):
    return {"id": identifier, "text": TEXT, "intent": intent, "concepts": concepts}


@pytest.fixture
def files(write):
    references = [line("a", "book", NIGHTS, CITY), line("b", "book", NIGHTS, CITY)]
    hypotheses = [line("b", None, {**NIGHTS, "value": 3}), line("a", "book", NIGHTS, CITY)]
    return write("ref.jsonl", *references), write("hyp.jsonl", *hypotheses)


def test_json_scores_join_by_id(run, files):
    (scores,) = run("score", *files, "--json").rows
    assert [scores[key] for key in ("cer", "cver", "intent", "exact")] == [25, 50, 50, 50]
    assert scores["f1"] == pytest.approx(600 / 7)
    assert "mistakes" not in scores


def test_tables(run, files):
    assert {
        "Utterances 2 Intent 50.0% Exact 50.0%",
        "CER 25.0 0 1 0 4",
        "CVER 50.0 1 1 0 4",
        "Spans 100.0 75.0 85.7 4",
        "city 100.0 50.0 66.7 2",
        "city (none) 1",
        "book (out of scope) 1",
        "Wrong utterances: 1. List them with --errors.",
    } <= set(run("score", *files).lines)


def test_errors_lists_the_wrong_utterances(run, files):
    assert run("score", *files, "--errors").lines[-3:] == [
        "b",
        "ref book: [nights: two = 2] nights in [city: Lyon]",
        "hyp (out of scope): [nights: two = 3] nights in Lyon",
    ]
    (scores,) = run("score", *files, "--errors", "--json").rows
    assert [mistake["id"] for mistake in scores["mistakes"]] == ["b"]


def test_names_are_shown_and_not_obeyed(run_in_terminal, write):
    reference = write("ref.jsonl", line("\x1b[2J", "[/bold]", {**CITY, "name": "[red]:smile:"}))
    result = run_in_terminal("score", reference, write("hyp.jsonl", line("\x1b[2J", "book")), "--errors")
    assert {"[red]:smile: (none) 1", "[/bold] book 1", "\\x1b[2J"} <= set(result.lines)
    assert "\x1b[2J" not in result.output


def test_unmatched_ids_are_named(run, files, write):
    error = run("score", files[0], write("other.jsonl", line("a", "book"), line("c", "book"))).error
    assert error.startswith("ref.jsonl:2: ")
    assert "'b'" in error
    assert "'c'" in error


def test_reliability_is_shown_where_there_are_confidences(run, files, write):
    assert run("score", *files, "--json").rows[0]["calibration"] == {"intents": None, "concepts": None}
    sure = write("sure.jsonl", *({**line(it, "book"), "confidence": 0.75} for it in "ab"))
    lines = run("score", files[0], sure).lines
    assert {"0.7 to 0.8 2 0.750 1.000 -0.250", "Expected calibration error 2 0.250"} <= set(lines)
    assert run("score", files[0], sure, "--json").rows[0]["calibration"]["intents"]["ece"] == 0.25
