"""Finding numbers, dates and the other built-in values in an input.

`numbers.gram` reads words, and `values.gram` reads words and numbers. Each run of words that they know
is composed with them once, and the result is cached.
"""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

from fstslu.errors import FstsluError
from fstslu.grammar.builtin import language_folder
from fstslu.grammar.builtin.meanings import LOOSE, Fields, meaning
from fstslu.grammar.builtin.spelling import SpelledNumbers
from fstslu.grammar.pieces import InputLattice, Piece, joined
from fstslu.grammar.syntax import Class, Range, Syntax
from fstslu.grammar.transducer import Transducer

# A longer run is read in windows that overlap by half, so a value of up to half as many words is found whole.
_WINDOW = 64
# Every stretch of a row of digits is a value, so a word costs the square of the window.
# Once the runs that need the wide window have had their words, the narrow one serves.
_NARROW_WINDOW, _WORDS_IN_WIDE_WINDOWS = 12, 256
_MAX_RUNS = 400
# Classes, since a mark that a grammar has as a word may be left out: `19 5` is not `19.5`.
MARKS = {".": "POINT", ",": "COMMA", ":": "COLON", "/": "SLASH", "-": "DASH"}

_Reading = tuple[int, int, str, Fields]
"""First word, last word, kind and fields."""


class Value(NamedTuple):
    """A value over `words[first:last]`. A `loose` one, like `eight` as a time, must be expected."""

    first: int
    last: int
    kind: str
    value: Any
    loose: bool = False


def this_minute() -> datetime:
    """What `now` is when the caller gives none. Whole minutes let results be cached."""
    return datetime.now().replace(second=0, microsecond=0)


def local_time(now: datetime | None) -> datetime | None:
    """A caller's `now` without its zone. Equal instants may fall on different days, and share no cache."""
    if not isinstance(now, datetime | None):
        raise FstsluError(f"now must be a datetime, not a {type(now).__name__}")
    return now.replace(tzinfo=None) if now and now.tzinfo else now


class _Layer:
    """One compiled built-in grammar, whose public rules are kinds and whose tags are fields."""

    def __init__(self, language: str, file: str) -> None:
        from fstslu.grammar.analysis import analyse
        from fstslu.grammar.compiler import compile_templates
        from fstslu.grammar.loading import read_grammars

        folder = language_folder(language)
        assert folder
        self.syntax: Syntax = read_grammars([folder / file], language, MARKS.values(), categories=False)
        self.transducer: Transducer = compile_templates(
            self.syntax, analyse(self.syntax), self.syntax.templates
        )
        self.words = frozenset(
            symbol for symbol in self.transducer.symbols if symbol == "$" or symbol[0] != "$"
        ).union(MARKS)

    def read(self, heard: InputLattice, classes: Sequence[Piece], whole: bool = False) -> list[_Reading]:
        """The readings of every stretch, or of the `whole` input alone. The earlier line's comes first."""
        found, search = [], self.transducer.match if whole else self.transducer.scan
        marks = [it for pieces in heard.leaving for it in pieces if it.symbol in MARKS]
        marks = [it._replace(symbol=Class("fst", MARKS[it.symbol]).symbol) for it in marks]
        for path in sorted(search(heard, [*classes, *marks]), key=lambda path: path.template):
            fields = tuple((concept.name, concept.value) for concept in path.concepts)
            kind = self.syntax.templates[path.template].intent
            found.append((path.pieces[0].source, path.pieces[-1].target, kind, fields))
        return found


class ValueFinder:
    """The values of one language. One without built-in grammars has numbers alone."""

    def __init__(self, language: str) -> None:
        self.language = language
        self.has_grammars = language_folder(language) is not None
        self._numbers_in_run = lru_cache(maxsize=1 << 13)(self._read_numbers)
        self._fields_in_run = lru_cache(maxsize=1 << 13)(self._read_fields)
        self._values_in_run = lru_cache(maxsize=1 << 13)(self._read_values)

    @cached_property
    def number_layer(self) -> _Layer:
        """The compiled `numbers.gram`."""
        return _Layer(self.language, "numbers.gram")

    @cached_property
    def value_layer(self) -> _Layer:
        """The compiled `values.gram`."""
        return _Layer(self.language, "values.gram")

    @cached_property
    def spelled(self) -> SpelledNumbers:
        """The language's number words by Unicode's rules."""
        return SpelledNumbers(self.language)

    @cached_property
    def _value_words(self) -> frozenset[str]:
        return self.number_layer.words | self.value_layer.words

    def prepare(self) -> None:
        """Compile now, so that no later sentence has to wait."""
        self.may_be_in_value("")

    def may_be_in_number(self, word: str) -> bool:
        """Whether some number has this word in it."""
        return word.isdecimal() or (
            word in self.number_layer.words if self.has_grammars else self.spelled.has(word)
        )

    def may_be_in_value(self, word: str) -> bool:
        """Whether some value has this word in it."""
        return (
            word in self._value_words or word.isdecimal()
            if self.has_grammars
            else self.may_be_in_number(word)
        )

    def is_number(self, word: str) -> bool:
        """Whether the word alone is a number or an ordinal."""
        return self.may_be_in_number(word) and any(not value.loose for value in self._numbers_in_run((word,)))

    def values(self, words: Sequence[str], now: datetime | None) -> list[Value]:
        """Every value over every stretch of the words. `now` of None finds numbers and ordinals alone."""
        found: dict[tuple[int, int, str], Value] = {}
        for at, run in _windows(words, self.may_be_in_value if now else self.may_be_in_number):
            for first, last, kind, value, loose in (
                self._values_in_run(run, now) if now else self._numbers_in_run(run)
            ):
                found[at + first, at + last, kind] = Value(at + first, at + last, kind, value, loose)
        return list(found.values())

    def whole(self, words: Sequence[str], kinds: Sequence[str], now: datetime | None) -> Value | None:
        """The value of all the words, in the first of the kinds that has one. Far cheaper than `values`."""
        if not 0 < len(words) <= _WINDOW or not all(map(self.may_be_in_value, words)):
            return None
        numbers, readings = self._fields_in_run(tuple(words), True) if now else (self.values(words, None), [])
        for kind in kinds:
            for value in (*numbers, *_resolved([it for it in readings if it[2] == kind], now, self.language)):
                if value[:3] == (0, len(words), kind):
                    return value
        return None

    def pieces(self, heard: InputLattice, ranges: Sequence[Range], now: datetime | None) -> list[Piece]:
        """A class piece for each value, and for each number in each range that holds it."""
        found: dict[tuple[Any, ...], list[Piece]] = {}
        for run in _runs(heard, self.may_be_in_value if now else self.may_be_in_number):
            spoken = [at for at, piece in enumerate(run) if piece.symbol]
            for first, last, kind, value, _ in self.values([run[at].symbol for at in spoken], now):
                parts = run[spoken[first] : spoken[last - 1] + 1]
                found[kind, *map(id, parts)] = _classes(parts, kind, value, ranges)
        return [piece for pieces in found.values() for piece in pieces]

    def _read_numbers(self, run: tuple[str, ...]) -> list[Value]:
        if not self.has_grammars:
            return [Value(first, last, "number", number) for first, last, number in self.spelled.read(run)]
        found = _resolved(self.number_layer.read(InputLattice.of_words(run), ()), None, self.language)
        # The dash of `3-5` is no minus sign.
        return [
            it for it in found if not (it.first and run[it.first] in MARKS and run[it.first - 1].isdecimal())
        ]

    def _read_fields(self, run: tuple[str, ...], whole: bool = False) -> tuple[list[Value], list[_Reading]]:
        numbers = self.values(run, None)
        if not self.has_grammars:
            return numbers, []
        heard, ranges = InputLattice.of_words(run), self.value_layer.transducer.ranges
        words = [pieces[0] for pieces in heard.leaving[:-1]]
        classes = [
            it
            for first, last, kind, value, _ in numbers
            for it in _classes(words[first:last], kind, value, ranges)
        ]
        return numbers, self.value_layer.read(heard, classes, whole)

    def _read_values(self, run: tuple[str, ...], now: datetime) -> list[Value]:
        numbers, readings = self._fields_in_run(run)
        return numbers + _resolved(readings, now, self.language)


@cache
def value_finder(language: str) -> ValueFinder:
    """The one finder of a language. It compiles its grammars when it first needs them."""
    return ValueFinder(language)


def _windows(words: Sequence[str], is_known: Callable[[str], bool]) -> Iterator[tuple[int, tuple[str, ...]]]:
    """The runs of known words, long ones in parts, each with its first word's place."""
    start = spent = 0
    for end, word in enumerate([*words, ""]):
        if word and is_known(word):
            continue
        if end - start > _NARROW_WINDOW:
            spent += end - start
            size = _WINDOW if spent <= _WORDS_IN_WIDE_WINDOWS else _NARROW_WINDOW
            for at in range(start, max(end - size // 2, start + 1), size // 2):
                yield at, tuple(words[at : min(at + size, end)])
        elif start < end:
            yield start, tuple(words[start:end])
        start = end + 1


def _resolved(readings: list[_Reading], now: datetime | None, language: str) -> list[Value]:
    """For each stretch and kind, the first reading that means something, a strict one before a loose one."""
    found: dict[tuple[int, int, str], Value] = {}
    impossible = set()
    for first, last, kind, fields in readings:
        known, loose = found.get((first, last, kind)), any(name == LOOSE for name, _ in fields)
        if (known is None or known.loose > loose) and (
            value := meaning(kind, fields, now, language)
        ) is not None:
            found[first, last, kind] = Value(first, last, kind, value, loose)
        elif known is None and kind == "date" and not loose:
            impossible.add((first, last))
    # No part of `the thirty first of April` is a date.
    for first, last in impossible:
        if (first, last, "date") not in found:
            found = {
                key: it
                for key, it in found.items()
                if it.kind != "date" or it.first < first or it.last > last
            }
    return list(found.values())


def _classes(parts: list[Piece], kind: str, value: Any, ranges: Sequence[Range]) -> list[Piece]:
    """The piece of a value, and for a number one more for each range that holds it."""
    found = [joined(parts, Class("value", kind).symbol, value)]
    for numbers in ranges if kind == "number" else ():
        if (within := numbers.value_of(value, parts[-1].symbol.isdecimal())) is not None:
            found.append(Piece(found[0].source, found[0].target, numbers.symbol, *found[0][3:7], within))
    return found


def _runs(heard: InputLattice, is_known: Callable[[str], bool]) -> Iterator[list[Piece]]:
    """The longest paths of known words, which may pass over skipped ones."""
    known = [
        [it for it in pieces if it.target != it.source and (not it.symbol or is_known(it.symbol))]
        for pieces in heard.leaving
    ]
    if not any(known):
        return
    continued = {piece.target for pieces in known for piece in pieces}
    for node, first_pieces in enumerate(known):
        waiting = [[piece] for piece in first_pieces if node not in continued]
        for _ in range(_MAX_RUNS):
            if not waiting:
                break
            run = waiting.pop(0)
            while following := known[run[-1].target]:
                waiting += [[*run, piece] for piece in following[1:] if len(waiting) < _MAX_RUNS]
                run.append(following[0])
            yield run
