from collections import Counter
from dataclasses import astuple
from datetime import datetime
from itertools import islice

import pynini
import pytest

from fstslu.grammar.building import build_grammar
from fstslu.grammar.builtin import VALUE_KINDS
from fstslu.grammar.loading import read_grammars
from fstslu.grammar.sampling import Sampler, sample
from fstslu.model import grammar_model

NOW = datetime(2027, 1, 2, 9)
IN_CONTEXT = """
language: en
lists:
  name: {values: [{in: lamp, out: l, context: {domain: light}}, {in: door, out: d, context: {domain: lock}}]}
intents:
  Lit: {data: [{sentences: ["light[s] {name}"], requires_context: {domain: light}, slots: {state: lit}}]}
  Here: {data: [{sentences: ["clean here"], requires_context: {area: {slot: true}}}]}
"""


@pytest.fixture
def compiled(tmp_path):
    def run(source, suffix=".gram", language=None, classes=None):
        (path := tmp_path / f"source{suffix}").write_text(source, encoding="utf-8")
        syntax = read_grammars([path], language, classes or ())
        return syntax, build_grammar(syntax, classes)

    return run


def parsed_back(syntax, grammar, count=60):
    sampler, model = Sampler(syntax, grammar, 0, NOW), grammar_model(grammar)
    lines = list(islice(sampler.lines(), count))
    assert (len(lines), sampler.unmatched) == (count, 0)
    for line in lines:
        parse = model.with_lists(line.lists or {}).parse(line.text, now=line.now, context=line.context)
        assert parse.intent == line.intent
        assert [astuple(it)[:5] for it in parse.concepts] == [astuple(it)[:5] for it in line.concepts]
    return lines


@pytest.mark.parametrize(
    "source",
    [
        "list <c> = New York{=NYC} | Oslo; public <a> = to <c>{city} [please];",
        "list <names>; public <a> = call <names>{who} and <names>{other};",
        "public <a> = play <ANY>{song} now;",
        "public <a> = (red{colour} && big{size} && old) car+;",
        "<r> = /1/ tea | /1000/ tea and <r>; public <a> = <r>{order};",
        "<r> = tea | <r> and <r>; public <a> = <r>;",
        "public <a> = dial <DIGITS>{code} | <VOID> never;",
    ],
)
def test_sentences_parse_back(compiled, source):
    parsed_back(*compiled(source))


@pytest.mark.parametrize("language", ["en", "fr"])
@pytest.mark.parametrize("kind", VALUE_KINDS)
def test_built_in_values(compiled, kind, language):
    lines = parsed_back(*compiled(f"public <a> = xx <{kind}>{{it}};", language=language), count=30)
    assert len({str(line.concepts[0].value) for line in lines}) > 3


@pytest.mark.parametrize("language", ["en", "de"])
def test_a_range_comes_in_digits_and_words(compiled, language):
    lines = parsed_back(*compiled("public <a> = xx 20..22{n};", language=language))
    assert {line.concepts[0].value for line in lines} == {20, 21, 22}
    assert {line.concepts[0].text.isdigit() for line in lines} == {True, False}


def test_a_line_carries_the_context_that_it_needs(compiled):
    lit, here = parsed_back(*compiled(IN_CONTEXT, ".yaml"))[:2]
    assert {it.name: it.value for it in lit.concepts} == {"name": "l", "state": "lit"}
    assert here.concepts[0].value == here.context["area"]


def test_intents_are_balanced_and_weights_followed(compiled):
    source = "public <a> = /9/ yes | /1/ yeah | /0/ yup; public <b> = no 1..1000;"
    lines = sample(*compiled(source), 1000, 0, NOW)
    assert Counter(line.intent for line in lines) == {"a": 500, "b": 500}
    texts = Counter(line.text for line in lines)
    assert 425 < texts["yes"] < 475 and not texts["yup"]


def test_the_seed_decides(compiled):
    built = compiled("public <a> = set 1..1000{n} <ANY>;")
    assert sample(*built, 9, 1, NOW) == sample(*built, 9, 1, NOW) != sample(*built, 9, 2, NOW)


def test_dead_ends_are_avoided(compiled):
    source = "<r> = on <r>; public <a> = <r>; public <b> = go <code> | stop;"
    built = compiled(source, classes={"code": pynini.accep("x")})
    assert [line.text for line in sample(*built, 3, 0, NOW)] == ["stop"] * 3
    assert sample(*compiled("public <a> = <NULL>;"), 3, 0, NOW) == []
