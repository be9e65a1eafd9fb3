"""Why a sentence matches a grammar, or why not."""

import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from fstslu.authoring.nearest import nearest_template
from fstslu.authoring.trial import try_sentence
from fstslu.corpus import Parse
from fstslu.grammar.builtin.finder import this_minute
from fstslu.grammar.compiled import Grammar
from fstslu.grammar.matching import Match
from fstslu.grammar.syntax import Template
from fstslu.lattice import WordLattice


class Difference(NamedTuple):
    """The text has `said` at character `start`, where the rule has `wanted`. Either may be empty."""

    start: int
    said: str
    wanted: str

    def __str__(self) -> str:
        if self.said and self.wanted:
            return f'"{self.said}" stands where the rule has "{self.wanted}"'
        return f'"{self.said}" is not in the rule' if self.said else f'"{self.wanted}" is missing'


class Explanation(NamedTuple):
    """The rule that matched and the slips forgiven; or, where the `parse` has no intent, the nearest rule.

    `intent` and `place` are None where no rule is near. `rivals` are the other intents that match, with
    their places. `conditions` says what the nearest rule demands of the context.
    """

    parse: Parse
    intent: str | None = None
    place: str | None = None
    differences: Sequence[Difference] = ()
    rivals: Sequence[tuple[str, str]] = ()
    conditions: Sequence[str] = ()


def explain(
    grammar: Grammar, text: str, now: datetime | None = None, context: Mapping[str, Any] | None = None
) -> Explanation:
    """The rule behind the grammar's answer to a text."""
    now = (now or this_minute()).replace(tzinfo=None)
    parse, match, matches = try_sentence(grammar, text, now, context or {})
    words = WordLattice.from_text(text)
    if match:
        rivals = {it.template.intent: it.template.place for it in matches[::-1]}
        place = rivals.pop(match.template.intent)
        return Explanation(parse, parse.intent, place, list(_slips(match, words)), list(rivals.items())[::-1])
    nearest = nearest_template(grammar, words, now)
    if nearest is None:
        return Explanation(parse)
    template = grammar.templates[nearest[0]]
    differences = [_difference(words, at, at + extra, missing) for at, extra, missing in nearest[1]]
    return Explanation(parse, template.intent, template.place, differences, (), list(_conditions(template)))


def _slips(match: Match, words: WordLattice) -> Iterator[Difference]:
    at, pieces = 0, match.path.pieces
    for number, piece in enumerate(pieces):
        if piece.edits:
            wanted = [str(piece.value) if piece.symbol.startswith("$list:") else piece.symbol]
            # A word that was split goes on in pieces that have no words of their own.
            for following in pieces[number + 1 :]:
                if following.labels or following.edits:
                    break
                wanted.append(following.symbol)
            yield _difference(words, at, at + len(piece.labels), wanted)
        at += len(piece.labels)


def _difference(lattice: WordLattice, first: int, last: int, symbols: Sequence[str]) -> Difference:
    text, words = lattice.text or "", lattice.words
    start = words[first].start if first < len(words) else len(text)
    said = text[start : words[last - 1].end] if first < last else ""
    return Difference(start, said, " ".join(map(_as_written, symbols)))


def _as_written(symbol: str) -> str:
    """`<city>` for `$list:city`, and `1..9` for `$range:1..9`."""
    kind, colon, name = symbol.partition(":")
    if not (colon and kind.startswith("$")):
        return symbol
    if kind == "$any":
        return "<ANY>" if name == "word" else "<DIGITS>"
    return name if kind == "$range" else f"<{name.rpartition('#')[2]}>"


def _conditions(template: Template) -> Iterator[str]:
    for verb, conditions in (("requires", template.requires), ("excludes", template.excludes)):
        for key, value in conditions.items():
            yield f"{verb} {key}" + ("" if value is None else f" = {json.dumps(value, ensure_ascii=False)}")
