"""The template that a text is fewest words away from, by composition with unlimited edits."""

from datetime import datetime
from itertools import chain
from typing import NamedTuple

import numpy as np
import pynini

from fstslu.grammar.compiled import Grammar
from fstslu.grammar.syntax import ANY_WORD, DIGITS
from fstslu.grammar.transducer import END, Transducer
from fstslu.lattice import WordLattice, openfst

# The composition has a copy of the grammar for each word.
_MAX_ARCS = 20_000_000
# A word in the way costs 1. A wildcard takes anything, so it shows little; and a rule that lacks a few
# words is nearer than a short one that leaves as many over.
_SWALLOWED, _MISSING = 0.9, 0.7


class Gap(NamedTuple):
    """From word `at` the text has `extra` words, where the template wants the `missing` symbols."""

    at: int
    extra: int
    missing: list[str]


def nearest_template(grammar: Grammar, words: WordLattice, now: datetime) -> tuple[int, list[Gap]] | None:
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
