"""OpenFst's text format, as `fstprint` writes it: a line for each arc and each final state."""

import math
import re
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from fstslu._io.files import FilePath
from fstslu.errors import FstsluWarning, InputError
from fstslu.lattice import openfst
from fstslu.lattice.formats import Options, stem_of
from fstslu.lattice.formats.draft import Draft, Link
from fstslu.lattice.formats.records import index, is_number, number, read_records
from fstslu.lattice.formats.symbols import Symbols
from fstslu.lattice.links import NO_WORD
from fstslu.lattice.words import WordLattice

if TYPE_CHECKING:
    import pynini


def read(path: FilePath, options: Options) -> Iterator[tuple[str, WordLattice]]:
    """The one lattice of a file. A transducer's words are its outputs."""
    symbols = Symbols(path, options)
    for record in read_records(path):
        rows = list(record.rows())
        word_at = 2 if _is_acceptor([fields for _, fields in rows], symbols, record.place()) else 3
        arcs, finals = [], {}
        for place, fields in rows:
            source = index(fields[0], "state", place)
            if len(fields) <= 2:
                finals[source] = number(fields[1], "weight", place) if fields[1:] else 0.0
            elif word_at < len(fields) <= word_at + 2:
                cost = number(fields[-1], "weight", place) if len(fields) > word_at + 1 else 0.0
                arcs.append(Link(place, source, index(fields[1], "state", place), fields[word_at], cost))
            else:
                cause = f"the line has {len(fields)} fields; expected: from to input output [weight]"
                raise InputError(place, f"{cause}; it may be truncated" if len(fields) < 4 else cause)
        if all(link.word.isdecimal() for link in arcs):
            word = symbols.word
            arcs = [it._replace(word=word(index(it.word, "word", it.place), it.place)) for it in arcs]
        draft = Draft.of(record.place(), arcs, int(rows[0][1][0]), finals)
        yield record.place(), draft.lattice(stem_of(path))


def _is_acceptor(rows: list[list[str]], symbols: Symbols, place: str) -> bool:
    """Four fields are an acceptor's arc with a weight, or a transducer's without one."""
    lengths = {len(fields) for fields in rows}
    if lengths & {3, 5}:
        return 5 not in lengths
    arcs = [fields for fields in rows if len(fields) == 4]
    if all(it[2] == it[3] for it in arcs):
        return False
    if not all((it[2] + it[3]).isdecimal() for it in arcs):
        return all(is_number(fields[3]) for fields in arcs)
    if not all(symbols.has(index(it[2], "word", place)) for it in arcs):
        return False
    # `fstprint` leaves out a weight of 0, and epsilons on one side are usual only in a transducer.
    inputs, fourths = ({float(it[at]) for it in arcs} for at in (2, 3))
    are_words = all(symbols.has(index(it[3], "word", place)) for it in arcs) and any(fourths)
    is_acceptor = not (are_words and 0 in inputs | fourths)
    cause = (
        "the fourth field is read as a weight; if it is an output label, add a weight to one arc"
        if is_acceptor
        else "the fourth field is read as an output label; if it is a weight, give one a point, as in 2.0"
    )
    warnings.warn(f"{place}: {cause}", FstsluWarning, stacklevel=2)
    return is_acceptor


def symbols_of(table: "pynini.SymbolTable") -> list[str]:
    """A table's symbols after epsilon, each as one field."""
    return [re.sub(r"\s", lambda it: f"\\u{ord(it[0]):04x}", symbol) for label, symbol in table if label]


def write(fst: "pynini.Fst", table: dict[str, int]) -> Iterator[str]:
    """An FST with symbol tables, as a transducer with its symbols spelt out. They are added to `table`."""
    arcs, costs, finals, start = openfst.from_fst(fst)
    inputs, outputs = ([NO_WORD, *symbols_of(it)] for it in (fst.input_symbols(), fst.output_symbols()))
    lines = [(it[0], it[1], inputs[it[2]], outputs[it[3]]) for it in arcs.tolist()]
    if lines and all(line[3].isdecimal() for line in lines):
        # Or the words would be taken for numbers into a table.
        yield f"{len(finals)}\t{start}\t{NO_WORD}\t{NO_WORD}\t0\n"
    for (source, target, said, meant), cost in zip(lines, costs.tolist(), strict=True):
        for symbol in (said, meant):
            if symbol != NO_WORD:
                table.setdefault(symbol, len(table) + 1)
        yield f"{source}\t{target}\t{said}\t{meant}\t{cost:.9g}\n"
    for state in np.flatnonzero(finals < math.inf).tolist():
        yield f"{state}\t{finals[state]:.9g}\n"
