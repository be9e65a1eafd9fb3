"""Corpora, grammars and lattices in an invented language, whose vocabulary grows as a real one does."""

import json
import random
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

_SYLLABLES = [onset + vowel for onset in "bdfgklmnprstvz" for vowel in "aeiou"]
_DAYS = ("tomorrow", "next friday", "the third of may", "june 12", "on monday", "in two days")
_CONCEPTS, _CONCEPTS_AN_INTENT = 40, 5


def word(number: int) -> str:
    """A different word for each number. Small numbers give short words."""
    rest, last = divmod(number, len(_SYLLABLES))
    return (word(rest - 1) if rest else "") + _SYLLABLES[last]


def name(number: int) -> str:
    """A list entry of two words."""
    return f"{word(5_000 + number % 3_001)} {word(9_000 + number // 7)}"


def _rank(chance: random.Random, tail: float) -> int:
    """Zipf's law with no last rank: `n` draws hold about `n ** (1 / (1 + tail))` distinct ones."""
    return int(3 * chance.paretovariate(tail)) % 1_000_000 - 3


def _value(chance: random.Random, concept: int) -> str:
    if concept % 10 == 0:
        return str(_rank(chance, 1.0) + 1)
    if concept % 10 == 1:
        return chance.choice(_DAYS)
    # Neighbouring concepts share their words, so that context has to tell them apart.
    first, is_open = 1_000 + 300 * (concept // 2), concept % 10 > 5
    count = chance.randint(1, 3) if is_open else 1
    return " ".join(word(first + _rank(chance, 0.35 if is_open else 1.5)) for _ in range(count))


def utterances(count: int, seed: int, intents: int = 10) -> Iterator[dict[str, Any]]:
    """Rows of JSON Lines, of about nine words and two concepts. One intent in a hundred is wrong."""
    chance = random.Random(seed)
    for number in range(count):
        intent = chance.randrange(intents)
        text, concepts = f"{word(_rank(chance, 0.7))} {word(200 + 3 * intent + _rank(chance, 2.0))}", []
        for choice in chance.sample(range(_CONCEPTS_AN_INTENT), chance.randint(1, 3)):
            concept = (4 * intent + choice) % _CONCEPTS
            text += f" {word(_rank(chance, 0.7))}" * chance.randint(0, 1)
            text += f" {word(100 + concept + _rank(chance, 2.5))} "
            value = _value(chance, concept)
            concepts.append({"name": f"c{concept}", "start": len(text), "end": len(text) + len(value)})
            text += value
        label = intent if chance.random() > 0.01 else chance.randrange(intents)
        yield {"id": f"u{number}", "text": text, "intent": f"i{label}", "concepts": concepts}


def sausage(text: str, chance: random.Random) -> list[list[tuple[str, float]]]:
    """The words, each with two rivals and the chance that nothing was said."""
    return [
        [(said, 0.7), (word(_rank(chance, 0.7)), 0.15), (said + "n", 0.1), ("", 0.05)]
        for said in text.split()
    ]


def grammar(rules: int) -> str:
    """JSGF with an intent for each rule, and ten list entries for each."""
    lines = ["#JSGF V1.0 UTF-8 en;", "grammar invented;"]
    lines.append(f"list <thing> = {' | '.join(map(name, range(10 * rules)))};")
    for rule in range(rules):
        verbs = f"{word(200 + rule)} | {word(rule % 50)} {word(201 + rule)}"
        lines.append(
            f"public <i{rule}> = [{word(60)}] ({verbs}) <thing>{{thing}} [{word(61)} 0..100{{level}}];"
        )
    return "\n".join(lines) + "\n"


def commands(count: int, rules: int) -> Iterator[str]:
    """Sentences of `grammar(rules)`. One in five has a stray word."""
    chance = random.Random(0)
    for _ in range(count):
        verb, thing = word(200 + chance.randrange(rules)), name(chance.randrange(10 * rules))
        stray = f" {word(_rank(chance, 0.7))}" * (chance.random() < 0.2)
        yield f"{verb}{stray} {thing} {word(61)} {chance.randrange(101)}"


def write_rows(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
