import pynini
import pytest

from fstslu.authoring.check import check_grammars

RULE = "public <dim> = dim the (kitchen | hall){room} [to 1..9{level}] <NULL>{domain=light};"


def findings(paths, **options):
    return [f"{it.place}: {it.severity}: {it.message}" for it in check_grammars(paths, **options).findings]


def test_every_error_comes_in_the_order_of_the_lines(saved):
    text = "<room> = hall;\npublic <a> = <rom>;" + "\n" * 8 + "public <b> = (x;"
    assert findings(saved(text)) == [
        "a.gram:2:14: error: <rom> is not defined; did you mean <room>?",
        "a.gram:10:14: error: this ( is never closed",
    ]


def test_errors_of_the_compiler_and_of_files_are_findings(saved):
    assert "not finite-state" in findings(saved("public <a> = x <a> y | z;"))[0]
    assert findings(["none.gram"]) == ["none.gram: error: there is no such grammar file"]


def test_unused_rule(saved):
    assert findings(saved("<spare> = x;\npublic <a> = y;")) == ["a.gram:1:1: warning: <spare> is never used"]


def test_a_readers_warning_is_a_finding(saved):
    (finding,) = findings(saved("intents: {A: {data: [{sentences: ['go {where}']}]}}", "a.yaml"))
    assert finding.startswith("a.yaml:1:") and "warning: the list {where} is not defined" in finding


@pytest.mark.parametrize(
    ("first", "second", "shared"),
    [
        ("go [on] home", "(go | run) home", "go home"),
        ("go+ home", "go go go home", "go go go home"),
        ("call <people>", "call the office", "call the office"),
        ("call <people>", "call <places>", "call paris"),
        ("call <contacts>", "(call | ring) <contacts>", "call contacts"),
        ("set 1..10", "set 7..20", "set 7"),
        ("set 1..10", "set two", "set two"),
        ("play <ANY>", "play <ANY>", "play something"),
        ("set 1..10", "set 11..20", None),
        ("play <ANY>", "play music", None),
        ("go home", "go home now", None),
        ("go home", "<VOID>", None),
    ],
)
def test_shared_sentences(saved, first, second, shared):
    lists = "list <people> = Ann | Paris | the office; list <places> = Rome | Paris; list <contacts>;"
    found = findings(saved(f"public <a> = {first};\npublic <b> = {second};\n{lists}"))
    assert found == [f'a.gram:2:8: warning: b shares "{shared}" with a at a.gram:1:8'] * bool(shared)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("@example dim the hall", None),
        ("@example dim the [hall](room) to [2](level=2)", None),
        ("@example dim the [hall](room) [](domain=light)", None),
        ("@reject dim the garage", None),
        ("@example dim the [hall](room) to 2", "has [2](level=2)"),
        ("@example dim the [hall](room=attic)", 'lacks [hall](room="attic") and has [hall](room)'),
        ("@example dim the garage hall", 'nothing matches; for dim, "garage" is not in the rule'),
        ("@example dim the kitchin", 'warning: "dim the kitchin" matches only with slips'),
        ("@example dim the [hall](room", "error: a mark is"),
        ("@reject dim the hall", "should be rejected, but it matches dim at a.gram:2"),
    ],
)
def test_examples(saved, line, message):
    found = findings(saved(f"/** {line} */\n{RULE}"))
    assert len(found) == bool(message)
    assert all(it.startswith("a.gram:1:5: ") and message in it for it in found)


def test_examples_see_lists_and_classes(saved):
    paths = saved("list <who>; /** @example call Ann on x */ public <call> = call <who> on <line>;")
    classes = {"line": pynini.accep("x")}
    assert findings(paths, classes=classes)
    assert not findings(paths, classes=classes, lists={"who": ["Ann"]})


def test_an_overlap_is_found_between_intents_that_are_far_apart(saved):
    rules = [f"public <i{number}> = go {'a' * (number % 69 + 1)};" for number in range(70)]
    (found,) = findings(saved("\n".join(rules)))
    assert "i0" in found
    assert "i69" in found
