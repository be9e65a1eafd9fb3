"""What a corpus has that its copy in another format lacks."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from fstslu.corpus.definitions import BUILT_IN_KINDS, definitions_of
from fstslu.corpus.entries import entries_by_type, key_of
from fstslu.corpus.parse import Utterance


def _spans(line: Utterance) -> list[tuple[str, str]]:
    return sorted((concept.name, "".join(concept.text.split())) for concept in line.concepts)


_ASPECTS: dict[str, Callable[[Utterance], Any]] = {
    "exact spacing and punctuation": lambda line: line.text,
    "null or missing intents": lambda line: line.intent is None and (line.out_of_scope,),
    "intent names": lambda line: line.intent,
    "concepts' names or words": _spans,
    "ids": lambda line: line.id is not None and str(line.id),
    "confidences": lambda line: {line.confidence, *(it.confidence for it in line.concepts)} - {None},
    "times (`now`)": lambda line: line.now,
    "contexts": lambda line: line.context,
    "lines' own lists": lambda line: line.lists,
}


def losses(lines: Sequence[Utterance], copies: Sequence[Utterance]) -> list[str]:
    """A phrase for each kind of loss, with its count and its first place. The copies keep the order."""
    pairs, report = list(zip(lines, copies, strict=True)), list[str]()
    for what, of in _ASPECTS.items():
        report += counted(what, [line for line, copy in pairs if of(line) and of(line) != of(copy)])
    before, after = _facts(lines), _facts(copies)
    report += counted("concepts' values", [line for line, copy in pairs if _lacks_value(line, copy, after)])
    missing = Counter(fact[0] for fact in before.keys() - after.keys())
    report += (f"{kind} ({count:,})" for kind, count in sorted(missing.items()))
    return report


def counted(what: str, lines: Sequence[Utterance]) -> Iterator[str]:
    """The phrase for a loss on these lines, if there are any."""
    if lines:
        first = f", first at {lines[0].place}" if lines[0].place else ""
        yield f"{what} ({len(lines):,} utterance{'s' * (len(lines) > 1)}{first})"


def _facts(lines: Sequence[Utterance]) -> dict[tuple[str, ...], Any]:
    """The definitions by their effect on each concept, however a format names and shares them."""
    definitions, facts = definitions_of(lines), dict[tuple[str, ...], Any]()
    concepts = {concept.name for line in lines for concept in line.concepts}
    used = {name for concept in concepts for name in definitions.types_of(concept)}
    entries = entries_by_type(lines, definitions)
    for concept in concepts.union(entries.keys() - used, definitions.patterns.keys() - used):
        for name in definitions.types_of(concept):
            if name in BUILT_IN_KINDS:
                facts["built-in types", concept, name] = None
            for pattern in definitions.patterns.get(name, ()):
                facts["regexes", concept, pattern] = None
            for text, value in entries.get(name, {}).items():
                facts["list entries", concept, key_of(text)] = value
    for groups in definitions.synonyms.values():
        for value, texts in groups.items():
            facts |= {("synonyms", key_of(text), value): None for text in texts if text != value}
    if definitions.language not in (None, "en"):
        facts["the language", str(definitions.language)] = None
    return facts


def _lacks_value(line: Utterance, copy: Utterance, facts: dict[tuple[str, ...], Any]) -> bool:
    """A value may have become a synonym."""
    held = [(it.name, it.value) for it in copy.concepts]
    return any(
        it.value not in (None, it.text)
        and (it.name, it.value) not in held
        and facts.get(("list entries", it.name, key_of(it.text))) != it.value
        for it in line.concepts
    )
