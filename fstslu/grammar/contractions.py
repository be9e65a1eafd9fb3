"""Contractions and their long forms, as more pieces beside the input's words."""

from collections.abc import Iterator, Sequence
from functools import cache

from fstslu.grammar.builtin import function_words
from fstslu.grammar.pieces import InputLattice, Piece, joined
from fstslu.text import words_of

_Form = tuple[str, ...]


def with_contractions(heard: InputLattice, language: str) -> InputLattice:
    """A copy with every other form of its contractions and long forms, or `heard` itself if it has none."""
    table = _table(language)
    paths = [
        _reworded(parts, other)
        for pieces in heard.leaving
        for piece in pieces
        if not piece.edits and piece.labels and (piece.symbol,) in table
        for parts, other in _forms_from([piece], heard, table)
    ]
    if paths:
        heard = heard.copy()
        for path in paths:
            heard.add_path(path)
    return heard


@cache
def _table(language: str) -> dict[_Form, list[_Form]]:
    """What each form may stand for. The start of a form is a key too."""
    table: dict[_Form, list[_Form]] = {}
    for group in sorted(function_words(language).contractions):
        sides = [[tuple(words_of(form)) for form in side.split("/")] for side in group.split(">")]
        for form in sides[0]:
            for length in range(1, len(form) + 1):
                table.setdefault(form[:length], [])
            table[form] += [other for other in sides[-1] if other != form]
    return table


def _forms_from(
    parts: list[Piece], heard: InputLattice, table: dict[_Form, list[_Form]]
) -> Iterator[tuple[list[Piece], _Form]]:
    form = tuple(part.symbol for part in parts)
    yield from ((parts, other) for other in table[form])
    for following in heard.leaving[parts[-1].target]:
        if not following.edits and (*form, following.symbol) in table:
            yield from _forms_from([*parts, following], heard, table)


def _reworded(parts: Sequence[Piece], words: _Form) -> list[Piece]:
    """A piece for each word. As far as they go, each has one of the parts, so that offsets stay exact."""
    spare = max(len(parts) - len(words), 0)
    groups = [parts[: spare + 1], *([part] for part in parts[spare + 1 :])]
    pieces = []
    for group, word in zip(groups, words, strict=False):
        said = "".join(part.symbol for part in group)
        pieces.append(
            joined(group, word)._replace(instead_of=None if group[0].symbol == word == said else said)
        )
    end = parts[-1].target
    return pieces + [Piece(end, end, word, (), instead_of="") for word in words[len(groups) :]]
