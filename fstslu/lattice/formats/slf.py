"""HTK's Standard Lattice Format (SLF), with the dialects of PocketSphinx and Sphinx-4.

Its `key=value` lines are read as a header and two tables of columns, and those make the lattice.
"""

import math
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fstslu._io.files import FilePath
from fstslu.errors import FstsluWarning, InputError
from fstslu.lattice.formats import Options, stem_of
from fstslu.lattice.formats.draft import Draft, Link, spoken
from fstslu.lattice.formats.records import (
    Column,
    Record,
    amounts,
    index,
    indices,
    number,
    numbers,
    read_records,
    shown,
)
from fstslu.lattice.graph import SOURCE, TARGET
from fstslu.lattice.links import Links
from fstslu.lattice.words import WordLattice

_FIELD = re.compile(r"""([^\s=]+)=("(?:\\.|[^"\\])*"(?!\S)|'(?:\\.|[^'\\=])*'(?!\S)|(?:\\.|\S)*)|(\S+)""")
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)", re.DOTALL)
_NEEDS_ESCAPE = re.compile(r"""^['"]|[\\\s=\x00-\x1f\ufeff]""")
_EXACT_DIGITS = 15
_HEADER_KEYS = {"NODES": "N", "LINKS": "L", "U": "UTTERANCE", "S": "SUBLAT"}
_NODE_KEYS = {"I": "I", "time": "t", "WORD": "W", "L": "L"}
EXTRA_SCORES = {"ds": "duscale", **{f"x{number}": f"x{number}scale" for number in range(1, 10)}}
"""The keys of a link's further scores, each with that of its scale in the header."""
_LINK_KEYS = {
    "START": "S",
    "END": "E",
    "WORD": "W",
    "acoustic": "a",
    "language": "l",
    "ngram": "n",
    "posterior": "p",
    **{key: key for key in ("r", *EXTRA_SCORES)},
}

_BOUNDARY = re.compile(r"\n(?:\.[ \t]*\n|(?=\ufeff?VERSION=))")
_HAS_SIZES = re.compile(r"(?<!\S)(N|NODES|I|J)=")
_AUDIO_FILE = re.compile(r"(?:.*/)?([^/]+)\.(?:plp|mfc|mfcc|fbk|fea|wav)")
_NULL = "!NULL"
_SPHINX_BASE = 1.0001
# PocketSphinx searches with the first acoustic scale, but takes posteriors with the second.
_POCKETSPHINX_SCALE, _POCKETSPHINX_POSTERIOR_SCALE = 1 / 9.5, 1 / 20
# PocketSphinx rounds small posteriors to 0; their links stay, as very unlikely ones.
_LEAST_POSTERIOR = 1e-20


class Table(NamedTuple):
    """The nodes or the links of a lattice: their lines in the record, and a column for each short key.

    A line that lacks a key has "" in its column.
    """

    record: Record
    offsets: Sequence[int]
    columns: Mapping[str, Column]

    def place_of(self, row: int) -> str:
        """A row's file and line."""
        return self.record.place(self.offsets[row])

    def column(self, key: str, default: str = "") -> Column:
        """Each row's value for a key."""
        values = self.columns.get(key, [""] * len(self.offsets))
        return values if self.first_without(key) is None else [value or default for value in values]

    def first_without(self, key: str) -> int | None:
        """The first row that lacks a key, if any does."""
        values = self.columns.get(key, [""] if self.offsets else [])
        return None if isinstance(values, np.ndarray) or "" not in values else values.index("")


class Fields(NamedTuple):
    """`header` has each key's value and place."""

    header: dict[str, tuple[str, str]]
    nodes: Table
    links: Table


def _read_fields(record: Record) -> Fields:
    """A lattice's fields, with their values as written."""
    return _read_in_bulk(record) or _read_by_line(record)


def _unescaped(value: str) -> str:
    """A value without its quotes and escapes. HTK writes bytes beyond ASCII in octal."""
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        value = value[1:-1]
    if "\\" not in value:
        return value
    data = _ESCAPE.sub(lambda it: bytes([int(it[1], 8)]) if len(it[1]) == 3 else it[1], value.encode())
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("latin-1")


def escaped(text: str) -> str:
    """A text as a value."""
    return _NEEDS_ESCAPE.sub(lambda it: "".join(f"\\{byte:03o}" for byte in it[0].encode()), text)


def _read_by_line(record: Record) -> Fields:
    header: dict[str, tuple[str, str]] = {}
    rows: dict[str, dict[int, dict[str, str]]] = {"I": {}, "J": {}}
    for offset, line in enumerate(record.text.split("\n")):
        if line.strip() in ("", ".") or line.lstrip().startswith("#"):
            continue
        fields = {}
        for key, value, stray in _FIELD.findall(line):
            if stray.startswith("#"):
                break
            if stray or not (value or (key[0].islower() and len(key) > 1)):
                hint = "; the file may be truncated" if offset == record.text.count("\n") else ""
                raise InputError(record.place(offset), f"expected key=value, not {shown(stray or key)}{hint}")
            fields[key] = value
        if "J" in fields or "I" in fields:
            rows["J" if "J" in fields else "I"][offset] = fields
        else:
            header |= {_HEADER_KEYS.get(key, key): (it, record.place(offset)) for key, it in fields.items()}
    return Fields(header, _table(record, rows["I"], _NODE_KEYS), _table(record, rows["J"], _LINK_KEYS))


def _table(record: Record, rows: dict[int, dict[str, str]], keys: dict[str, str]) -> Table:
    columns = {
        short: [row.get(short) or row.get(long, "") for row in rows.values()] for long, short in keys.items()
    }
    return Table(record, list(rows), {key: column for key, column in columns.items() if any(column)})


def _read_in_bulk(record: Record) -> Fields | None:
    """The usual layout, read a column at a time: all nodes, then all links, each kind with the same keys."""
    text = record.text
    node_start, node_end = _lines_of(text, "\nI=")
    link_start, link_end = _lines_of(text, "\nJ=")
    if not 0 <= node_start < node_end <= link_start < link_end:
        return None
    first_node = text.count("\n", 0, node_start) + 1
    nodes = _bulk_table(record, text[node_start:node_end], first_node, _NODE_KEYS)
    if nodes is None:
        return None
    first_link = first_node + len(nodes.offsets) + text.count("\n", node_end, link_start)
    links = _bulk_table(record, text[link_start:link_end], first_link, _LINK_KEYS)
    between_and_after = (text[node_end:link_start] + text[link_end:]).split("\n")
    if links is None or any(line.strip()[:1] not in ("", "#", ".") for line in between_and_after):
        return None
    top = _read_by_line(record._replace(text=text[: node_start + 1]))
    return None if top.nodes.offsets or top.links.offsets else Fields(top.header, nodes, links)


def _lines_of(text: str, opening: str) -> tuple[int, int]:
    return text.find(opening), text.find("\n", text.rfind(opening) + 1)


def _bulk_table(record: Record, block: str, first: int, keys: dict[str, str]) -> Table | None:
    """`block` has a line feed before each of its lines."""
    if "#" in block or '"' in block or ("\\" in block and re.search(r"\\\s", block)):
        return None
    data = np.frombuffer(f"{block}\n".encode(), np.uint8)
    lines = np.flatnonzero(data == ord("\n"))[:-1]
    is_space = data <= ord(" ")
    starts = np.flatnonzero(is_space[:-1] > is_space[1:]) + 1
    ends = np.flatnonzero(is_space[:-1] < is_space[1:]) + 1
    if (
        (ends - starts < 3).any()
        or (data[starts + 1] != ord("=")).any()
        or (data[starts + 2] == ord("'")).any()
    ):
        return None
    if (data[lines + 1] != data[1]).any():
        return None
    columns: dict[str, Column] = {}
    letters = data[starts]
    for key in (it for it in keys.values() if len(it) == 1):
        fields = np.flatnonzero(letters == ord(key))
        if not len(fields):
            continue
        firsts, lasts = starts[fields] + 2, ends[fields]
        if len(fields) != len(lines) or (firsts < lines).any() or (firsts[:-1] > lines[1:]).any():
            return None
        values = None if key == "W" else _decimals(data, firsts, lasts)
        # The key comes first in the pattern, so that the search can skip to it.
        columns[key] = re.findall(rf"(?a){key}=(?<=\s{key}=)(\S+)", block) if values is None else values
        if len(columns[key]) != len(lines):
            return None
    return Table(record, range(first, first + len(lines)), columns)


def _decimals(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray | None:
    """The numbers between these bytes, if all are as plain as -12.5. This is much faster than `float`."""
    is_negative = data[starts] == ord("-")
    lengths = ends - starts - is_negative
    if not 0 < lengths.min() <= lengths.max() <= _EXACT_DIGITS:
        return None
    # Numbers are aligned on the right, and padded with zeros.
    places = np.arange(lengths.max(), 0, -1)[:, None]
    cells = np.where(places > lengths, np.uint8(ord("0")), data.take(ends - places, mode="clip"))
    is_point = cells == ord(".")
    digits, points = cells - np.uint8(ord("0")), is_point.sum(0)
    if ((digits > 9) > is_point).any() or (points > (lengths > 1)).any():
        return None
    values, scales = np.zeros(len(starts)), np.ones(len(starts))
    for place, digit, point in zip(places[:, 0].tolist(), digits, is_point, strict=True):
        if point.any():
            values, scales[point] = np.where(point, values, values * 10 + digit), 10.0 ** (place - 1)
        else:
            values = values * 10 + digit
    return np.where(is_negative, -values, values) / scales


def read(path: FilePath, options: Options) -> Iterator[tuple[str, WordLattice]]:
    """The lattices of a file. A `VERSION=` line, or one with only a dot, starts the next."""
    opening: Record | None = None
    has_lattices = False
    for record in read_records(path, _BOUNDARY):
        if opening is not None:
            record = opening._replace(text=opening.text + record.text)
        # Comments and header fields may come before VERSION=.
        if opening is None and not _HAS_SIZES.search(record.text):
            opening = record
            continue
        opening, has_lattices = None, True
        yield record.place(), _lattice(record, stem_of(path), options)
    if opening is not None and (not has_lattices or _read_fields(opening).header):
        _lattice(opening, None, options)


def _lattice(record: Record, identifier: str | None, options: Options) -> WordLattice:
    header, nodes, links = fields = _read_fields(record)
    _check_sizes(record, fields)
    if "UTTERANCE" in header:
        name = _unescaped(header["UTTERANCE"][0])
        identifier = audio[1] if (audio := _AUDIO_FILE.fullmatch(name)) else name
    names = indices(nodes.column("I"), "node's number", nodes.place_of)
    order = names.argsort(kind="stable")
    for row in order[1:][np.diff(names[order]) == 0][:1].tolist():
        raise InputError(nodes.place_of(row), f"node {names[row]} is defined twice")
    sources, targets = (_rows_of(links, key, names, order) for key in "SE")
    starts, ends = _ends(fields, "start", names, targets), _ends(fields, "end", names, sources)
    if len(starts) > 1:
        cause = (
            f"no link enters nodes {names[starts[0]]} and {names[starts[1]]}; say which starts with start="
        )
        raise InputError(nodes.place_of(starts[1]), cause)
    if len(ends) > 1:
        # Where a link is missing, its dead end must not pass for the end.
        ends = _latest(nodes, ends)

    on_nodes = "W" not in links.columns
    is_pocketsphinx = "PocketSphinx" in record.text[:100] or (
        on_nodes and {"p", "l", "n"} & set(links.columns) == {"p"} and "!SENT_END" in nodes.column("W")
    )
    # The Sphinxes give the time at which a node's word starts, and HTK that at which it ends.
    is_early = on_nodes and (is_pocketsphinx or _setting(fields, "base", math.e) == _SPHINX_BASE)
    node_words = np.array(_words(nodes), object)
    words = node_words[sources if is_early else targets]
    if not on_nodes:
        own = np.array(_words(links), object)
        words = np.where(own == "", words, own)
    costs = _costs(fields, sources, words, options, is_pocketsphinx)
    times = np.full(len(names), math.nan)
    if nodes.first_without("t") is None:
        times = amounts(nodes.column("t"), "time", nodes.place_of) * _time_scale(fields)

    start, finals = int(names[starts[0]]), dict.fromkeys(names[ends].tolist(), 0.0)
    spans = times[np.column_stack([sources, targets])]
    draft = Draft(
        record.place(),
        links.place_of,
        names[sources],
        names[targets],
        words.tolist(),
        costs,
        start,
        finals,
        spans,
    )
    # No link has taken the word of the last node, or of the first, so it gets a link of its own.
    extra = []
    for spare, row in enumerate(ends if is_early else starts, int(names.max()) + 1):
        if spoken(node_words[row]):
            node = int(names[row])
            if is_early:
                finals[spare] = finals.pop(node)
            else:
                draft.start = spare
            source, target = (node, spare) if is_early else (spare, node)
            extra.append(Link(record.place(), source, target, node_words[row], 0.0, times[row], times[row]))
    return draft.joined(extra).lattice(identifier)


def _check_sizes(record: Record, fields: Fields) -> None:
    if "SUBLAT" in fields.header or "L" in fields.nodes.columns:
        raise InputError(record.place(), "sub-lattices cannot be read; expand them with HTK's HLRescore")
    last_line = record.place(record.text.rstrip().count("\n"))
    for key, kind, table in ("N", "nodes", fields.nodes), ("L", "links", fields.links):
        if key not in fields.header:
            cause = f"the header has no {key}= to count the {kind}; the file is truncated, or is not HTK SLF"
            raise InputError(record.place(), cause)
        written, place = fields.header[key]
        promised, found = index(written, f"number of {kind}", place), len(table.offsets)
        if found != promised:
            cause = f"the header promises {promised:,} {kind}, but there are {found:,}"
            if found < promised and (kind == "links" or not fields.links.offsets):
                raise InputError(last_line, f"the lattice is truncated: {cause}")
            raise InputError(place, f"a node is missing: {cause}" if found < promised else cause)
    if not fields.nodes.offsets:
        raise InputError(record.place(), "the lattice has no nodes, so no path leads to the end")


def _rows_of(links: Table, key: str, names: np.ndarray, order: np.ndarray) -> np.ndarray:
    """For each link, the row of the node that its `key` names."""
    if (row := links.first_without(key)) is not None:
        raise InputError(links.place_of(row), f"the link has no {key}=; it may be truncated")
    wanted = indices(links.column(key), "node", links.place_of)
    rows = order.take(names[order].searchsorted(wanted), mode="clip")
    for row in np.flatnonzero(names[rows] != wanted)[:1].tolist():
        raise InputError(links.place_of(row), f"node {wanted[row]} is missing: no I= line defines it")
    return rows


def _ends(fields: Fields, key: str, names: np.ndarray, passed: np.ndarray) -> list[int]:
    """The row of the header's `start` or `end` node, or else the rows that are not among `passed`."""
    if key in fields.header:
        written, place = fields.header[key]
        if not (rows := np.flatnonzero(names == index(written, f"{key} node", place)).tolist()):
            raise InputError(place, f"the {key} node {written} is missing: no I= line defines it")
        return rows
    free = np.flatnonzero(np.bincount(passed, minlength=len(names)) == 0).tolist()
    # With none, there is a cycle, which the search from the usual node will find.
    return free or [int(names.argmin() if key == "start" else names.argmax())]


def _latest(nodes: Table, rows: list[int]) -> list[int]:
    times = amounts(nodes.column("t", "0"), "time", nodes.place_of)[rows]
    return np.array(rows)[times == times.max()].tolist()


def _words(table: Table) -> list[str]:
    column = table.column("W")
    plain = {word: _unescaped(word) for word in set(column)}
    return list(map(plain.__getitem__, column))


def _setting(fields: Fields, key: str, default: float) -> float:
    if key not in fields.header:
        return default
    written, place = fields.header[key]
    if math.isinf(value := number(written, key, place)):
        raise InputError(place, f"the {key} must be finite")
    return value


def _time_scale(fields: Fields) -> float:
    if (scale := _setting(fields, "tscale", 1.0)) <= 0:
        raise InputError(fields.header["tscale"][1], "the tscale must be above 0")
    return scale


def _costs(
    fields: Fields, sources: np.ndarray, words: np.ndarray, options: Options, is_pocketsphinx: bool
) -> np.ndarray:
    """Each link's cost, on the language model's scale, where path costs are those of posteriors."""
    links, base = fields.links, _setting(fields, "base", math.e)
    if base < 0 or base == 1:
        raise InputError(fields.header["base"][1], f"no logarithm has the base {base:g}")

    def logarithms(key: str, what: str) -> np.ndarray:
        if base:
            return numbers(links.column(key, "0"), what, links.place_of) * math.log(base)
        return np.log(amounts(links.column(key, "1"), what, links.place_of))

    kinds = {"a": "acoustic score", "l": "language score", "n": "n-gram score", "r": "pronunciation score"}
    extras = {key: scale for key, scale in EXTRA_SCORES.items() if scale in fields.header}
    kinds |= dict.fromkeys(extras, "score")
    with np.errstate(all="ignore"):
        scores = {key: logarithms(key, what) for key, what in kinds.items() if key in links.columns}
        if (costs := _posterior_costs(links, sources, is_pocketsphinx)) is not None:
            missing = options.scale(_POCKETSPHINX_SCALE) - _POCKETSPHINX_POSTERIOR_SCALE
            return costs - missing * scores["a"] if is_pocketsphinx and "a" in scores else costs
        language = _setting(fields, "lmscale", 1.0)
        ngram = _setting(fields, "ngscale", language)
        if "n" in scores and "l" not in scores:
            language = ngram
        unit = language if language > 0 else 1.0
        acoustic = _POCKETSPHINX_SCALE if is_pocketsphinx else _setting(fields, "acscale", 1.0) / unit
        scales = {"a": options.scale(acoustic), "l": language / unit, "n": ngram / unit}
        scales |= {key: _setting(fields, it, 1.0) / unit for key, it in {"r": "prscale", **extras}.items()}
        costs = np.zeros(len(sources))
        for key, score in scores.items():
            costs -= scales[key] * score if scales[key] else 0.0
        if penalty := _setting(fields, "wdpenalty", 0.0) * math.log(base or math.e) / unit:
            costs -= penalty * ((words != "") & (words != _NULL))
    return costs


def _posterior_costs(links: Table, sources: np.ndarray, is_pocketsphinx: bool) -> np.ndarray | None:
    """Where posteriors are the only trace of the language model, each link's share of its node's."""
    if "p" not in links.columns or "l" in links.columns or "n" in links.columns:
        return None
    posteriors = np.maximum(amounts(links.column("p", "0"), "posterior", links.place_of), _LEAST_POSTERIOR)
    if is_pocketsphinx and (posteriors == 1).all() and len(set(sources)) < len(sources):
        cause = "every posterior is 1, so only acoustic scores count; call hyp() before get_lattice()"
        warnings.warn(f"{links.record.place()}: {cause}", FstsluWarning, stacklevel=2)
        return None
    return -np.log(posteriors / np.bincount(sources, posteriors)[sources])


def write(lattices: Iterable[WordLattice]) -> Iterator[str]:
    """Words are on links, and each link's whole cost is its language score."""
    for lattice in lattices:
        links = Links.of(lattice)
        graph, times = links.graph, _node_times(links)
        words = [escaped(word) or _NULL for word in links.words]
        arcs = [(*link[:3], cost) for link, cost in zip(graph.arcs.tolist(), graph.costs, strict=True)]
        end, finals = len(graph.finals) - 1, np.flatnonzero(graph.finals < math.inf).tolist()
        if finals != [end] or graph.finals[end]:
            end += 1
            arcs += [(state, end, 0, graph.finals[state]) for state in finals]
        yield f"VERSION=1.0\nUTTERANCE={escaped(str(lattice.id)) or '_'}\nlmscale=1.0\nstart=0\nend={end}\n"
        yield f"N={end + 1} L={len(arcs)}\n"
        for node in range(end + 1):
            yield f"I={node} t={times[node]}\n" if times else f"I={node}\n"
        for at, (source, target, label, cost) in enumerate(arcs):
            yield f"J={at} S={source} E={target} W={words[label]} l={0.0 - cost:.9g}\n"


def _node_times(links: Links) -> list[float]:
    """The time of each state and of one after the last, or nothing where words have none."""
    is_timed = ~np.isnan(links.times).any(1)
    if not is_timed.any():
        return []
    known = np.full(len(links.graph.finals), math.nan)
    for side in TARGET, SOURCE:
        known[links.graph.arcs[is_timed, side]] = links.times[is_timed, side]
    times, is_open = np.nan_to_num(known).tolist(), np.isnan(known).tolist()
    for source, target, _, _ in links.graph.arcs.tolist():
        if is_open[target]:
            times[target] = max(times[target], times[source])
    return [*times, max(times)]
