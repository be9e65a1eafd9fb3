import random

import pytest
from support import shortest_path

from fstslu.combine.rover_lattice import rover_lattice
from fstslu.lattice import ConceptLattice, Graph, Kind, OutputLabel, Reading, Span, WordLattice, from_nbest
from fstslu.lattice.concepts import EPSILON
from fstslu.lattice.nbest import NbestLattice

WORDS = WordLattice.from_text("to new york for two")


def system(intent, *concepts, words=WORDS, heard=(1, 2, 3, 4, 5), value=None):
    spans = [Span(name, tuple(heard[first:last]), value) for name, first, last in concepts]
    extents = [concept[1:] for concept in concepts]
    return NbestLattice(words, [Reading(heard, OutputLabel(Kind.INTENT, intent), spans, extents, [], 1.0)])


def best(lattice):
    reading = next(lattice.readings())
    return reading.intent.name, [
        (span.name, *at) for span, at in zip(reading.spans, reading.extents, strict=True)
    ]


def test_posteriors_are_the_shares_of_the_vote():
    lattices = [
        system("fly", ("city", 1, 3), ("guests", 4, 5)),
        system("book", ("city", 1, 3), ("nights", 4, 5)),
        system("book", ("city", 2, 3), ("guests", 4, 5)),
    ]
    voted = rover_lattice(WORDS, lattices, [4, 3.5, 2.5])
    assert best(voted) == ("book", [("city", 1, 3), ("guests", 4, 5)])
    assert shortest_path(voted.fst)[1] == ["intent:book", "open:city", "close", "open:guests", "close"]
    assert voted.intent_posteriors()[OutputLabel(Kind.INTENT, "book")] == pytest.approx(0.6, abs=1e-5)
    found = {span[:2]: share for span, share in voted.span_posteriors().items()}
    expected = {("city", (2, 3)): 0.75, ("city", (3,)): 0.25, ("guests", (5,)): 0.65, ("nights", (5,)): 0.35}
    assert found == pytest.approx(expected, abs=1e-5)


def test_a_lattice_with_no_path_abstains():
    silent = [NbestLattice(WORDS, []), ConceptLattice(WORDS, Graph.from_arcs([], {}), [EPSILON])]
    voted = rover_lattice(WORDS, [*silent, system("a", ("x", 0, 1))], [1, 1, 0])
    assert list(voted.span_posteriors().values()) == [1]
    assert not list(rover_lattice(WORDS, silent, None).readings())


def test_a_grammars_value_and_its_wordless_concept_are_kept():
    ruled = system("a", ("x", 1, 1), ("n", 4, 5), value="2")
    voted = rover_lattice(WORDS, [system("a", ("n", 4, 5)), ruled], [1, 2])
    assert next(voted.readings()).spans == next(ruled.readings()).spans


def test_systems_that_heard_different_words_give_paths_of_the_word_lattice():
    rng = random.Random(0)
    for _ in range(200):
        texts = {" ".join(rng.choices("abc", k=rng.randint(4, 6))) for _ in range(3)}
        words = from_nbest([{"text": text, "score": 0.0} for text in sorted(texts)])
        paths = [string.labels for string in words.strings(3)]
        lattices = []
        for _ in range(rng.randint(1, 5)):
            cuts = sorted(rng.choices(range(5), k=4))
            concepts = ("x", *cuts[:2]), (rng.choice("xy"), *cuts[2:])
            lattices.append(system(rng.choice("ij"), *concepts, words=words, heard=rng.choice(paths)))
        voted = rover_lattice(words, lattices, None)
        intents = voted.intent_posteriors()
        assert next(voted.readings()).intent == max(intents, key=intents.get)
        for reading in voted.readings():
            edges = [edge for extent in reading.extents for edge in extent]
            assert reading.heard in paths
            assert edges == sorted(edges)
        assert best(rover_lattice(words, lattices[:1], None)) == best(lattices[0])
