import pytest

from fstslu.authoring.explain import explain


@pytest.mark.parametrize(
    ("text", "slips"),
    [
        ("please turn on the kitchen light", []),
        ("turn on kitchen light", [(8, "", "the")]),
        ("please turn on the Kitchin light", [(19, "Kitchin", "kitchen")]),
        ("turn on the kitchen lite", [(20, "lite", "light")]),
    ],
)
def test_a_match_names_its_line_and_slips(lights, text, slips):
    result = explain(lights, text)
    assert (result.parse.intent, result.place, result.differences) == ("switch", "a.gram:2", slips)


@pytest.mark.parametrize(
    ("text", "intent", "differences"),
    [
        ("turn on the Wine Cellar light", "switch", [(12, "Wine Cellar", "<room>")]),
        ("please do not turn on the living room light", "switch", [(7, "do not", "")]),
        ("dim the living room light to 500", "dim", [(29, "500", "1..100")]),
        ("dim the kitchen light", "dim", [(21, "", "to 1..100")]),
        ("sing a song", None, []),
        ("", None, []),
    ],
)
def test_no_match_gives_the_nearest_rule(lights, text, intent, differences):
    result = explain(lights, text)
    assert (result.parse.intent, result.intent, list(result.differences)) == (None, intent, differences)


def test_a_wildcard_takes_its_words_in_the_nearest_rule(compiled):
    result = explain(compiled("public <add> = add <ANY>{item} to my list;"), "add green tea to my basket")
    assert result.differences == [(20, "basket", "list")]


def test_rivals(compiled):
    result = explain(compiled("public <a> = play music;\npublic <b> = play <ANY>;"), "play music")
    assert (result.intent, result.rivals) == ("a", [("b", "a.gram:2")])


def test_a_context_in_the_way(compiled):
    text = "intents: {Lit: {data: [{sentences: [lights on], requires_context: {area: hall}}]}}"
    grammar = compiled(text, "a.yaml")
    assert explain(grammar, "lights on").conditions == ['requires area = "hall"']
    assert explain(grammar, "lights on", context={"area": "hall"}).parse.intent == "Lit"


def test_a_grammar_without_sentences(compiled):
    assert explain(compiled("public <a> = <VOID>;"), "hello").intent is None
