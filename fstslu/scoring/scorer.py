"""Scoring hypotheses against references: pairing them by id, and matching their spans and values."""

import unicodedata
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

from fstslu.corpus import Concept, Parse, Utterance
from fstslu.corpus.parse import spoken_order
from fstslu.errors import FstsluError, InputError
from fstslu.scoring.alignment import Edit, align
from fstslu.scoring.report import Confusion, ErrorCounts, MatchCounts, Mistake, Outcome, Report, calibration
from fstslu.text import Token, tokenise, words_of

_NamePairs = Counter[tuple[str | None, str | None]]

# A concept's name, and where it stands.
Located = Counter[tuple[str, Hashable]]

_IDS_SHOWN = 10


def score(references: Sequence[Parse], hypotheses: Sequence[Parse]) -> Report:
    """Score each hypothesis against the reference at its position. `pair_by_id` puts them in order."""
    if len(references) != len(hypotheses):
        raise FstsluError(f"{len(references)} references but {len(hypotheses)} hypotheses")
    if not references:
        raise FstsluError("there are no utterances to score")
    concepts, spans, words = _ConceptTally(), _MatchTally(), _MatchTally()
    intents: _NamePairs = Counter()
    intent_outcomes: list[Outcome] = []
    exact = 0
    mistakes = []
    for index, (reference, hypothesis) in enumerate(zip(references, hypotheses, strict=True)):
        values_right = concepts.add(reference, hypothesis)
        expected, found = _comparable_labels(reference, hypothesis)
        spans.add(expected.spans, found.spans)
        words.add(expected.words, found.words)
        is_exact = expected.spans == found.spans
        if reference.has_intent_label:
            intents[reference.intent, hypothesis.intent] += 1
            # A model without intents is sure that it has none, which is no answer to judge.
            if hypothesis.has_intent_label:
                intent_outcomes.append((hypothesis.confidence, reference.intent == hypothesis.intent))
            is_exact = is_exact and reference.intent == hypothesis.intent
        exact += is_exact
        if not (is_exact and values_right):
            identifier = reference.id if isinstance(reference, Utterance) else None
            mistakes.append(Mistake(index, identifier, reference, hypothesis))
    right_intents = sum(count for (meant, chosen), count in intents.items() if meant == chosen)
    return Report(
        utterances=len(references),
        intent=100 * right_intents / intents.total() if intents else None,
        exact=100 * exact / len(references),
        name_errors=_error_counts(concepts.name_edits),
        value_errors=_error_counts(concepts.value_edits),
        spans=spans.total(),
        words=words.total(),
        concepts=spans.by_name(),
        concept_confusions=_confusions(concepts.name_pairs),
        intent_confusions=_confusions(intents),
        calibration={"intents": calibration(intent_outcomes), "concepts": calibration(concepts.outcomes)},
        mistakes=tuple(mistakes),
    )


class _ConceptTally:
    """The edits between concept sequences. Names, and names with values, are aligned separately."""

    def __init__(self) -> None:
        self.name_edits: Counter[Edit] = Counter()
        self.value_edits: Counter[Edit] = Counter()
        self.name_pairs: _NamePairs = Counter()
        self.outcomes: list[Outcome] = []

    def add(self, reference: Parse, hypothesis: Parse) -> bool:
        """Count one utterance, and say whether every name and value is right."""
        expected = sorted(reference.concepts, key=spoken_order)
        found = sorted(hypothesis.concepts, key=spoken_order)
        for step in align([concept.name for concept in expected], [concept.name for concept in found]):
            self.name_edits[step.edit] += 1
            meant = None if step.reference is None else expected[step.reference].name
            chosen = None if step.hypothesis is None else found[step.hypothesis].name
            self.name_pairs[meant, chosen] += 1
        steps = align(expected, found, same_name_and_value)
        for step in steps:
            self.value_edits[step.edit] += 1
            if step.hypothesis is not None:
                self.outcomes.append((found[step.hypothesis].confidence, step.edit is Edit.CORRECT))
        return all(step.edit is Edit.CORRECT for step in steps)


class _MatchTally:
    """Right, expected and found items, by concept name."""

    def __init__(self) -> None:
        self.correct: Counter[str] = Counter()
        self.expected: Counter[str] = Counter()
        self.found: Counter[str] = Counter()

    def add(self, expected: Located, found: Located) -> None:
        for key, count in expected.items():
            self.expected[key[0]] += count
            self.correct[key[0]] += min(count, found[key])
        for (name, _), count in found.items():
            self.found[name] += count

    def total(self) -> MatchCounts:
        return MatchCounts(self.correct.total(), self.expected.total(), self.found.total())

    def by_name(self) -> dict[str, MatchCounts]:
        names = sorted({*self.expected, *self.found}, key=lambda name: (-self.expected[name], name))
        return {
            name: MatchCounts(self.correct[name], self.expected[name], self.found[name]) for name in names
        }


def _error_counts(edits: Counter[Edit]) -> ErrorCounts:
    return ErrorCounts(
        edits[Edit.CORRECT], edits[Edit.SUBSTITUTION], edits[Edit.DELETION], edits[Edit.INSERTION]
    )


def _confusions(pairs: _NamePairs) -> tuple[Confusion, ...]:
    return tuple(
        Confusion(meant, chosen, count) for (meant, chosen), count in pairs.most_common() if meant != chosen
    )


def same_name_and_value(reference: Concept, hypothesis: Concept) -> bool:
    """Compare values where the reference has one, and otherwise words."""
    if reference.name != hypothesis.name:
        return False
    if reference.value is None:
        return reference.text == hypothesis.text or words_of(reference.text) == words_of(hypothesis.text)
    return _same_value(reference.value, hypothesis.text if hypothesis.value is None else hypothesis.value)


def _same_value(expected: Any, found: Any) -> bool:
    if isinstance(expected, str) and isinstance(found, str):
        return _fold(expected) == _fold(found)
    if isinstance(expected, dict) and isinstance(found, dict):
        return expected.keys() == found.keys() and all(_same_value(expected[k], found[k]) for k in expected)
    if isinstance(expected, list | tuple) and isinstance(found, list | tuple):
        return len(expected) == len(found) and all(map(_same_value, expected, found))
    # To Python, True is 1.
    return isinstance(expected, bool) == isinstance(found, bool) and expected == found


def _fold(value: str) -> str:
    return unicodedata.normalize("NFD", value).casefold()


class Comparable(NamedTuple):
    """A parse's spans and labelled words, placed so that equal keys are the same answer."""

    spans: Located
    words: Located


def _comparable_labels(reference: Parse, hypothesis: Parse) -> tuple[Comparable, Comparable]:
    """Both parses' labels, by character offsets if the texts are equal and else by aligned words."""
    tokens = tokenise(reference.text)
    if reference.text == hypothesis.text:
        return _by_offsets(reference, tokens), _by_offsets(hypothesis, tokens)
    heard = tokenise(hypothesis.text)
    # A word that the reference lacks gets a position that no reference word has.
    positions = [-1 - index for index in range(len(heard))]
    # Names take part, so that of two equal words the one with the same label is paired.
    for edit, expected, found in align(_named_words(reference, tokens), _named_words(hypothesis, heard)):
        if edit is Edit.CORRECT and expected is not None and found is not None:
            positions[found] = expected
    return _by_words(reference, tokens, range(len(tokens))), _by_words(hypothesis, heard, positions)


def word_tags(parse: Parse, tokens: list[Token]) -> list[str]:
    """Each token's tag: `B-name` where a concept starts, `I-name` within one, and `O` outside."""
    tags = ["O"] * len(tokens)
    for concept in parse.concepts:
        for count, index in enumerate(_covered(concept, tokens)):
            tags[index] = f"{'I' if count else 'B'}-{concept.name}"
    return tags


def _by_offsets(parse: Parse, tokens: list[Token]) -> Comparable:
    # Where a wordless concept stands is arbitrary.
    spans: Located = Counter(
        (concept.name, (concept.start, concept.end) if concept.start < concept.end else ())
        for concept in parse.concepts
    )
    return Comparable(spans, _labelled_words(parse, tokens, range(len(tokens))))


def _by_words(parse: Parse, tokens: list[Token], positions: Sequence[int]) -> Comparable:
    spans: Located = Counter(
        (concept.name, tuple(positions[index] for index in _covered(concept, tokens)))
        for concept in parse.concepts
    )
    return Comparable(spans, _labelled_words(parse, tokens, positions))


def _labelled_words(parse: Parse, tokens: list[Token], positions: Sequence[int]) -> Located:
    return Counter(
        (concept.name, positions[index]) for concept in parse.concepts for index in _covered(concept, tokens)
    )


def _named_words(parse: Parse, tokens: list[Token]) -> list[tuple[str, str | None]]:
    names = {index: concept.name for concept in parse.concepts for index in _covered(concept, tokens)}
    return [(token.word, names.get(index)) for index, token in enumerate(tokens)]


def _covered(concept: Concept, tokens: list[Token]) -> list[int]:
    """The tokens that share a character with the concept."""
    start, end = concept.start, concept.end
    if start == end:
        return []
    return [index for index, token in enumerate(tokens) if token.start < end and start < token.end]


class Identified(Protocol):
    """Anything with an id, such as an utterance. If it also has a `place`, messages give that."""

    @property
    def id(self) -> str | int | None: ...


R = TypeVar("R", bound=Identified)
H = TypeVar("H", bound=Identified)


def pair_by_id(references: Sequence[R], hypotheses: Sequence[H]) -> list[tuple[R, H]]:
    """Each reference, in order, with the hypothesis of its id. `7` and `"7"` are one id.

    Where neither side has ids, pairs go by position. Missing, repeated or unmatched ids raise `InputError`.
    """
    if all(item.id is None for side in (references, hypotheses) for item in side):
        if len(references) != len(hypotheses):
            raise InputError(
                "", f"{len(references)} references but {len(hypotheses)} hypotheses, and no ids to pair them"
            )
        return list(zip(references, hypotheses, strict=True))
    expected, found = _index(references, "reference"), _index(hypotheses, "hypothesis")
    unanswered = [key for key in expected if key not in found]
    unexpected = [key for key in found if key not in expected]
    if unanswered or unexpected:
        causes = [
            f"no {lacking} for {_list_ids(keys)}"
            for lacking, keys in (("hypothesis", unanswered), ("reference", unexpected))
            if keys
        ]
        first: Identified = expected[unanswered[0]] if unanswered else found[unexpected[0]]
        raise InputError(_place_of(first), f"the ids do not match: {'; '.join(causes)}")
    return [(reference, found[key]) for key, reference in expected.items()]


def _index(items: Sequence[R], side: str) -> dict[str, R]:
    by_id: dict[str, R] = {}
    for number, item in enumerate(items, 1):
        if item.id is None:
            cause = f"{side} {number} has no id; give ids to all references and hypotheses, or to none"
            raise InputError(_place_of(item), cause)
        if str(item.id) in by_id:
            counts = Counter(str(other.id) for other in items if other.id is not None)
            repeated = [key for key, count in counts.items() if count > 1]
            raise InputError(_place_of(item), f"more than one {side} has {_list_ids(repeated)}")
        by_id[str(item.id)] = item
    return by_id


def _place_of(item: Identified) -> str:
    return getattr(item, "place", "")


def _list_ids(keys: list[str]) -> str:
    shown = ", ".join(map(repr, keys[:_IDS_SHOWN]))
    rest = f" and {len(keys) - _IDS_SHOWN} more" if len(keys) > _IDS_SHOWN else ""
    return f"{'id' if len(keys) == 1 else 'ids'} {shown}{rest}"
