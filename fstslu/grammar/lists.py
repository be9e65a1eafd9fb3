"""Lists: entries found in the input by their match keys, in a time that hardly depends on their number."""

import json
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from fstslu._io.storage import State, typed
from fstslu.errors import FstsluError
from fstslu.grammar.constraints import spells_entry
from fstslu.grammar.pieces import InputLattice, Piece, joined
from fstslu.grammar.sounds import NearWords, SortedKeys
from fstslu.grammar.syntax import Class
from fstslu.text import match_key, words_of

SKIPPED = ""
"""The name of the list of phrases that mean nothing."""
_MAX_STEPS = 20_000


class Entry(NamedTuple):
    """`words` are its tokens, with spaces between."""

    name: str
    words: str
    value: Any
    context: dict[str, Any] | None = None


class Lexicon:
    """The entries of some lists, by key."""

    def __init__(self, names: Iterable[str], entries: Iterable[Entry]) -> None:
        self.names = frozenset(names)
        self.entries: dict[str, list[Entry]] = {}
        for entry in entries:
            self.entries.setdefault(match_key(entry.words.split()), []).append(entry)
        self.entries.pop("", None)
        self.index = SortedKeys(self.entries)
        self._near_words: NearWords | None = None

    def near_words(self, language: str) -> NearWords:
        """The words of the entries, indexed when a slip is first looked for."""
        if self._near_words is None:
            words = " ".join(entry.words for found in self.entries.values() for entry in found).split()
            self._near_words = NearWords(words, language)
        return self._near_words


class Lists:
    """Lexicons in layers, each with the names that it still answers for. Replacing a list adds a layer."""

    def __init__(self, layers: list[tuple[Lexicon, frozenset[str]]]) -> None:
        self.layers = layers
        self._live = [
            (it.index.keys, it.index.letters_after, it.entries, names) for it, names in layers if it.entries
        ]

    @classmethod
    def of(cls, names: Iterable[str], entries: Iterable[Entry]) -> "Lists":
        """Lists in one layer. A name without entries is an empty list."""
        lexicon = Lexicon(names, entries)
        return cls([(lexicon, lexicon.names)])

    @property
    def names(self) -> frozenset[str]:
        """The names of the lists."""
        return frozenset().union(*(names for _, names in self.layers))

    def replaced(self, lists: Mapping[str, Iterable[Any]]) -> "Lists":
        """These lists in place of those with the same names. Each entry is a text or a mapping with one."""
        entries = [entry for name, given in lists.items() for entry in _entries(name, given)]
        kept = [(lexicon, names.difference(lists)) for lexicon, names in self.layers]
        return Lists([layer for layer in kept if layer[1]] + Lists.of(lists, entries).layers)

    def __iter__(self) -> Iterator[Entry]:
        for lexicon, names in self.layers:
            yield from (entry for found in lexicon.entries.values() for entry in found if entry.name in names)

    def pieces(self, heard: InputLattice, language: str, edits: int = 0) -> list[Piece]:
        """A class piece for each entry over each path that spells it with at most this many edits."""
        found, leaving = [], heard.leaving
        unedited = [[it for it in pieces if not it.edits] for pieces in leaving] if edits else leaving
        for keys, letters_after, entries, names in self._live:
            waiting: list[tuple[str, tuple[Piece, ...], int]] = []
            initials = letters_after("")
            for pieces in leaving:
                for piece in pieces:
                    if (
                        (key := piece.symbol)
                        and key[0] in initials
                        and keys[bisect_left(keys, key)].startswith(key)
                    ):
                        waiting.append((key, (piece,), piece.edits))
            for _ in range(_MAX_STEPS + len(waiting)):
                if not waiting:
                    break
                key, path, used = waiting.pop()
                for name, words, value, context in entries.get(key, ()) if path[-1].symbol else ():
                    if name in names:
                        whole = joined(path, _symbol(name), value, context)
                        if not used and all(it.instead_of is None for it in path):
                            found.append(whole)
                        elif spells_entry(path, words.split(), entries, language):
                            found.append(whole._replace(instead_of=""))
                letters = letters_after(key)
                for piece in (leaving if used < edits else unedited)[path[-1].target] if letters else ():
                    # The first letter rules out most pieces. A key has a space only between two numbers.
                    if (piece.symbol[:1] in letters or " " in letters) and used + piece.edits <= edits:
                        longer = match_key((key, piece.symbol))
                        if keys[bisect_left(keys, longer)].startswith(longer):
                            waiting.append((longer, (*path, piece), used + piece.edits))
        return found

    def state(self) -> State:
        """What a model file holds."""
        return {"names": sorted(self.names), "entries": list(self)}

    @classmethod
    def from_state(cls, state: State) -> "Lists":
        """The lists that gave `state`."""
        entries = typed(state["entries"], list[tuple[str, str, Any, dict | None]])
        return cls.of(typed(state["names"], list[str]), map(Entry._make, entries))


@lru_cache(maxsize=1 << 10)
def _symbol(name: str) -> str:
    return name and Class("list", name).symbol


def entry_of(name: str, text: str, value: Any, context: dict[str, Any] | None = None) -> Entry:
    """An entry from its text as written."""
    return Entry(name, " ".join(words_of(text)), value, context)


def _entries(name: str, given: Iterable[Any]) -> Iterator[Entry]:
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
        raise FstsluError(f"the list {name!r} must be a list of entries, not a {type(given).__name__}")
    for item in given:
        if isinstance(item, str):
            yield entry_of(name, item, item)
            continue
        if not isinstance(item, Mapping) or not isinstance(text := item.get("text"), str):
            raise FstsluError(
                f'an entry of the list {name!r} must be a string or have a "text", not {item!r:.60}'
            )
        value, context = item.get("value"), item.get("context")
        if not item.keys() <= {"text", "value", "context"} or not isinstance(context, Mapping | None):
            raise FstsluError(
                f'the entry {text!r} may have only "text", "value" and a mapping as its "context"'
            )
        if not isinstance(value, str | None) or not all(type(it) is str for it in (context or {}).values()):
            try:
                value, context = json.loads(json.dumps([value, context and dict(context)], allow_nan=False))
            except (TypeError, ValueError) as error:
                raise FstsluError(f"the entry {text!r} must be JSON data: {error}") from None
        yield entry_of(name, text, text if value is None else value, dict(context) if context else None)
