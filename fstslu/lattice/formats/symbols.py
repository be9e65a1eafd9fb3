"""Symbol tables in text, such as Kaldi's `words.txt`: a word and its number on each line."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from fstslu._io.files import FilePath, name_of, read_lines
from fstslu.errors import InputError
from fstslu.lattice.formats import Options
from fstslu.lattice.formats.records import index
from fstslu.lattice.links import NO_WORD

_GIVE_ONE = "name the recogniser's table with --words"


def own_table(path: FilePath) -> Path:
    """Where a lattice file's own table is. It is not `words.txt`, which other lattices may depend on."""
    return Path(f"{path}.syms")


def table_lines(words: Iterable[str]) -> Iterator[str]:
    """A table that numbers the words from 1."""
    return (f"{word} {label}\n" for label, word in enumerate([NO_WORD, *words]))


class Symbols:
    """The words of a lattice file's numbers. The table is looked for once one is needed."""

    def __init__(self, path: FilePath, options: Options) -> None:
        self._lattices, self._given = path, options.words

    def has(self, label: int) -> bool:
        """Whether the number is that of a word, or of epsilon."""
        return not label or (self._path is not None and label in self._words)

    def word(self, label: int, place: str) -> str:
        """The word with this number. `place` is where it is used."""
        if not label:
            return ""
        if self._path is None:
            cause = "words are numbers here, and there is no words.txt beside the file"
            raise InputError(place, f"{cause}; {_GIVE_ONE}")
        if label not in self._words:
            raise InputError(place, f"word {label} is not in {name_of(self._path)}; {_GIVE_ONE}")
        return self._words[label]

    @cached_property
    def _path(self) -> FilePath | None:
        if self._given is not None or self._lattices == "-":
            return self._given
        path = Path(self._lattices)
        units = [f"{unit}s.txt" for unit in ("char", "phone") if unit in path.name.split(".")]
        candidates = [own_table(path), *(path.with_name(name) for name in [*units, "words.txt"])]
        return next((candidate for candidate in candidates if candidate.is_file()), None)

    @cached_property
    def _words(self) -> dict[int, str]:
        words = {}
        for place, line in read_lines(self._path or ""):
            if len(fields := line.split()) == 2:
                is_disambiguation = fields[0][0] == "#" and fields[0][1:].isdecimal()
                words[index(fields[1], "word's number", place)] = "" if is_disambiguation else fields[0]
            elif fields:
                raise InputError(place, "a symbol table needs a word and its number on each line")
        return words
