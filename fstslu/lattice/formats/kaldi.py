"""Kaldi's text archives of lattices, compact or plain: a key, arcs and final states, then a blank line."""

import math
import re
from collections.abc import Iterable, Iterator

import numpy as np

from fstslu._io.files import FilePath
from fstslu.errors import InputError
from fstslu.lattice.formats import Options, key_of
from fstslu.lattice.formats.draft import Draft, Link
from fstslu.lattice.formats.records import Record, index, number, read_records, shown
from fstslu.lattice.formats.symbols import Symbols
from fstslu.lattice.links import Links
from fstslu.lattice.words import WordLattice

_BOUNDARY = re.compile(r"\n[ \t]*\n(?=[ \t]*\S)")
_ACOUSTIC_SCALE = 0.1


def read(path: FilePath, options: Options) -> Iterator[tuple[str, WordLattice]]:
    """The lattices of an archive. Words are numbers into a table, or already spelt out."""
    symbols = Symbols(path, options)
    for record in read_records(path, _BOUNDARY):
        (place, key), *rows = record.rows()
        if not rows and record.text.lstrip().count("\n") < 2:
            raise InputError(place, "the file is truncated: a key has no lattice after it")
        if len(key) >= 3 and all(field.isdecimal() for field in key[:2]):
            raise InputError(place, "expected the key of a lattice, not an arc; a blank line ends a lattice")
        yield place, _draft(record, rows, symbols, options).lattice(" ".join(key))


def _draft(record: Record, rows: list[tuple[str, list[str]]], symbols: Symbols, options: Options) -> Draft:
    scale = options.scale(_ACOUSTIC_SCALE)
    arcs, frames, finals = [], [], {} if rows else {0: 0.0}
    for place, fields in rows:
        source = index(fields[0], "state", place)
        weight = fields.pop() if len(fields) in (2, 5) or (len(fields) == 4 and "," in fields[3]) else "0,0"
        cost, length = _weight(weight, scale, place)
        if len(fields) == 1:
            finals[source] = cost
        elif len(fields) <= 4:
            arcs.append(Link(place, source, index(fields[1], "state", place), fields[-1], cost))
            frames.append(length)
        else:
            raise InputError(place, f"the line has {len(fields)} fields; expected: from to word weight")
    if all(link.word.isdecimal() for link in arcs):
        arcs = [it._replace(word=symbols.word(index(it.word, "word", it.place), it.place)) for it in arcs]
    draft = Draft.of(record.place(), arcs, int(rows[0][1][0]) if rows else 0, finals)
    if any(frames):
        draft.times = _frames_at(arcs, frames, draft.start) * options.frame_shift
    return draft


def _weight(written: str, scale: float, place: str) -> tuple[float, int]:
    """The cost and the number of frames."""
    parts = written.split(",")
    if len(parts) not in (2, 3):
        cause = f"expected a weight such as 1.5,20.25, not {shown(written)}; the line may be truncated"
        raise InputError(place, cause)
    graph, acoustic = number(parts[0], "graph cost", place), number(parts[1], "acoustic cost", place)
    frames = parts[2].count("_") + 1 if len(parts) == 3 and parts[2] else 0
    return graph + (scale * acoustic if scale else 0.0), frames


def _frames_at(arcs: list[Link], frames: list[int], start: int) -> np.ndarray:
    """Each link's first frame, and the one after its last. All paths to a state take equally long."""
    leaving: dict[int, list[tuple[int, int]]] = {}
    for link, length in zip(arcs, frames, strict=True):
        leaving.setdefault(link.source, []).append((link.target, length))
    reached, queue = {start: 0}, [start]
    for state in queue:
        for target, length in leaving.get(state, ()):
            if target not in reached:
                reached[target] = reached[state] + length
                queue.append(target)
    firsts = np.array([reached.get(link.source, math.nan) for link in arcs])
    return np.column_stack([firsts, firsts + frames])


def write(lattices: Iterable[WordLattice], table: dict[str, int]) -> Iterator[str]:
    """Compact lattices whose whole costs are graph costs. New words are numbered into `table`, from 1."""
    for lattice in lattices:
        arcs = Links.of(lattice)
        graph = arcs.graph
        labels = [0, *(table.setdefault(word, len(table) + 1) for word in arcs.words[1:])]
        yield f"{key_of(lattice.id)}\n"
        for (source, target, label, _), cost in zip(graph.arcs.tolist(), graph.costs.tolist(), strict=True):
            yield f"{source} {target} {labels[label]} {cost:.9g},0,\n"
        for state in np.flatnonzero(graph.finals < math.inf).tolist():
            yield f"{state} {graph.finals[state]:.9g},0,\n"
        yield "\n"
