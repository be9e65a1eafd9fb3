"""SRILM's word meshes: confusion networks, with an `align` line for each position."""

import math
import re
from collections.abc import Iterable, Iterator

from fstslu._io.files import FilePath
from fstslu.errors import InputError
from fstslu.lattice.formats import Options, key_of, stem_of
from fstslu.lattice.formats.draft import Draft, Link
from fstslu.lattice.formats.records import Record, amount, index, read_records, shown
from fstslu.lattice.links import Links
from fstslu.lattice.sausage import sausage
from fstslu.lattice.words import WordLattice

_BOUNDARY = re.compile(r"\n(?=\ufeff?name[ \t])")
_DELETE = "*DELETE*"
_UNUSED = ("posterior", "reference", "hyps", "time")


def read(path: FilePath, options: Options) -> Iterator[tuple[str, WordLattice]]:
    """The meshes of a file, each of which starts at its `name`."""
    for record in read_records(path, _BOUNDARY):
        yield record.place(), _mesh(record, stem_of(path))


def _mesh(record: Record, identifier: str | None) -> WordLattice:
    positions: dict[int, list[Link]] = {}
    times: dict[tuple[int, str], tuple[float, float]] = {}
    promised, place = None, record.place()
    for place, (kind, *fields) in record.rows():
        if kind == "name":
            identifier = " ".join(fields) or identifier
        elif kind == "numaligns":
            promised = index(" ".join(fields), "number of positions", place)
        elif kind == "align" and fields:
            if (at := index(fields[0], "position", place)) in positions:
                raise InputError(place, f"position {at} is defined twice")
            positions[at] = _choices(at, fields[1:], place)
        elif kind == "info" and len(fields) >= 4:
            start, duration = amount(fields[2], "start", place), amount(fields[3], "duration", place)
            times[index(fields[0], "position", place), fields[1]] = start, start + duration
        elif kind not in _UNUSED:
            raise InputError(place, f"expected a line such as 'align 0 two 0.7 to 0.3', not {shown(kind)}")
    if promised is None:
        raise InputError(record.place(), "there is no numaligns line; the file is truncated, or is no mesh")
    if len(positions) != promised:
        cause = f"numaligns promises {promised:,} positions, but there are {len(positions):,}"
        raise InputError(place, f"the mesh is truncated: {cause}" if len(positions) < promised else cause)
    arcs: list[Link] = []
    for at in range(promised):
        if at not in positions:
            raise InputError(record.place(), f"position {at} is missing")
        arcs += (Link(*link[:5], *times.get((at, link.word), ())) for link in positions[at])
    return Draft.of(record.place(), arcs, 0, {promised: 0.0}).lattice(identifier)


def _choices(at: int, fields: list[str], place: str) -> list[Link]:
    if len(fields) % 2:
        raise InputError(place, f"{shown(fields[-1])} has no posterior; the line may be truncated")
    masses = [amount(written, "posterior", place) for written in fields[1::2]]
    if not (total := sum(masses)):
        raise InputError(place, "no word here has a posterior above 0, so no path leads to the end")
    choices = zip(fields[::2], masses, strict=True)
    return [Link(place, at, at + 1, word, math.log(total) - math.log(mass)) for word, mass in choices if mass]


def write(lattices: Iterable[WordLattice]) -> Iterator[str]:
    """The sausage of each lattice."""
    for lattice in lattices:
        arcs = Links.of(lattice)
        positions = sausage(arcs.graph, arcs.labels)
        yield f"name {key_of(lattice.id)}\nnumaligns {len(positions)}\nposterior 1\n"
        for at, (choices, _) in enumerate(positions):
            pairs = (f"{arcs.words[label] or _DELETE} {mass:.6g}" for label, mass in choices.items())
            yield f"align {at} {' '.join(pairs)}\n"
