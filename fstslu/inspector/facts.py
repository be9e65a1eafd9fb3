"""Names for features, which exist only as numbers.

The templates are run as plain Python on integers that remember what they stand for. A feature's id then
carries the facts that went into it, so a new template is named without a word being added here.
"""

import operator
from collections.abc import Callable, Iterable
from functools import cache
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from fstslu.features import conjunctions, lexicon, templates, vocabulary
from fstslu.features.class_spans import FIRST_CONCEPT_CLASS
from fstslu.grammar.builtin import VALUE_KINDS
from fstslu.systems.frontend import Frontend


class Source(NamedTuple):
    """Something that holds at a token, or with no token, of a whole segment or sentence."""

    text: str
    token: int | None = None


class Fact(int):
    """An integer, and the sources that it was computed from."""

    sources: tuple[Source, ...]

    def __new__(cls, value: int, *sources: Source) -> "Fact":
        fact = super().__new__(cls, value)
        fact.sources = sources
        return fact

    def __neg__(self) -> "Fact":
        return Fact(-int(self), *self.sources)


def _sources(values: Iterable[int]) -> Iterable[Source]:
    return dict.fromkeys(source for value in values for source in getattr(value, "sources", ()))


def _remembering(function: Callable[..., Any], reflected: bool = False) -> Callable[..., Fact]:
    def apply(*values: int) -> Fact:
        values = values[::-1] if reflected else values
        return Fact(function(*map(int, values)), *_sources(values))

    return apply


for _name in ("add", "sub", "mul", "floordiv", "mod", "lshift", "rshift", "and", "or", "xor"):
    setattr(Fact, f"__{_name}__", _remembering(getattr(operator, f"__{_name}__")))
    setattr(Fact, f"__r{_name}__", _remembering(getattr(operator, f"__{_name}__"), reflected=True))

_EDGE = "sentence edge"
_PLACES = {
    templates.ALONE: "is",
    templates.FIRST: "starts",
    templates.MIDDLE: "is inside",
    templates.LAST: "ends",
    templates.BEFORE: "precedes",
    templates.AFTER: "follows",
}
_MEMBERS = {
    lexicon.ENTRY: "a whole {} value",
    lexicon.UNIGRAM: "a word of {} values",
    lexicon.BIGRAM: "a pair in {} values",
    lexicon.TRIGRAM: "a triple in {} values",
}


def name_of(feature: int, first: int | None, last: int | None, otherwise: str) -> str:
    """A feature's name, as seen from the tokens `first` to `last`, or with None from the whole sentence."""
    names = []
    for text, token in _sources([feature]):
        if token is not None and first is not None and last is not None and not first <= token <= last:
            text += f" at {token - (first if token < first else last):+}".replace("-", "−")
        names.append(text)
    return " & ".join(dict.fromkeys(names)) or otherwise


class Tracer:
    """One sentence, whose `rows` are facts, and the templates in the form that reads them."""

    def __init__(self, frontend: Frontend, records: bytes, words: list[str]) -> None:
        self._basis, self.words = frontend, words
        self._numbers = templates.unpack(records)[0].astype(np.int64)
        _plain(templates.find_pairs)(frontend.index, self._numbers)
        self.rows = self._numbers.astype(object)
        for at, row in enumerate(self.rows):
            for field in range(templates.FIRST_CLASS + row[templates.CLASS_COUNT]):
                if text := self._describe(at, field, row[field]):
                    is_placed = at < len(words) and field != templates.PAIR
                    row[field] = Fact(row[field], Source(text, at if is_placed else None))
        self._replacements = {
            "BOUNDARY": Fact(vocabulary.BOUNDARY, Source(_EDGE)),
            "find_members": self._find_members,
            "joined": _joined,
            "min": _remembering(min),
        }
        self._functions: dict[Any, Any] = {}

    def traced(self, function: Any) -> Any:
        """A template that takes `rows`, and writes facts to arrays of objects."""
        return _rebound(function, self._replacements, self._functions)

    def _describe(self, at: int, field: int, value: int) -> str:
        if field == templates.PAIR:
            return "pair “{} {}”".format(*["‹start›", *self.words, "‹end›"][at : at + 2])
        if at == len(self.words):
            return _EDGE if field >= vocabulary.WORD else ""
        if field == vocabulary.WORD:
            return f"{'unknown ' * (value == vocabulary.UNKNOWN)}word “{self.words[at]}”"
        if field >= templates.FIRST_CLASS:
            kind, place = divmod(value, templates.PLACES)
            return f"{_PLACES[place]} {self._class_name(kind)}"
        if field == vocabulary.CAPITAL and value:
            return "capital"
        if vocabulary.FIRST_ATTRIBUTE <= field < vocabulary.KIND:
            return _attribute_name(field, self._basis.vocabulary.word_attributes[value - 1] if value else "")
        return ""

    def _class_name(self, kind: int) -> str:
        if kind >= FIRST_CONCEPT_CLASS:
            return f"a grammar's {self._basis.labels.concepts[kind - FIRST_CONCEPT_CLASS]}"
        return f"a {'possible ' * (kind % 2)}built-in {VALUE_KINDS[kind // 2]}"

    def _find_members(self, table: Any, directory: Any, _rows: Any, tags: Any, members: np.ndarray) -> int:
        # Its hashes rely on 64-bit overflow, so it runs on the plain numbers.
        found = np.zeros(members.shape, np.int64)
        with np.errstate(over="ignore"):
            count = _plain(lexicon.find_members)(_Cells(table), directory, self._numbers, tags, found)
        for member, row in zip(members, found[:count].tolist(), strict=False):
            phrase = " ".join(self.words[row[lexicon.FIRST_TOKEN] : row[lexicon.LAST_TOKEN] + 1])
            role = _MEMBERS[row[lexicon.KIND]].format(self._basis.labels.concepts[row[lexicon.CONCEPT]])
            member[:] = [Fact(cell, Source(f"“{phrase}” was {role}")) for cell in row]
        return count


class _Cells:
    """An array that gives Python's integers. NumPy's compare to booleans of which two add up to one."""

    def __init__(self, array: np.ndarray) -> None:
        self._array = array

    def __getitem__(self, place: tuple[int, ...]) -> int:
        return self._array.item(place)


def _attribute_name(field: int, attribute: str) -> str:
    if field == vocabulary.CATEGORY:
        return f"category {attribute[1:] or 'none'}"
    if not attribute:
        return "unknown spelling"
    if field == vocabulary.SHAPE:
        return {"^a": "made of letters", "^$": "a symbol"}.get(attribute, f"{attribute[1:]} digits")
    kind = "prefix" if attribute.startswith("<") else "suffix" if attribute.endswith(">") else "letters"
    return f"{kind} “{attribute.strip('<>')}”"


def _joined(buckets: Any, template: int, first: int, second: int) -> int:
    if isinstance(second, bool):
        # The bag of context words keeps a word's side, and not its place.
        side = "earlier" if second else "later"
        first = Fact(first, *(Source(f"{source.text} {side}") for source in _sources([first])))
    feature = _plain(conjunctions.joined)(buckets, template, int(first), int(second))
    return Fact(feature, *_sources([first, second]) or [Source(f"template {template}")])


@cache
def _plain(function: Any) -> Any:
    return _rebound(function, {}, {})


def _rebound(function: Any, replacements: dict[str, Any], known: dict[Any, Any]) -> Any:
    """The Python source of a compiled function, calling the sources of others, with some names replaced."""
    if function not in known:
        source = function.py_func
        names = source.__globals__ | replacements
        known[function] = FunctionType(source.__code__, names, source.__name__, source.__defaults__)
        for name in source.__code__.co_names:
            if hasattr(names.get(name), "py_func"):
                names[name] = _rebound(names[name], replacements, known)
    return known[function]
