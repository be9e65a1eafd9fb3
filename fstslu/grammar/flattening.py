"""A grammar as one transducer from words to the output symbols of a concept lattice.

The matcher finds classes beside its transducer and works out values afterwards. Here both become arcs.
"""

import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pynini

from fstslu.errors import FstsluError
from fstslu.grammar.builtin.finder import MARKS, value_finder
from fstslu.grammar.compiled import Grammar
from fstslu.grammar.compiler import optimised
from fstslu.grammar.converters import tag_value
from fstslu.grammar.syntax import ANY_WORD, DIGITS, NUMBER, Class, Range, tidy_number
from fstslu.grammar.transducer import CLOSE, END, OPEN, WILDCARD, Output, Transducer
from fstslu.lattice import Kind, OutputLabel, openfst
from fstslu.text import words_of

UNKNOWN_WORD = "<unk>"
MAX_ARCS = 10_000_000
_MAX_RANGE, _MAX_PHRASES = 5_000, 20_000
_NUMBERS_WITH_VALUES = Range(0, 1_000)
_DIGIT_TOKENS = [*map(str, range(100)), *(f"0{digit}" for digit in range(10)), "000"]
_MARK_WORDS = {Class("fst", name).symbol: mark for mark, name in MARKS.items()}
# As in the matcher, the fewest wildcards win, and then the fewest words in them.
_WILDCARD_COST, _WILDCARD_WORD_COST, _NO_VALUE_COST = 5.0, 0.25, 0.125
_WILDCARD_LABEL = _FIRST_NONTERMINAL = 1 << 28


class _Region(NamedTuple):
    """The paths of one template or tag, from `start` to state 0. `output` is its `END` or `CLOSE`."""

    output: Output
    start: int
    arcs: tuple[tuple[int, int, "_Item", float], ...]


_Item = str | _Region
"""A word, a class's symbol, "" for nothing, or a tag."""
_Label: TypeAlias = str | OutputLabel | pynini.Fst
"""A word to read, an output label to write, or a transducer to pass through."""
_Arc = tuple[int, int, _Label, float]


class _Phrase(NamedTuple):
    """One way to say an item. Unless it is `rewritten`, its text is its value."""

    words: tuple[str, ...]
    value: Any
    rewritten: bool = True
    cost: float = 0.0


def flat_fst(grammar: Grammar) -> pynini.Fst:
    """The transducer, with symbol tables. Raises `FstsluError` if it would have more than `MAX_ARCS`."""
    return _Flattener(grammar).whole()


class _Flattener:
    def __init__(self, grammar: Grammar) -> None:
        self._grammar, self._finder = grammar, value_finder(grammar.language)
        self._words = openfst.symbol_table("words", [UNKNOWN_WORD])
        self._marks = openfst.symbol_table("marks", [])
        self._ranges = {it.symbol: it for it in grammar.sentences.ranges}
        self._lists: dict[str, list[_Phrase]] = {}
        for name, words, value, _ in grammar.lists:
            phrase = _Phrase(tuple(words.split()), value)
            self._lists.setdefault(Class("list", name).symbol, []).append(phrase)
        self._phrases, self._said, self._concept = cache(self._list), cache(self._say), cache(self._mark)

    def whole(self) -> pynini.Fst:
        """A path starts with its intent, so each template has a branch until the minimisation."""
        arcs: list[_Arc] = []
        states: dict[Any, int] = {"final": 0, "start": 1}

        def state(*key: Any) -> int:
            return states.setdefault(key, len(states))

        for region in _templates(self._grammar.sentences):
            number = region.output[1]
            template = self._grammar.templates[number]
            intent, origin = (
                OutputLabel(Kind.INTENT, template.intent),
                OutputLabel(Kind.ORIGIN, template.place),
            )
            arcs += [
                (1, state(number), intent, 0.0),
                (state(number), state(number, region.start), origin, 0.0),
            ]
            leaving = _leaving(region)
            # A state also holds the fixed concepts that words have replaced.
            waiting: list[tuple[Any, ...]] = [(region.start,)]
            for source, *said in waiting:
                here = state(number, source, *said)
                for target, item, cost in leaving.get(source, ()):
                    key = (target, *sorted({*said, *_names(item).intersection(template.slots)}))
                    waiting += [key] * ((number, *key) not in states)
                    arcs.append((here, state(number, *key), self._concept(item), cost))
                if not source:
                    fixed = [it for it in template.slots.items() if it[0] not in said]
                    marks = [mark for name, value in fixed for mark in _concept(name, (), _json(value))]
                    path = [here, *(state(number, "fixed", here, at) for at in range(len(marks))), 0]
                    arcs += zip(path, path[1:], [*marks, ""], [0.0] * len(path), strict=False)
        fst = self._fst(arcs, 1)
        # Only now are all the words known that a wildcard takes.
        if fst.start() >= 0:
            fst = self._with_wildcards(fst)
        return fst.connect().arcsort("ilabel").set_input_symbols(self._words).set_output_symbols(self._marks)

    def _with_wildcards(self, fst: pynini.Fst) -> pynini.Fst:
        links, costs, finals, start = openfst.from_fst(fst)
        links[links[:, 2] == _WILDCARD_LABEL, 2:] = 0, _FIRST_NONTERMINAL
        words = [(1, 0, word, _WILDCARD_WORD_COST) for label, word in self._words if label]
        return _replaced(openfst.to_fst(links, costs, finals, start), [self._fst(words, 1)])

    def _fst(self, arcs: Sequence[_Arc], start: int) -> pynini.Fst:
        """State 0 is final. Arcs into one state share a copy of their part, so minimising comes first."""
        parts: dict[int, tuple[int, pynini.Fst]] = {}

        def labels(label: _Label) -> tuple[int, int]:
            if isinstance(label, str):
                if label == ANY_WORD.symbol:
                    return _WILDCARD_LABEL, 0
                return self._words.add_symbol(label) if label else 0, 0
            if isinstance(label, OutputLabel):
                return 0, self._marks.add_symbol(label.symbol)
            return 0, parts.setdefault(id(label), (_FIRST_NONTERMINAL + len(parts), label))[0]

        table = np.array([(*arc[:2], *labels(arc[2]), arc[3]) for arc in arcs], float).reshape(-1, 5)
        table = table[table[:, 0].argsort(kind="stable")]
        finals = np.append(0.0, np.full(int(table[:, :2].max(initial=start)), math.inf))
        root = optimised(openfst.to_fst(table[:, :4].astype(np.int32), table[:, 4], finals, start))
        return _replaced(root, [part for _, part in parts.values()])

    def _union(self, paths: Iterable[tuple[Sequence[_Label], float]]) -> pynini.Fst:
        arcs: list[_Arc] = []
        for labels, cost in paths:
            states = [1, *range(len(arcs) + 2, len(arcs) + 2 + len(labels)), 0]
            arcs += zip(states, states[1:], [*labels, ""], [0.0] * len(labels) + [cost], strict=False)
        return self._fst(arcs, 1)

    def _say(self, item: _Item) -> _Label:
        """The item's words, with no output."""
        if isinstance(item, _Region):
            return self._fst([(*arc[:2], self._said(arc[2]), arc[3]) for arc in item.arcs], item.start)
        if not _is_class(item) or item in _MARK_WORDS:
            return _MARK_WORDS.get(item, item)
        phrases, is_complete = self._phrases(item)
        paths: list[tuple[Sequence[_Label], float]] = [(it.words, 0.0) for it in phrases]
        if item in self._ranges and not is_complete:
            paths.append(([self._said(NUMBER.symbol)], 0.0))
        elif item.startswith("$value:") and self._finder.has_grammars:
            for layer in (self._finder.number_layer, self._finder.value_layer):
                self._ranges |= {it.symbol: it for it in layer.transducer.ranges}
                for region in _templates(layer.transducer):
                    if Class("value", layer.syntax.templates[region.output[1]].intent).symbol == item:
                        paths.append(([self._said(region)], 0.0))
            return optimised(self._union(paths))
        return self._union(paths)

    def _mark(self, item: _Item) -> _Label:
        """The item's words, with the output labels of its concepts."""
        if isinstance(item, str) or not _names(item):
            return self._said(item)
        _, name, given, converters = item.output
        value = None if given is None else _json(tag_value([], given, converters))
        if _names(item) != {name}:
            # Concepts do not nest, so one with others inside gives up its words.
            inner = self._fst([(*arc[:2], self._concept(arc[2]), arc[3]) for arc in item.arcs], item.start)
            return self._union([([inner, *(_concept(name, (), value) if name else ())], 0.0)])
        if value is not None:
            return self._union([(_concept(name, [self._said(item)], value), 0.0)])
        is_rewritten = _is_rewritten(item)
        phrases, is_complete = self._phrases(item) if is_rewritten else ([], False)
        paths = [
            (_concept(name, words, _json(value if rewritten else None)) if words or value != "" else [], cost)
            for words, value, rewritten, cost in phrases
        ]
        if not is_complete:
            said = self._union([([self._said(item)], 0.0)]).rmepsilon()
            # A tag that takes no word gives no concept.
            if said.start() >= 0 and (cost := float(said.final(said.start()))) < math.inf:
                paths.append(([], cost))
                said = pynini.arcmap(said.project("input") - pynini.accep(""), map_type="output_epsilon")
            paths.append(
                (_concept(name, [said], None if is_rewritten else "null"), _NO_VALUE_COST * is_rewritten)
            )
        return self._union(paths)

    def _list(self, item: _Item) -> tuple[list[_Phrase], bool]:
        """The item's phrases whose values are known, and whether there are no others."""
        if isinstance(item, _Region):
            return self._list_tag(item)
        if item == DIGITS.symbol:
            return [_Phrase((it,), it) for it in _DIGIT_TOKENS], True
        if item == NUMBER.symbol:
            return list(self._spell(_NUMBERS_WITH_VALUES, _NUMBERS_WITH_VALUES)), False
        if numbers := self._ranges.get(item):
            is_short = ((numbers.high - numbers.low) / numbers.step + 1) * numbers.parts <= _MAX_RANGE
            return list(self._spell(numbers if is_short else _NUMBERS_WITH_VALUES, numbers)), is_short
        if _is_class(item):
            return self._lists.get(item, []), not item.startswith("$value:")
        return (
            ([], False) if item == ANY_WORD.symbol else ([_Phrase((item,) * bool(item), item, False)], True)
        )

    def _list_tag(self, tag: _Region) -> tuple[list[_Phrase], bool]:
        """Breadth first, and cut short where there is a loop or classes multiply."""
        leaving, found = _leaving(tag), list[_Phrase]()
        inner = [self._phrases(item) for _, _, item, _ in tag.arcs]
        room = _MAX_PHRASES + sum(len(phrases) for phrases, _ in inner)
        waiting = [(tag.start, _Phrase((), (), tag.output[2] is not None or bool(tag.output[3])))]
        for _ in tag.arcs:
            steps = [(so_far, *arc) for state, so_far in waiting for arc in leaving[state]]
            if len(found) + sum(len(self._phrases(item)[0]) for _, _, item, _ in steps) > room:
                break
            waiting = [
                (
                    to,
                    _Phrase(
                        words + it.words, (*parts, it.value), rewritten or it.rewritten, paid + cost + it.cost
                    ),
                )
                for (words, parts, rewritten, paid), to, item, cost in steps
                for it in self._phrases(item)[0]
            ]
            found += [it._replace(value=tag_value(it.value, *tag.output[2:])) for to, it in waiting if not to]
            waiting = [it for it in waiting if it[0]]
        return found, not waiting and all(is_complete for _, is_complete in inner)

    def _spell(self, numbers: Range, within: Range) -> Iterator[_Phrase]:
        """The numbers in digits and in words, as far as the matcher reads them back."""
        for at in range(int((numbers.high - numbers.low) / numbers.step + 1e-6) + 1):
            for part in range(numbers.parts):
                number = tidy_number(round(numbers.low + at * numbers.step + part / numbers.parts, 9))
                forms = [str(number), *self._finder.spelled.spellings(number)]
                # Unicode's rules lack these two English forms.
                forms += [re.sub("(hundred|thousand) (?!.*hundred)", r"\1 and ", it) for it in forms]
                forms += [re.sub("^one (?=hundred|thousand)", "a ", it) for it in forms]
                for words in map(words_of, dict.fromkeys(forms)):
                    read = self._finder.whole(words, ["number"], None)
                    if read and (value := within.value_of(read.value, words[-1].isdecimal())) is not None:
                        yield _Phrase(tuple(words), value)


def _templates(transducer: Transducer) -> list[_Region]:
    """Undo the sharing of states between templates and between tags, whose names come only at their ends."""
    fst, symbols, outputs = transducer.fst, ["", *transducer.symbols], [("",), *transducer.outputs]

    @cache
    def regions(start: int) -> list[tuple[_Region, int]]:
        entering: dict[Any, list[tuple[int, _Item, float]]] = {start: []}
        exits, waiting = list[Any](), [start]
        for state in waiting:
            for arc in fst.arcs(state):
                kind, cost = outputs[arc.olabel][0], float(arc.weight)
                steps: Sequence[tuple[_Item, Any]] = [(symbols[arc.ilabel], arc.nextstate)]
                if kind == OPEN:
                    steps = regions(arc.nextstate)
                elif kind in (CLOSE, END):
                    steps = [("", (arc.olabel, arc.nextstate))]
                for item, target in steps:
                    if target not in entering:
                        (exits if kind in (CLOSE, END) else waiting).append(target)
                    entering.setdefault(target, []).append(
                        (state, item, cost + _WILDCARD_COST * (kind == WILDCARD))
                    )
        found = []
        for way_out in exits:
            numbers, arcs, waiting = {way_out: 0}, [], [way_out]
            for target in waiting:
                for source, item, cost in entering[target]:
                    waiting += [source] * (source not in numbers)
                    arcs.append((numbers.setdefault(source, len(numbers)), numbers[target], item, cost))
            output = tuple(tuple(it) if isinstance(it, list) else it for it in outputs[way_out[0]])
            found.append((_Region(output, numbers[start], tuple(arcs)), way_out[1]))
        return found

    return [region for region, _ in regions(fst.start())] if fst.start() >= 0 else []


def _replaced(root: pynini.Fst, parts: list[pynini.Fst]) -> pynini.Fst:
    """The root with a copy of part `n` for each state that the output `_FIRST_NONTERMINAL + n` leads to."""
    if not parts or root.start() < 0:
        return root
    links = openfst.from_fst(root)[0]
    calls = np.unique(links[links[:, 3] >= _FIRST_NONTERMINAL][:, [1, 3]], axis=0)[:, 1] - _FIRST_NONTERMINAL
    size = len(links) + np.array([len(openfst.from_fst(it)[1]) for it in parts])[calls].sum()
    if size > MAX_ARCS:
        raise FstsluError(
            f"with its lists, values and wildcards written out, the grammar needs {size:,} arcs or more,"
            f" and the limit is {MAX_ARCS:,}; shorten the lists or use them in fewer places"
        )
    return pynini.replace(enumerate([root, *parts], _FIRST_NONTERMINAL - 1), epsilon_on_replace=True)


def _leaving(region: _Region) -> dict[int, list[tuple[int, _Item, float]]]:
    leaving: dict[int, list[tuple[int, _Item, float]]] = {}
    for source, target, item, cost in region.arcs:
        leaving.setdefault(source, []).append((target, item, cost))
    return leaving


def _names(item: _Item) -> set[str]:
    """The concepts that the item marks."""
    if isinstance(item, str):
        return set()
    return {item.output[1], *(name for arc in item.arcs for name in _names(arc[2]))} - {"", None}


def _is_class(symbol: str) -> bool:
    return symbol.startswith("$") and symbol not in ("$", ANY_WORD.symbol)


def _is_rewritten(item: _Item) -> bool:
    """Whether its value may be other than its text."""
    if isinstance(item, str):
        return _is_class(item)
    return item.output[2] is not None or bool(item.output[3]) or any(_is_rewritten(it[2]) for it in item.arcs)


def _concept(name: str, words: Sequence[_Label], value: str | None) -> list[_Label]:
    given = [] if value is None else [OutputLabel(Kind.VALUE, value)]
    return [OutputLabel(Kind.OPEN, name), *words, *given, OutputLabel(Kind.CLOSE)]


_json = json.JSONEncoder(ensure_ascii=False).encode
