"""Holding a parse to a grammar's `@example` and `@reject` lines."""

import json
from collections.abc import Sequence

from fstslu.corpus import Concept, Parse
from fstslu.scoring.scorer import same_name_and_value


def failure(meant: Parse, parse: Parse, outcome: str) -> str | None:
    """How a parse differs from an example, if it does. `outcome` says what came of a wrong intent.

    An example without marks is about the intent alone, as those of plain JSGF are.
    """
    if parse.intent != meant.intent:
        return f'"{meant.text}" should be {meant.intent or "rejected"}, but {outcome}'
    missing, extra = unpaired(meant.concepts, parse.concepts) if meant.concepts else ([], [])
    # A concept that no words carry need not be marked.
    extra = [concept for concept in extra if concept.text]
    parts = [f"{verb} {_marks(them)}" for verb, them in (("lacks", missing), ("has", extra)) if them]
    return f'the parse of "{meant.text}" {" and ".join(parts)}' if parts else None


def unpaired(expected: Sequence[Concept], found: Sequence[Concept]) -> tuple[list[Concept], list[Concept]]:
    """The expected concepts that were not found, and the found ones that were not expected, in any order."""
    missing, extra = [], list(found)
    for concept in expected:
        if partner := next((it for it in extra if same_name_and_value(concept, it)), None):
            extra.remove(partner)
        else:
            missing.append(concept)
    return missing, extra


def _marks(concepts: list[Concept]) -> str:
    return ", ".join(
        f"[{it.text}]({it.name})"
        if it.value in (None, it.text)
        else f"[{it.text}]({it.name}={json.dumps(it.value, ensure_ascii=False)})"
        for it in concepts
    )
