"""Sentences that two intents share, found by intersecting the intents' languages.

Two classes, or a class and a word, may take the same words under different labels. So each class is
first replaced by a few phrases: those that something else in the grammar could take too.
"""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

import numpy as np
import pynini

from fstslu.grammar.compiled import Grammar
from fstslu.grammar.matching import find_matches
from fstslu.grammar.syntax import ANY_WORD, DIGITS
from fstslu.grammar.transducer import END
from fstslu.lattice import WordLattice, openfst
from fstslu.text import words_of

_PHRASES_A_CLASS = 30
_SENTENCES_A_PAIR = 20
_INTENTS_A_BLOCK = 32
# Between them, a value of every built-in kind in each language that has them.
_VALUES = ("2", "2nd", "2e", "1 2 3", "2027-04-07", "7:30", "5 minutes", "5 €", "5 %", "5 °")
_FREE_TEXT = {ANY_WORD.symbol: [["something"]], DIGITS.symbol: [["2"]]}


class Overlap(NamedTuple):
    """A sentence that fits two templates, given by their numbers, of different intents."""

    sentence: str
    first: int
    second: int


def find_overlaps(grammar: Grammar, now: datetime) -> Iterator[Overlap]:
    """A short shared sentence for each pair of intents, where neither wins by having fewer wildcards."""
    listed = {entry.name for entry in grammar.lists}
    # A list that is supplied at run time stands for itself.
    grammar = grammar.with_lists({name: [name] for name in grammar.lists.names - listed if name})
    labels = dict(grammar.sentences.labels)
    phrases = _class_phrases(grammar, now)
    for word in (word for found in phrases.values() for phrase in found for word in phrase):
        labels.setdefault(word, len(labels))
    words, spelling = list(labels), _spelling(grammar, phrases, labels)
    for pair, shared in _intersections(dict(_languages(grammar, spelling))):
        paths = pynini.shortestpath(shared, nshortest=_SENTENCES_A_PAIR).paths()
        sentences = set()
        while not paths.done():
            sentences.add(" ".join(words[label] for label in paths.ilabels() if label))
            paths.next()
        confirmed = (
            _confirmed(grammar, it, pair, now) for it in sorted(sentences, key=lambda it: (len(it), it))
        )
        if overlap := next(filter(None, confirmed), None):
            yield overlap


def _intersections(languages: dict[str, pynini.Fst]) -> Iterator[tuple[tuple[str, str], pynini.Fst]]:
    """What each pair of intents shares, if anything. Few do, so a whole block is ruled out at once."""
    intents, fsts = list(languages), list(languages.values())
    blocks = _blocks(len(fsts))
    unions = [pynini.union(*fsts[it.start : it.stop]).rmepsilon().arcsort("ilabel") for it in blocks]
    for first, fst in enumerate(fsts):
        for block, union in zip(blocks, unions, strict=True):
            if block[-1] > first and pynini.intersect(fst, union).start() >= 0:
                for second in range(max(block.start, first + 1), block.stop):
                    if (shared := pynini.intersect(fst, fsts[second])).start() >= 0:
                        yield (intents[first], intents[second]), shared


def _class_phrases(grammar: Grammar, now: datetime) -> dict[str, list[list[str]]]:
    """For each class's symbol, some phrases that it takes."""
    known, entries = grammar.sentences.labels, [entry for entry in grammar.lists if entry.name]
    lists_with = Counter(words for _, words in {(entry.name, entry.words) for entry in entries})
    kept: dict[str, list[str]] = {}
    for name, words, _, _ in entries:
        found = kept.setdefault(name, [words])
        is_contested = lists_with[words] > 1 or all(it in known or it.isdecimal() for it in words.split())
        if is_contested and len(found) < _PHRASES_A_CLASS:
            found.append(words)
    candidates = [
        *(str(numbers.low) for numbers in grammar.sentences.ranges),
        *_VALUES,
        *(words for found in kept.values() for words in found),
        *(symbol for symbol in grammar.sentences.symbols if symbol[0] != "$"),
    ]
    phrases: dict[str, list[list[str]]] = {}
    for text in dict.fromkeys(candidates):
        lattice = WordLattice.from_text(text)
        pieces = grammar.classes_in(grammar.hear(lattice), lattice, now)
        for symbol in {it.symbol for it in pieces if it.symbol and len(it.labels) == len(lattice.words)}:
            phrases.setdefault(symbol, []).append(words_of(text))
    return {symbol: found[:_PHRASES_A_CLASS] for symbol, found in phrases.items()} | _FREE_TEXT


def _spelling(grammar: Grammar, phrases: dict[str, list[list[str]]], labels: dict[str, int]) -> pynini.Fst:
    """From the grammar's symbols to words, each of which costs 1."""
    arcs: list[list[bytes]] = [[]]
    for label, symbol in enumerate(grammar.sentences.symbols, 1):
        is_class = symbol[0] == "$" and len(symbol) > 1
        for phrase in phrases.get(symbol, []) if is_class else [[symbol]]:
            source = 0
            for at, word in enumerate(phrase, 1):
                target = len(arcs) if at < len(phrase) else 0
                arcs[source].append(openfst.pack_arc(label * (at == 1), labels[word], 1.0, target))
                arcs += [[]] if target else []
                source = target
    return openfst.from_packed(arcs, [0.0] + [np.inf] * (len(arcs) - 1)).arcsort("ilabel")


def _languages(grammar: Grammar, spelling: pynini.Fst) -> Iterator[tuple[str, pynini.Fst]]:
    """Each intent, and an acceptor of its sentences. Cutting out a block first saves reading all for each."""
    intents, outputs = grammar.intents, grammar.sentences.outputs
    numbers = {intent: number for number, intent in enumerate(intents)}
    ended = np.array(
        [-1, *(numbers[grammar.templates[it[1]].intent] if it[0] == END else -1 for it in outputs)]
    )
    for block in _blocks(len(intents)):
        part = _ending_in(block, grammar.sentences.fst, ended)
        for number in block:
            symbolic = _ending_in(range(number, number + 1), part, ended).project("input").rmepsilon()
            yield intents[number], pynini.compose(symbolic, spelling).project("output").arcsort("ilabel")


def _ending_in(intents: range, fst: pynini.Fst, ended: np.ndarray) -> pynini.Fst:
    """The paths of these intents, without weights. `ended` is the intent that each output ends, or -1."""
    arcs, _, finals, start = openfst.from_fst(fst)
    if start < 0:
        return pynini.Fst()
    ends = ended[arcs[:, 3]]
    arcs = arcs[(ends < 0) | ((intents.start <= ends) & (ends < intents.stop))]
    return openfst.to_fst(arcs, np.zeros(len(arcs)), finals, start).connect()


def _blocks(count: int) -> list[range]:
    return [range(count)[at : at + _INTENTS_A_BLOCK] for at in range(0, count, _INTENTS_A_BLOCK)]


def _confirmed(grammar: Grammar, sentence: str, intents: tuple[str, str], now: datetime) -> Overlap | None:
    """The matcher has the last word, since a template may need a context."""
    matches = [match for match, _ in find_matches(grammar, WordLattice.from_text(sentence), now, {}, 0)]
    fewest = min((match.path.wildcards for match in matches), default=0)
    templates = {it.template.intent: it.path.template for it in matches if it.path.wildcards == fewest}
    if templates.keys() >= set(intents):
        return Overlap(sentence, templates[intents[0]], templates[intents[1]])
    return None
