"""Trying one sentence on a grammar, and comparing the result with what was meant."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from fstslu.corpus import Parse
from fstslu.grammar.compiled import Grammar
from fstslu.grammar.matching import Match, find_matches
from fstslu.lattice import WordLattice
from fstslu.model import grammar_model


class Trial(NamedTuple):
    """What a model of the grammar answers, and the match behind that. `matches` has all, likeliest first."""

    parse: Parse
    match: Match | None
    matches: list[Match]


def try_sentence(grammar: Grammar, text: str, now: datetime, context: Mapping[str, Any]) -> Trial:
    """Parse a text as a model would, and keep the reasons."""
    parse = grammar_model(grammar).parse(text, now=now, context=context)
    weighed = find_matches(grammar, WordLattice.from_text(text), now.replace(tzinfo=None), context)
    matches = [match for match, _ in sorted(weighed, key=lambda it: -it[1])]
    return Trial(parse, next((it for it in matches if it.template.intent == parse.intent), None), matches)
