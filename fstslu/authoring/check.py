"""Everything that is wrong or doubtful in a grammar.

Sentences that two intents share are found by intersecting the intents' languages.
"""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any, Literal, NamedTuple

import numpy as np
import pynini

from fstslu._io.files import FilePath
from fstslu.authoring.explain import explain
from fstslu.corpus.marked import read_marked
from fstslu.errors import FstsluError, FstsluWarning, InputError
from fstslu.grammar.analysis import unused_rules
from fstslu.grammar.building import build_grammar
from fstslu.grammar.builtin.finder import this_minute
from fstslu.grammar.compiled import Grammar
from fstslu.grammar.examples import failure
from fstslu.grammar.loading import read_grammars
from fstslu.grammar.matching import find_matches
from fstslu.grammar.syntax import ANY_WORD, DIGITS, Example, GrammarError, Syntax
from fstslu.grammar.transducer import END
from fstslu.lattice import WordLattice, openfst
from fstslu.text import words_of

_PLACED = re.compile(r"(?:(.*?:\d+:\d+): )?(.*)", re.DOTALL)

_PHRASES_A_CLASS = 30
_SENTENCES_A_PAIR = 20
_INTENTS_A_BLOCK = 32
# Between them, a value of every built-in kind in each language that has them.
_VALUES = ("2", "2nd", "2e", "1 2 3", "2027-04-07", "7:30", "5 minutes", "5 €", "5 %", "5 °")
_FREE_TEXT = {ANY_WORD.symbol: [["something"]], DIGITS.symbol: [["2"]]}


class Finding(NamedTuple):
    """One fault. `place` is `file:line:column`, or as much of that as is known."""

    severity: Literal["error", "warning"]
    place: str
    message: str


class Checked(NamedTuple):
    """The findings in the order of the files. The counts are 0 where the grammar did not compile."""

    findings: list[Finding]
    intents: int = 0
    examples: int = 0

    def count_of(self, severity: str) -> int:
        """How many errors, or how many warnings."""
        return sum(finding.severity == severity for finding in self.findings)


def check_grammars(
    paths: Iterable[FilePath],
    language: str | None = None,
    *,
    lists: Mapping[str, Iterable[Any]] | None = None,
    classes: Mapping[str, Any] | None = None,
    now: datetime | None = None,
) -> Checked:
    """Compile the grammars, look for unused rules and shared sentences, and run the examples."""
    findings: list[Finding] = []
    intents = examples = 0
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", FstsluWarning)
        try:
            syntax = read_grammars(paths, language, classes or ())
            findings += [
                Finding("warning", it.place, f"{it.name} is never used") for it in unused_rules(syntax)
            ]
            grammar = build_grammar(syntax, classes).with_lists(lists or {})
        except (GrammarError, InputError) as error:
            problems = error.problems if isinstance(error, GrammarError) else [error]
            findings += [Finding("error", problem.place, problem.cause) for problem in problems]
        else:
            findings += _trials(syntax, grammar, (now or this_minute()).replace(tzinfo=None))
            intents, examples = len(grammar.intents), len(syntax.examples)
    for warning in caught:
        if warning.category is FstsluWarning and (found := _PLACED.fullmatch(str(warning.message))):
            findings.append(Finding("warning", found[1] or "", found[2]))
    return Checked(sorted(dict.fromkeys(findings), key=_position), intents, examples)


def _trials(syntax: Syntax, grammar: Grammar, now: datetime) -> Iterator[Finding]:
    for sentence, *numbers in _find_overlaps(grammar, now):
        first, second = (syntax.templates[int(number)] for number in numbers)
        message = f'{second.intent} shares "{sentence}" with {first.intent} at {first.place}'
        yield Finding("warning", second.place, message)
    for example in syntax.examples:
        try:
            yield from _run(example, grammar, now)
        except FstsluError as error:
            yield Finding(
                "error", example.place, error.cause if isinstance(error, InputError) else str(error)
            )


def _run(example: Example, grammar: Grammar, now: datetime) -> Iterator[Finding]:
    meant = read_marked(example.marked, example.place, example.intent)
    result = explain(grammar, meant.text, now)
    outcome = (
        f"it matches {result.parse.intent} at {result.place}" if result.parse.intent else "nothing matches"
    )
    if not result.parse.intent and result.differences:
        outcome += f"; for {result.intent}, {', '.join(map(str, result.differences))}"
    if cause := failure(meant, result.parse, outcome):
        yield Finding("error", example.place, cause)
    elif meant.intent and result.differences:
        slips = ", ".join(map(str, result.differences))
        yield Finding("warning", example.place, f'"{meant.text}" matches only with slips: {slips}')


def _position(finding: Finding) -> tuple[str, list[int]]:
    file, *numbers = re.split(r":(?=\d+(?::\d+)?$)", finding.place)
    return file, [int(number) for number in numbers]


class Overlap(NamedTuple):
    """A sentence that fits two templates, given by their numbers, of different intents."""

    sentence: str
    first: int
    second: int


def _find_overlaps(grammar: Grammar, now: datetime) -> Iterator[Overlap]:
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
