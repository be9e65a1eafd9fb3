import math

import pynini
import pytest
from support import shortest_path

from fstslu.lattice import ConceptLattice, Graph, Kind, OutputLabel, Span, WordLattice
from fstslu.lattice.concepts import union
from fstslu.lattice.decisions import prefer_likeliest_intent
from fstslu.lattice.output_labels import CLOSE, EPSILON

WORDS = WordLattice.from_text("to  New York!")
GO, STAY = OutputLabel(Kind.INTENT, "go"), OutputLabel(Kind.INTENT, "stay")
MARKS = [
    EPSILON,
    GO,
    STAY,
    OutputLabel(Kind.OPEN, "city"),
    OutputLabel(Kind.OPEN, "mode"),
    OutputLabel(Kind.VALUE, '"air"'),
    CLOSE,
]


def chain(*labels):
    arcs = [(at, at + 1, *pair, 0.0) for at, pair in enumerate(labels)]
    return ConceptLattice(WORDS, Graph.from_arcs(arcs, {len(arcs): 0.0}), MARKS, [(2, 3)])


# One arc spans "New York", and the mode has no words.
TRIP = chain((0, 1), (1, 0), (4, 3), (0, 6), (0, 4), (0, 5), (0, 6))
NOTHING = chain((0, 2), (1, 0), (2, 0), (3, 0))


def test_offsets_survive_union_and_composition():
    united = union([("other", 2.0, NOTHING), ("ours", 1.0, TRIP)])
    copy = pynini.Fst()
    copy.set_start(copy.add_state()).set_final(0)
    for label in range(1, len(united.marks)):
        copy.add_arc(0, pynini.Arc(label, label, 0, 0))
    best, second = united.with_graph(united.graph.compose(copy)).readings()
    assert (best.intent, best.origins, best.cost) == (GO, ["ours"], 1.0)
    assert best.spans == [Span("city", (2, 3), None), Span("mode", (), '"air"')]
    assert best.placed(WORDS)[1] == [(4, 12), (12, 12)]
    assert (second.intent, second.spans) == (STAY, [])


def test_the_exported_lattice_spells_out_a_phrase():
    marks = ["intent:go", "open:city", "close", "open:mode", 'value:"air"', "close"]
    assert shortest_path(TRIP.fst) == [["to", "new", "york"], marks]


def test_posteriors_and_lost_mass():
    united = union([("a", -math.log(0.2), NOTHING), ("b", -math.log(0.8), TRIP)])
    assert united.intent_posteriors() == pytest.approx({GO: 0.8, STAY: 0.2})
    assert united.span_posteriors()[Span("city", (2, 3), None)] == pytest.approx(0.8)
    assert united.pruned(1.0).lost_mass == pytest.approx(0.2)


def test_the_likeliest_intent_wins_over_the_likeliest_path():
    shares = ((0.4, NOTHING), (0.3, TRIP), (0.3, TRIP))
    united = union([("", -math.log(share), lattice) for share, lattice in shares])
    assert next(united.readings()).intent == STAY
    assert next(prefer_likeliest_intent(united).readings()).intent == GO
