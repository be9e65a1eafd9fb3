"""Carrying an utterance's labels over to what a recogniser made of it."""

from collections.abc import Iterator, Sequence

from fstslu.corpus import Concept, Parse
from fstslu.lattice import WordLattice
from fstslu.lattice.graph import INPUT
from fstslu.scoring import Edit, align
from fstslu.text import tokenise, words_of


def projected_lines(lines: Sequence[Parse], heard: Sequence[tuple[Parse, WordLattice]]) -> Iterator[Parse]:
    """The labelled first guesses. One that reads as a transcript does is left to that transcript."""
    if not heard:
        return
    known = {tuple(words_of(line.text)) for line in lines}
    for line, lattice in heard:
        for _, arcs in lattice.graph.paths():
            text = lattice.spell([label for label in lattice.graph.arcs[arcs, INPUT].tolist() if label])[0]
            if (words := tuple(words_of(text))) and words not in known and (found := carried(line, text)):
                yield found
            break


def carried(line: Parse, heard: str) -> Parse | None:
    """The hypothesis with the line's intent and concepts, or None if a concept's words were misheard.

    Such a concept has another value, so only the confusions can put it right.
    """
    said, tokens = tokenise(line.text), tokenise(heard)
    steps = align([token.word for token in said], [token.word for token in tokens])
    places = {step.reference: step.hypothesis for step in steps if step.edit is Edit.CORRECT}
    concepts = []
    for concept in line.concepts:
        inside = [
            places.get(at) for at, it in enumerate(said) if concept.start < it.end and it.start < concept.end
        ]
        found = [place for place in inside if place is not None]
        if len(found) < len(inside) or (found and found[-1] - found[0] >= len(found)):
            return None
        if found:
            start, end = tokens[found[0]].start, tokens[found[-1]].end
            concepts.append(Concept(concept.name, heard[start:end], start, end, concept.value))
    return Parse(heard, line.intent, tuple(concepts), None, line.out_of_scope)
