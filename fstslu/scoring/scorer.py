"""Scoring hypotheses against references."""

from collections import Counter
from collections.abc import Sequence

from fstslu.corpus import Parse, Utterance
from fstslu.corpus.spans import spoken_order
from fstslu.errors import FstsluError
from fstslu.scoring.alignment import Edit, align
from fstslu.scoring.calibration import Outcome, calibration
from fstslu.scoring.counts import ErrorCounts, MatchCounts
from fstslu.scoring.report import Confusion, Mistake, Report
from fstslu.scoring.spans import Located, comparable_labels
from fstslu.scoring.values import same_name_and_value

_NamePairs = Counter[tuple[str | None, str | None]]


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
        expected, found = comparable_labels(reference, hypothesis)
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
