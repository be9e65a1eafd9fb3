"""Files of recogniser output."""

from collections.abc import Iterator

from fstslu.corpus.json_lines import read_json_lines
from fstslu.corpus.rows import read_extras
from fstslu.files import FilePath
from fstslu.lattice import WordLattice, read_input


def stream_lattices(path: FilePath) -> Iterator[tuple[str, WordLattice]]:
    """Stream (`file:line`, lattice with its id) for each utterance of a file in any ASR format."""
    for place, row in read_json_lines(path):
        yield place, WordLattice.of(read_input(row, place)).named(read_extras(row, place)["id"])


def read_lattices(path: FilePath) -> list[WordLattice]:
    """The word lattices of a file in any ASR format, each with its id."""
    return [lattice for _, lattice in stream_lattices(path)]
