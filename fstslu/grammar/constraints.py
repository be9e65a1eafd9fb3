"""Paths that fit a template, yet misread the input: they split a number, lose a label or cut free text."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from string import ascii_lowercase
from typing import TYPE_CHECKING

from fstslu.grammar.builtin import FunctionWords, function_words
from fstslu.grammar.builtin.finder import value_finder
from fstslu.grammar.pieces import InputLattice, Piece
from fstslu.grammar.slips import ARTICLE, LINK, SAME_SOUND
from fstslu.grammar.syntax import DIGITS, NUMBER
from fstslu.grammar.transducer import Path
from fstslu.lattice import WordLattice
from fstslu.text import match_key

if TYPE_CHECKING:
    from fstslu.grammar.lists import Entry

_NUMBER = NUMBER.symbol
_LISTED, _NUMBERS, _VALUES = "$list:", ("$range:", _NUMBER), ("$range:", "$value:")


class Constraints:
    """The checks on the paths over one input, whose class pieces are `classes`."""

    def __init__(
        self, heard: InputLattice, classes: Sequence[Piece], words: WordLattice, language: str
    ) -> None:
        self._heard, self._words, self._language = heard, words.words, language
        self._skips: list[Piece] = []
        self._numbers: list[Piece] = []
        self._long_numbers: list[Piece] = []
        for piece in classes:
            if not piece.symbol:
                self._skips.append(piece)
            elif piece.symbol == _NUMBER:
                self._numbers.append(piece)
                self._long_numbers += [piece] * (len(piece.labels) > 1)

    def allow(self, path: Path, edits: int) -> bool:
        """Whether the path keeps numbers, labels, negations and free text whole."""
        if path.free and self._drops_negation(path):
            return False
        if self._long_numbers and any(self._splits(path, number) for number in self._long_numbers):
            return False
        if self._skips and path.free and self._cuts_free_text(path):
            return False
        pieces = path.pieces
        return not edits or not (
            any(it.edits and self._loses_label(pieces, at) for at, it in enumerate(pieces))
            or any(it.edits and self._splits_digits(it, following) for it, following in pairwise(pieces))
        )

    def trimmed(self, path: Path) -> list[str]:
        """The letters of each skip phrase that the path leaves out at the edge of a wildcard."""
        if not (self._skips and path.free):
            return []
        return [
            "".join(self._said(piece.labels))
            for piece, before, after in _skips_of(path)
            if before in path.free or after in path.free
        ]

    def skip_phrases_in_names(self, path: Path) -> int:
        """How many words of skip phrases the path reads as part of list entries."""
        if not self._skips:
            return 0
        return len(
            {
                label
                for skip in self._skips
                for piece in path.pieces
                if piece.symbol.startswith(_LISTED) and set(skip.labels) <= set(piece.labels)
                # A slip that turns the whole phrase into a name earns nothing.
                if not piece.edits or skip.labels != piece.labels
                for label in skip.labels
            }
        )

    def _said(self, labels: Sequence[int]) -> list[str]:
        return [self._words[label - 1].word for label in labels]

    def _drops_negation(self, path: Path) -> bool:
        """Whether a wildcard that is no concept takes one."""
        kept = {label for it in path.concepts for label in path.labels[it.first : it.last]}
        pieces = (path.pieces[at] for at in path.free)
        return any(
            it.symbol in function_words(self._language).negations and kept.isdisjoint(it.labels)
            for it in pieces
        )

    def _cuts_free_text(self, path: Path) -> bool:
        """A wildcard loses a skip phrase only where that opens the input or closes the wildcard."""
        small = function_words(self._language)
        for piece, before, after in _skips_of(path):
            if before is None:
                continue
            is_meant = path.pieces[before].symbol in small.quoting or not small.openers.isdisjoint(
                self._said(piece.labels[:1])
            )
            if after in path.free or (before in path.free and is_meant):
                return True
        return False

    def _loses_label(self, pieces: list[Piece], at: int) -> bool:
        """Whether the slip takes a label, such as the `a` of `heater a`, for an article or a linking word."""
        piece, small = pieces[at], function_words(self._language)
        if piece.doubt not in (ARTICLE, LINK) or piece.value is not None:
            return False
        later = [it.symbol for it in pieces[at + 1 :] if it.symbol]
        if small.labels.isdisjoint((piece.symbol, piece.instead_of)):
            return not later and len(piece.symbol or piece.instead_of or "") == 1
        # An article comes before a noun, and a label after a name.
        if not later or later[0] in small.linking or (len(later) == 1 and later[0] in small.decisive):
            return True
        return piece.instead_of in small.labels and at > 0 and pieces[at - 1].symbol.startswith(_LISTED)

    def _splits_digits(self, piece: Piece, following: Piece) -> bool:
        """Whether a slip spells out `25`, and a class takes `twenty` or `five` alone."""
        if following.labels or following.edits or (piece.value is None and following.value is None):
            return False
        return following.symbol.startswith(_VALUES) or self._has_number([following.symbol])

    def _splits(self, path: Path, number: Piece) -> bool:
        """Whether the path takes the number apart, other than at words that its template spells out."""
        inside, pieces = set(number.labels), path.pieces
        if not inside.issubset(path.labels):
            return False
        places = [at for at, piece in enumerate(pieces) if not inside.isdisjoint(piece.labels)]
        if len(places) < 2 or number.edits > sum(pieces[at].edits for at in places) or self._is_pair(number):
            return False
        last = pieces[places[-1]]
        # `one hundred and two` is no number in `between one hundred and two hundred`.
        if last.symbol.startswith(_NUMBERS) and last.labels[-1] not in inside:
            return False
        if any(pieces[at].doubt > number.doubt for at in places):
            return True
        places = [at for at in places if pieces[at].symbol]
        # The template's own `and` does not make two numbers of `one hundred and five`.
        parts = [pieces[at].value for at in places if pieces[at].symbol.startswith(_NUMBERS)]
        if len(parts) > 1 and sum(parts) == number.value:
            return True

        def holds_a_part(at: int) -> bool:
            if at in path.free or pieces[at].symbol.startswith(_VALUES):
                return True
            words = self._said([label for label in pieces[at].labels if label in inside])
            return pieces[at].symbol != DIGITS.symbol and self._has_number(words)

        def are_one_text(left: int, right: int) -> bool:
            are_words = pieces[left].value is None and pieces[right].value is None
            return are_words and (left in path.free) == (right in path.free)

        return any(all(map(holds_a_part, pair)) and not are_one_text(*pair) for pair in pairwise(places))

    def _has_number(self, words: Sequence[str]) -> bool:
        return any(map(value_finder(self._language).is_number, words))

    def _is_pair(self, number: Piece) -> bool:
        """Whether it is a year such as `twenty twelve`, which is as likely to be two numbers."""
        return any(
            number.value == 100 * first.value + second.value
            for first in self._numbers
            if first.source == number.source
            for pauses in [[it.target for it in self._heard.leaving[first.target] if not it.symbol]]
            for second in self._numbers
            if second.target == number.target and second.source in (first.target, *pauses)
        )


def _skips_of(path: Path) -> Iterator[tuple[Piece, int | None, int | None]]:
    """Each skip phrase, with the places of the nearest pieces before and after it that mean something."""
    places = [at for at, piece in enumerate(path.pieces) if piece.symbol]
    for before, after in pairwise([None, *places, None]):
        for piece in path.pieces[0 if before is None else before + 1 : after]:
            if piece.is_skip_phrase:
                yield piece, before, after


def spells_entry(
    path: Sequence[Piece], words: list[str], entries: Mapping[str, list["Entry"]], language: str
) -> bool:
    """Whether pieces with slips or reworded contractions, which have the key of these words, mean them.

    A key has no spaces, so `we'll` has that of `well`, and `sof` with an article that of `sofa`.
    """
    small, offset, previous = function_words(language), 0, ""
    places = {start: at for at, start in enumerate(accumulate(map(len, words[:-1]), initial=0))}
    for piece in path:
        word = piece.symbol
        if not word:
            if piece.instead_of in small.labels and previous not in small.governing:
                return False
            continue
        is_supplied = piece.edits and (
            not piece.labels or piece.doubt == ARTICLE or (len(word) == 1 and piece.doubt > SAME_SOUND)
        )
        if is_supplied or (piece.instead_of is not None and not piece.edits):
            at = places.get(offset)
            if at is None or words[at] != word or (is_supplied and _is_label(words, at, entries, small)):
                return False
        offset, previous = offset + len(word), word
    return True


def _is_label(words: list[str], at: int, entries: Mapping[str, list["Entry"]], small: FunctionWords) -> bool:
    """Whether what looks like an article or a linking word tells this name from others."""
    word, following = words[at], words[at + 1 : at + 2]
    if not following:
        return True
    if word in small.labels and (len(following[0]) == 1 or (at and words[at - 1] not in small.governing)):
        return True
    others = ([*words[:at], it, *words[at + 1 :]] for it in ascii_lowercase if len(word) == 1 and it != word)
    return any(
        entry.words.split() == other for other in others for entry in entries.get(match_key(other), ())
    )
