"""Further training lines from the user's own: with other spellings, new values, or a recogniser's words."""

import random
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from fstslu.corpus import Concept, Parse
from fstslu.grammar.builtin.finder import ValueFinder, value_finder
from fstslu.lattice import WordLattice
from fstslu.lattice.graph import INPUT
from fstslu.scoring import Edit, align
from fstslu.text import tokenise, words_of
from fstslu.values.kinds import ConceptType

_LINES_A_CONCEPT = 40
# A concept takes names if this share of its values occur once, and they are short.
_NAME_NOVELTY, _NAME_WORDS, _FEWEST_NAMES = 0.2, 2, 8
_LENGTHENED_SHARE = 0.1


def respelled(corpus: Sequence[Parse], types: Mapping[str, ConceptType], language: str) -> Iterator[Parse]:
    """Copies of some lines with the numbers in their typed concepts in words for digits, and the reverse."""
    finder, made = value_finder(language), Counter[str]()
    for line in corpus:
        if any(concept.name in types and made[concept.name] < _LINES_A_CONCEPT for concept in line.concepts):
            texts = [line.text[concept.start : concept.end] for concept in line.concepts]
            changed = [
                _other_form(text, finder) if it.name in types and _stands_alone(it, line.text) else text
                for it, text in zip(line.concepts, texts, strict=True)
            ]
            if changed != texts:
                made.update(concept.name for concept in line.concepts)
                yield with_texts(line, changed)


def lengthened(corpus: Sequence[Parse], types: Mapping[str, ConceptType], seed: int) -> Iterator[Parse]:
    """Copies of some lines in which a name goes on with made-up particles and another name.

    From short names alone, a tagger would take `Santa Cruz de la Sierra` for two.
    """
    chance, places = random.Random(seed), defaultdict(list)
    for line in corpus:
        for number, concept in enumerate(line.concepts):
            if concept.name not in types and concept.start < concept.end:
                places[concept.name].append((line, number, line.text[concept.start : concept.end]))
    for found in places.values():
        counts = Counter(name for _, _, name in found)
        is_open = list(counts.values()).count(1) >= max(_NAME_NOVELTY * len(found), _FEWEST_NAMES)
        is_name = sum(name[0].isupper() for name in counts) > len(counts) / 2
        if not (is_open and is_name) or sum(len(name.split()) for name in counts) > _NAME_WORDS * len(counts):
            continue
        for line, number, name in chance.choices(
            found, k=min(int(_LENGTHENED_SHARE * len(found)) + 2, _LINES_A_CONCEPT)
        ):
            particles = [_made_up(chance, 1) for _ in range(chance.randint(1, 2))]
            texts = [line.text[it.start : it.end] for it in line.concepts]
            texts[number] = " ".join([name, *particles, chance.choice(found)[2]])
            yield with_texts(line, texts)


def unlisted(corpus: Sequence[Parse], names: Container[str], seed: int) -> Iterator[Parse]:
    """Copies of some lines with a made-up value for a last concept that is one of `names`, after a known one.

    A tagger that has only seen a list's entries passes over `with kale`, and so would hide the doubt.
    """
    chance = random.Random(seed)
    lines = [it for it in corpus if len(it.concepts) > 1 and it.concepts[-1].name in names]
    lines = [it for it in lines if it.text[it.concepts[-2].end : it.concepts[-1].start].strip()]
    for line in chance.sample(lines, min(len(lines) // 2, _LINES_A_CONCEPT)):
        yield with_texts(
            line, [*(line.text[it.start : it.end] for it in line.concepts[:-1]), _made_up(chance, 2)]
        )


def out_of_range(corpus: Sequence[Parse], names: Iterable[str], seed: int) -> Iterator[Parse]:
    """Copies of some lines with a large number in one of these concepts, for the reason of `unlisted`."""
    chance = random.Random(seed)
    for name in names:
        lines = [
            line for line in corpus if any(it.name == name and it.text.isdecimal() for it in line.concepts)
        ]
        for line in chance.sample(lines, min(len(lines), _LINES_A_CONCEPT // 4)):
            number = str(chance.randrange(10 ** chance.randint(2, 3)))
            yield with_texts(
                line, [number if it.name == name else line.text[it.start : it.end] for it in line.concepts]
            )


def _made_up(chance: random.Random, syllables: int) -> str:
    parts = ["bdlnsv", "aeiou"] * syllables
    return "".join(map(chance.choice, parts)) + chance.choice(["", "l", "n", "s"])


def with_texts(line: Parse, texts: Sequence[str]) -> Parse:
    """The line with other words in its concepts."""
    text, reached, concepts = "", 0, []
    for concept, words in zip(line.concepts, texts, strict=True):
        text += line.text[reached : concept.start]
        concepts.append(Concept(concept.name, words, len(text), len(text) + len(words)))
        text, reached = text + words, concept.end
    return replace(line, text=text + line.text[reached:], concepts=tuple(concepts))


def _stands_alone(concept: Concept, text: str) -> bool:
    """Words in place of the digits of `15min` would run into the unit."""
    return not (
        text[concept.start - 1 : concept.start].isalnum() or text[concept.end : concept.end + 1].isalnum()
    )


def _other_form(text: str, finder: ValueFinder) -> str:
    tokens = tokenise(text)
    if any(token.word in ":/" for token in tokens):
        return text
    numbers = [
        it
        for it in finder.values([token.word for token in tokens], None)
        if it.kind == "number" and not it.loose
    ]
    result, reached = "", 0
    for first, last, _, number, _ in sorted(numbers, key=lambda it: (it.first, -it.last)):
        start, end = tokens[first].start, tokens[last - 1].end
        if start >= reached and not text[end : end + 1].isalnum() and not text[start - 1 : start].isalnum():
            forms = finder.spelled.spellings(number) if tokens[last - 1].word.isdecimal() else [str(number)]
            result, reached = result + text[reached:start] + (forms or [text[start:end]])[0], end
    return result + text[reached:]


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
