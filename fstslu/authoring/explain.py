"""Why a sentence matches a grammar, or why not.

The template that it is fewest words away from is found by composition with unlimited edits.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pynini

from fstslu.corpus import Parse
from fstslu.grammar.builtin.finder import this_minute
from fstslu.grammar.compiled import Grammar
from fstslu.grammar.matching import Match, find_matches
from fstslu.grammar.syntax import ANY_WORD, DIGITS, Template
from fstslu.grammar.transducer import END, Transducer
from fstslu.lattice import WordLattice, openfst
from fstslu.model import grammar_model

# The composition has a copy of the grammar for each word.
_MAX_ARCS = 20_000_000
# A word in the way costs 1. A wildcard takes anything, so it shows little; and a rule that lacks a few
# words is nearer than a short one that leaves as many over.
_SWALLOWED, _MISSING = 0.9, 0.7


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
    nearest = _nearest_template(grammar, words, now)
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


class Gap(NamedTuple):
    """From word `at` the text has `extra` words, where the template wants the `missing` symbols."""

    at: int
    extra: int
    missing: list[str]


def _nearest_template(grammar: Grammar, words: WordLattice, now: datetime) -> tuple[int, list[Gap]] | None:
    """The template's number and how the text differs. None if no word fits or the search is too large."""
    sentences, heard = grammar.sentences, grammar.hear_all_forms(words)
    lenient, size = _lenient(sentences)
    if not size or size * len(words.words) > _MAX_ARCS:
        return None
    pieces = [*chain.from_iterable(heard.leaving), *grammar.classes_in(heard, words, now)]
    pieces += [it._replace(symbol=DIGITS.symbol) for it in pieces if it.symbol.isdecimal()]
    # Input label 1 is a word in the way, 2 a word in a wildcard, and `3 + n` is piece `n`.
    gap, wildcard = len(sentences.labels), sentences.labels.get(ANY_WORD.symbol)
    arcs = [[openfst.pack_arc(0, gap, _MISSING, node)] for node in range(len(words.words) + 1)]
    # No word is missing inside a contraction.
    arcs += [[] for _ in heard.finals[len(arcs) :]]
    for node in range(len(words.words)):
        arcs[node].append(openfst.pack_arc(1, 0, 1.0, node + 1))
        arcs[node] += [openfst.pack_arc(2, wildcard, _SWALLOWED, node + 1)] if wildcard else []
    for number, piece in enumerate(pieces):
        if (label := sentences.labels.get(piece.symbol)) is not None:
            arcs[piece.source].append(openfst.pack_arc(3 + number, label, 0.0, piece.target))
    path = pynini.shortestpath(pynini.compose(openfst.from_packed(arcs, heard.finals), lenient)).paths()
    if path.done():
        return None
    gaps, template, fits = [Gap(0, 0, [])], 0, False
    for given, wanted in zip(path.ilabels(), path.olabels(), strict=True):
        at, extra, missing = gaps[-1]
        if given == 1:
            gaps[-1] = Gap(at, extra + 1, missing)
        elif given:
            fits = fits or (given > 2 and bool(pieces[given - 3].symbol))
            gaps.append(Gap(at + extra + 1 if given == 2 else pieces[given - 3].target, 0, []))
        if wanted >= gap:
            template = wanted - gap
        elif wanted:
            missing.append(sentences.symbols[wanted - 1])
    return (template, [it for it in gaps if it.extra or it.missing]) if fits else None


def _lenient(sentences: Transducer) -> tuple[pynini.Fst, int]:
    """The grammar, and its number of arcs, where one more input label stands for any symbol and outputs it.

    The only other outputs are the templates' numbers, counted from that label.
    """
    arcs, _, finals, start = openfst.from_fst(sentences.fst)
    gap = len(sentences.labels)
    unsaid = arcs[arcs[:, 2] > 0]
    unsaid[:, 3], unsaid[:, 2] = unsaid[:, 2], gap
    ends = np.array([0, *(gap + it[1] if it[0] == END else 0 for it in sentences.outputs)])
    arcs[:, 3] = ends[arcs[:, 3]]
    # One missing symbol between two states is as good as another.
    unsaid = unsaid[np.unique(unsaid[:, :2], axis=0, return_index=True)[1]]
    arcs = np.concatenate([arcs, unsaid])
    arcs = arcs[arcs[:, 0].argsort(kind="stable")]
    return openfst.to_fst(arcs, np.zeros(len(arcs)), finals, start).arcsort("ilabel"), len(arcs)
