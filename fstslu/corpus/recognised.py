"""Files of recogniser output."""

from fstslu.corpus.json_lines import read_json_lines
from fstslu.files import FilePath
from fstslu.lattice import WordLattice, read_input


def read_lattices(path: FilePath) -> list[WordLattice]:
    """The word lattices of a JSON Lines file, each line of which has an `nbest`, a `sausage` or a `text`."""
    inputs = (read_input(row, place) for place, row in read_json_lines(path))
    return [WordLattice.from_text(given) if isinstance(given, str) else given for given in inputs]
