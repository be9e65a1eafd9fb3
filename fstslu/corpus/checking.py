"""Faults of a corpus that can be seen without training on it."""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from fstslu.corpus.definitions import definitions_of, key_of
from fstslu.corpus.marked import write_marked
from fstslu.corpus.parse import Utterance
from fstslu.errors import suggestion

KINDS = {
    "conflicts": "conflicting labels",
    "duplicates": "duplicates",
    "rare_concepts": "rare concepts",
    "rare_intents": "rare intents",
    "unused": "unused lists and regexes",
    "overlap": "test utterances in the corpus",
    "unseen": "test labels not in the corpus",
}
"""Each kind of finding, and what it is called."""


class Finding(NamedTuple):
    """`places` are `file:line`: where the message points, then the other lines concerned."""

    kind: str
    message: str
    places: list[str]

    def to_dict(self) -> dict[str, Any]:
        """The finding as JSON data."""
        return {"message": self.message, "places": self.places}


def check_corpus(lines: Sequence[Utterance], test: Sequence[Utterance] = (), rare: int = 3) -> list[Finding]:
    """The findings, in the order of `KINDS`. A label is rare with fewer than `rare` distinct utterances.

    Texts are the same if they differ only in case, spacing and punctuation.
    """
    by_text: dict[Hashable, list[Utterance]] = defaultdict(list)
    for line in lines:
        by_text[_text_key(line)].append(line)
    found = [finding for group in by_text.values() if len(group) > 1 for finding in _repeats(group)]
    labels = _by_label(lines)
    common = {
        wanted: [name for (kind, name), group in labels.items() if kind == wanted and len(group) >= rare]
        for wanted in ("intent", "concept")
    }
    for (kind, name), group in labels.items():
        if (count := len(group)) < rare:
            message = f"the {kind} {name!r} has only {count} distinct utterance{'s' * (count > 1)}"
            message += suggestion(name, common[kind], cutoff=0.85)
            found.append(Finding(f"rare_{kind}s", message, list(group.values())))
    concepts = [name for kind, name in labels if kind == "concept"]
    found += (Finding("unused", cause, [place]) for place, cause in definitions_of(lines).unused(concepts))
    for line in test:
        if same := by_text.get(_text_key(line)):
            how = "" if any(_agree(line, it) for it in same) else ", with other labels"
            message = f"the test utterance {line.text!r} is also in the corpus{how}"
            found.append(Finding("overlap", message, [line.place, *(it.place for it in same)]))
    for (kind, name), group in _by_label(test).items():
        if (kind, name) not in labels:
            found.append(
                Finding("unseen", f"the corpus lacks the test set's {kind} {name!r}", [*group.values()])
            )
    return sorted(found, key=lambda finding: list(KINDS).index(finding.kind))


def _text_key(line: Utterance) -> Hashable:
    """The same words may rightly mean something else in another setting."""
    setting = json.dumps([line.context, line.lists], sort_keys=True) if line.context or line.lists else ""
    return key_of(line.text) or line.text.strip(), setting


def _agree(one: Utterance, other: Utterance) -> bool:
    """What only one of the lines states is no conflict, nor are values on different days."""
    if one.has_intent_label and other.has_intent_label and one.intent != other.intent:
        return False
    return len(one.concepts) == len(other.concepts) and all(
        (a.name, key_of(a.text)) == (b.name, key_of(b.text))
        and (a.value is None or b.value is None or a.value == b.value or one.now != other.now)
        for a, b in zip(one.concepts, other.concepts, strict=True)
    )


def _repeats(group: list[Utterance]) -> Iterator[Finding]:
    readings: list[list[Utterance]] = []
    for line in group:
        if same := next((it for it in readings if _agree(it[0], line)), None):
            same.append(line)
        else:
            readings.append([line])
    if len(readings) > 1:
        shown = " versus ".join(_labelled(it[0]) for it in readings)
        yield Finding("conflicts", f"conflicting labels: {shown}", [it[0].place for it in readings])
    for same in readings:
        if len(same) > 1:
            yield Finding(
                "duplicates", f"{same[0].text!r} occurs {len(same)} times", [it.place for it in same]
            )


def _labelled(line: Utterance) -> str:
    return repr(write_marked(line)) + f" as {line.intent or 'out of scope'}" * line.has_intent_label


def _by_label(lines: Sequence[Utterance]) -> dict[tuple[str, str], dict[Hashable, str]]:
    """For each intent and concept, the first place of each distinct text that has it."""
    places: dict[tuple[str, str], dict[Hashable, str]] = defaultdict(dict)
    for line in lines:
        key, intents = _text_key(line), [("intent", line.intent)] if line.intent else []
        for label in (*intents, *(("concept", concept.name) for concept in line.concepts)):
            places[label].setdefault(key, line.place)
    return places
