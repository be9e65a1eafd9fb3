"""What there is to say about a word lattice or a concept lattice, as JSON data."""

import json
import math
from collections.abc import Hashable, Sequence
from itertools import islice
from typing import Any

import numpy as np

from fstslu.errors import FstsluError
from fstslu.lattice.concepts import ConceptLattice, Reading
from fstslu.lattice.graph import OUTPUT, SOURCE, TARGET, Graph
from fstslu.lattice.links import Links
from fstslu.lattice.output_labels import Kind, OutputLabel
from fstslu.lattice.sausage import best_words, sausage
from fstslu.lattice.words import WordLattice
from fstslu.text import words_of

Row = dict[str, Any]

# Many paths can spell one reading; the search for further readings gives up after this many for each.
_PATHS_A_READING = 200
_MAX_CELLS = 20_000_000


def view_of(lattice: WordLattice | ConceptLattice) -> "WordView | ConceptView":
    """The view for either kind of lattice."""
    return WordView(lattice) if isinstance(lattice, WordLattice) else ConceptView(lattice)


class WordView:
    """A word lattice, in the recogniser's whole words."""

    def __init__(self, lattice: WordLattice) -> None:
        self._lattice, self._links = lattice, Links.of(lattice)

    def info(self) -> Row:
        """Its sizes, and how long it lasts."""
        arcs = self._links
        ends = arcs.times[~np.isnan(arcs.times).any(1), 1]
        duration = {"seconds": float(ends.max())} if len(ends) else {}
        return {**_sizes(arcs.graph), "words": len(set(arcs.labels.tolist()) - {0}), **duration}

    def best(self) -> Row:
        """The best path, with each word's times and confidence."""
        words = [
            {"word": word, **_times(times), "confidence": _rounded(confidence)}
            for word, times, confidence in best_words(self._links)
        ]
        return {"text": self._links.spell(self._links.best_path()), "words": words}

    def nbest(self, count: int) -> Row:
        """The likeliest texts. A score is the log posterior of all paths that spell the text."""
        spell = self._lattice.spell
        strings = self._lattice.strings(count)
        return {"nbest": [{"text": spell(labels)[0], "score": _rounded(-cost)} for labels, cost in strings]}

    def posteriors(self, least: float) -> Row:
        """Each word's posterior, summed over the links that have the same times, or else the same nodes."""
        arcs, found = self._links, dict[Hashable, Row]()
        for arc, (link, share) in enumerate(
            zip(arcs.graph.arcs.tolist(), arcs.graph.posteriors().tolist(), strict=True)
        ):
            source, target, label, _ = link
            if label:
                where = _times(arcs.time_of(arc)) or {"from": source, "to": target}
                row = {"word": arcs.words[label], **where, "posterior": 0.0}
                found.setdefault((label, *where.items()), row)["posterior"] += share
        rows = sorted(
            found.values(),
            key=lambda row: (row.get("start_time", 0.0), row.get("from", 0), -row["posterior"]),
        )
        return {"words": _likely(rows, least)}

    def sausage(self, least: float) -> Row:
        """The confusion network, in the form that `parse` reads."""
        return _sausage(self._links.graph, self._links.labels, self._links.words, least)

    def oracle(self, text: str, concepts: Sequence[str]) -> Row:
        """The path with the fewest word errors against `text`, whatever the case and the punctuation."""
        links = self._links
        keys = [" ".join(words_of(word)) or None for word in links.words]
        reference = [" ".join(tokens) for tokens in map(words_of, text.split()) if tokens]
        counts, arcs = _oracle(links.graph, [keys[label] for label in links.labels.tolist()], reference)
        return {"text": links.spell(arcs), **counts}


class ConceptView:
    """A concept lattice. Values are only those that its own arcs give."""

    def __init__(self, lattice: ConceptLattice) -> None:
        self._lattice, self._graph = lattice, lattice.graph

    def info(self) -> Row:
        """Its sizes, and what pruning has cost."""
        marks = [self._lattice.marks[label] for label in set(self._graph.arcs[:, OUTPUT].tolist())]
        kinds = {"intents": Kind.INTENT, "concepts": Kind.OPEN}
        counts = {name: sum(mark.kind is kind for mark in marks) for name, kind in kinds.items()}
        return {**_sizes(self._graph), **counts, "lost_mass": _rounded(self._lattice.lost_mass)}

    def best(self) -> Row:
        """The best path."""
        return next(iter(self.nbest(1)["nbest"]), {"text": "", "concepts": []})

    def nbest(self, count: int) -> Row:
        """The best distinct readings. A score is the log posterior of the reading's best path."""
        total, found = float(self._graph.backward(semiring="log")[0]), dict[str, Row]()
        for reading in islice(self._lattice.readings(), count * _PATHS_A_READING):
            row = self._reading(reading)
            found.setdefault(json.dumps(row), {**row, "score": _rounded(total - reading.cost)})
            if len(found) == count:
                break
        return {"nbest": list(found.values())}

    def posteriors(self, least: float) -> Row:
        """The posterior of each intent, and the expected count of each concept with its words."""
        lattice, shares = self._lattice, dict[tuple[str, str], float]()
        for span, share in lattice.span_posteriors().items():
            text, places = lattice.words.spell(span.labels)
            key = span.name, text[places[0][0] : places[-1][1]] if places else ""
            shares[key] = shares.get(key, 0.0) + share
        intents = [
            {**_intent(mark), "posterior": it}
            for mark, it in lattice.intent_posteriors().items()
            if mark.kind
        ]
        concepts = [{"name": name, "text": text, "posterior": it} for (name, text), it in shares.items()]
        return {
            key: _likely(sorted(rows, key=lambda row: -row["posterior"]), least)
            for key, rows in (("intents", intents), ("concepts", concepts))
        }

    def sausage(self, least: float) -> Row:
        """The confusion network of the concepts' names."""
        marks, labels = self._lattice.marks, self._graph.arcs[:, OUTPUT]
        names = [mark.name if mark.kind is Kind.OPEN else "" for mark in marks]
        return _sausage(self._graph, labels * (marks.kinds[labels] == Kind.OPEN), names, least)

    def oracle(self, text: str, concepts: Sequence[str]) -> Row:
        """The path with the fewest errors against the names of `concepts`."""
        names = [mark.name if mark.kind is Kind.OPEN else None for mark in self._lattice.marks]
        counts, arcs = _oracle(
            self._graph, [names[it] for it in self._graph.arcs[:, OUTPUT].tolist()], concepts
        )
        return {**self._reading(self._lattice.reading(arcs)), **counts}

    def _reading(self, reading: Reading) -> Row:
        words = self._lattice.words
        text, offsets = reading.placed(words)
        concepts = []
        for span, (start, end) in zip(reading.spans, offsets, strict=True):
            value = {} if span.value in (None, "null") else {"value": json.loads(span.value or "")}
            placed = {"name": span.name, "text": text[start:end], "start": start, "end": end}
            concepts.append({**placed, **value, **_times(words.times(span.labels))})
        return {"text": text, **_intent(reading.intent), "concepts": concepts}


def _intent(mark: OutputLabel) -> Row:
    return {"intent": mark.name if mark.kind is Kind.INTENT else None} if mark.kind else {}


def _times(times: tuple[float | None, float | None] | None) -> Row:
    return {"start_time": times[0], "end_time": times[1]} if times and None not in times else {}


def _rounded(number: float) -> float:
    return float(f"{round(number, 12):.6g}") + 0.0


def _likely(rows: Sequence[Row], least: float) -> list[Row]:
    return [row | {"posterior": _rounded(row["posterior"])} for row in rows if row["posterior"] >= least]


def _sizes(graph: Graph) -> Row:
    free = Graph(graph.arcs, np.zeros(len(graph.costs)), np.where(graph.finals < math.inf, 0.0, math.inf))
    # Counted as a logarithm, since there may be more paths than a float can hold.
    log_paths = min(-float(free.backward(semiring="log")[0]), math.log(1e300))
    paths = round(math.exp(log_paths)) if log_paths < math.log(1e9) else _rounded(math.exp(log_paths))
    return {"states": len(graph.finals), "arcs": len(graph.costs), "paths": paths}


def _sausage(graph: Graph, symbols: np.ndarray, names: Sequence[str], least: float) -> Row:
    positions = []
    for choices, _ in sausage(graph, symbols):
        bar = min(least, max(choices.values()))
        kept = [[names[symbol], _rounded(share)] for symbol, share in choices.items() if share >= bar]
        if any(name for name, _ in kept):
            positions.append(kept)
    return {"sausage": positions}


def _oracle(
    graph: Graph, symbols: Sequence[Hashable], reference: Sequence[Hashable]
) -> tuple[Row, list[int]]:
    errors, arcs = oracle(graph, symbols, reference)
    best = [symbols[arc] for arc in next(graph.paths(), (0.0, []))[1]]
    path = Graph.from_arcs([(at, at + 1, 0, 0, 0.0) for at in range(len(best))], {len(best): 0.0})
    return {"errors": errors, "best_errors": oracle(path, best, reference)[0], "length": len(reference)}, arcs


def oracle(graph: Graph, symbols: Sequence[Hashable], reference: Sequence[Hashable]) -> tuple[int, list[int]]:
    """The fewest substitutions, insertions and deletions of any path, and the cheapest such path's arcs.

    `symbols` has what each arc says, or None.
    """
    if len(graph.finals) * (len(reference) + 1) > _MAX_CELLS:
        raise FstsluError("the lattice is too large to align with its reference; prune it first")
    remaining = graph.backward(semiring="tropical")
    if remaining[0] == math.inf:
        return len(reference), []
    sources, targets = graph.arcs[:, SOURCE], graph.arcs[:, TARGET]
    with np.errstate(invalid="ignore"):
        detours = np.nan_to_num(graph.costs + remaining[targets] - remaining[sources], posinf=0.0)
        stops = np.where(graph.finals < math.inf, graph.finals - remaining, math.inf)
    # Costs are shrunk until no path's add up to one error, so they only break ties.
    shrink = 0.5 / (1.0 + detours.sum() + stops[stops < math.inf].sum())
    ties, places = (detours * shrink).tolist(), np.arange(len(reference) + 1.0)
    wrong = {symbol: np.array([symbol != it for it in reference], float) for symbol in set(symbols)}

    # left[s, q] is the least that it costs to end from state s, with the reference from position q.
    left = (stops * shrink)[:, None] + places[::-1]

    def moves(arc: int) -> tuple[np.ndarray, np.ndarray]:
        """What it costs to take the arc at each position: alone, and for the reference's symbol there."""
        after = left[targets[arc]] + ties[arc]
        if symbols[arc] is None:
            return after, after[1:] + 1
        return after + 1, after[1:] + wrong[symbols[arc]]

    first_arcs = graph.first_arcs
    for state in reversed(range(len(left))):
        row = left[state]
        for arc in range(first_arcs[state], first_arcs[state + 1]):
            alone, paired = moves(arc)
            np.minimum(row, alone, out=row)
            np.minimum(row[:-1], paired, out=row[:-1])
        row[:] = np.minimum.accumulate((row + places)[::-1])[::-1] - places

    path: list[int] = []
    state = at = 0
    while True:
        steps = [(stops[state] * shrink + len(reference) - at, -1, 0)]
        if at < len(reference):
            steps.append((left[state, at + 1] + 1, -1, 1))
        for arc in range(first_arcs[state], first_arcs[state + 1]):
            alone, paired = moves(arc)
            steps += [(alone[at], arc, 0), *((cost, arc, 1) for cost in paired[at : at + 1])]
        _, arc, advance = min(steps)
        if arc < 0 and not advance:
            return int(left[0, 0] + 0.25), path
        at += advance
        if arc >= 0:
            path.append(arc)
            state = int(targets[arc])
