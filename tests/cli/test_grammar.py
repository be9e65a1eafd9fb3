from pathlib import Path

import pytest

TRAVEL = Path(__file__).parents[2] / "grammars" / "travel"


@pytest.fixture
def grammar(write):
    return write("a.gram", "list <who> = Ann;", "public <call> = call <who>{who} at home;")


@pytest.mark.parametrize("language", ["en", "fr"])
def test_the_travel_grammars_pass_check(run, language):
    result = run("grammar", "check", "--strict", TRAVEL / f"{language}.gram")
    assert result.status == 0, result.output


def test_check_lists_every_error_and_fails(run, write):
    result = run("grammar", "check", write("a.gram", "public <a> = <numbr>;", "public <b> = x];"))
    assert result.status == 1
    assert result.lines == [
        "a.gram:1:14: error: <numbr> is not defined; did you mean <number>?",
        "a.gram:2:15: error: this ] closes nothing",
        "2 errors, 0 warnings",
    ]


def test_a_warning_fails_only_a_strict_check(run, write):
    path = write("a.gram", "<b> = y; public <a> = x;")
    result = run("grammar", "check", path, "--json")
    assert result.status == 0
    assert result.rows == [{"severity": "warning", "place": "a.gram:1:1", "message": "<b> is never used"}]
    assert run("grammar", "check", path, "--strict").status == 1


def test_explain(run, write, grammar):
    lists = write("lists.json", {"who": ["Bob"]})
    lines = run("grammar", "explain", grammar, "call Bob at home", "call Bob at sea", "--lists", lists).lines
    assert "Matched call at a.gram:2, exactly." in lines
    assert lines[-2:] == [
        "No rule matches. The nearest is call at a.gram:2:",
        '"sea" stands where the rule has "home"',
    ]


def test_coverage_of_a_text_file(run, write, grammar):
    texts = write("a.txt", "call Ann at home", "", "call Ann at sea")
    (row,) = run("grammar", "coverage", grammar, texts, "--json").rows
    assert (row["utterances"], row["exact"], row["unknown_words"]) == (2, 1, {"sea": 1})
    assert (
        run("grammar", "coverage", grammar, texts, "--errors").lines[-1]
        == "a.txt:3: unmatched: call Ann at sea"
    )


def test_bad_input_gets_one_line(run, write, grammar):
    assert run("grammar", "coverage", grammar, write("a.txt")).error == "a.txt: the file has no sentences"
    for lists in ("{", "[]", '{"who": [1]}'):
        assert run("grammar", "explain", grammar, "x", "--lists", write("l.json", lists)).error.startswith(
            "l.json"
        )


def test_the_terminal_obeys_no_text(run_in_terminal, write, grammar):
    text = "call Ann at big\x1b[2J sea"
    for arguments in (
        ["check", write("b.gram", f"/** @example {text} */ public <a> = call;")],
        ["explain", grammar, text],
        ["coverage", grammar, write("a.txt", text), "--errors"],
    ):
        output = run_in_terminal("grammar", *arguments).output
        assert "\\x1b[2J" in output and "\x1b[2J" not in output
