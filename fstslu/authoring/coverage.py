"""How much of a corpus a grammar understands, and which words it lacks."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from fstslu.authoring.explain import Trial, try_sentence
from fstslu.corpus import Utterance
from fstslu.corpus.formats.jsonl import same_json
from fstslu.errors import FstsluError, InputError
from fstslu.grammar.builtin.finder import this_minute
from fstslu.grammar.compiled import Grammar
from fstslu.grammar.examples import unpaired
from fstslu.lattice import WordLattice

OUTCOMES = ("exact", "slips", "wrong", "unmatched")
_WORDS_REPORTED = 20


@dataclass
class Coverage:
    """Counts of each outcome. An utterance counts under its label, or else under the intent that it got.

    Utterances labelled out of scope are counted apart, since for them no match is the right answer.
    `unknown_words` counts the unmatched utterances that have each word which the grammar lacks.
    """

    total: Counter[str] = field(default_factory=Counter)
    intents: dict[str, Counter[str]] = field(default_factory=dict)
    out_of_scope: Counter[str] = field(default_factory=Counter)
    unknown_words: Counter[str] = field(default_factory=Counter)
    misses: list[tuple[str, Utterance, Trial]] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        """The counts as JSON data, with the commonest intents and unknown words first."""
        intents = sorted(self.intents.items(), key=lambda it: (-it[1].total(), it[0]))
        return {
            **_counts(self.total),
            "intents": {name: _counts(counts) for name, counts in intents},
            "out_of_scope": {"utterances": self.out_of_scope.total(), "accepted": self.out_of_scope["wrong"]},
            "unknown_words": dict(self.unknown_words.most_common(_WORDS_REPORTED)),
            "misses": [
                {"outcome": outcome, "place": line.place, **trial.parse.to_dict()}
                for outcome, line, trial in self.misses
            ],
        }


def measure_coverage(grammar: Grammar, corpus: Sequence[Utterance], now: datetime | None = None) -> Coverage:
    """Try each line with its own `now`, `context` and `lists`. Concepts are judged if any line has some."""
    coverage, now = Coverage(), now or this_minute()
    has_concepts = any(line.concepts for line in corpus)
    lists, current = None, grammar
    for line in corpus:
        try:
            if not same_json(line.lists, lists):
                lists, current = line.lists, grammar.with_lists(line.lists or {})
            trial = try_sentence(current, line.text, line.now or now, line.context or {})
        except FstsluError as error:
            raise InputError(line.place, str(error)) from None
        outcome = _outcome(line, trial, has_concepts)
        if outcome == "wrong" or (outcome == "unmatched" and not line.out_of_scope):
            coverage.misses.append((outcome, line, trial))
        if line.out_of_scope:
            coverage.out_of_scope[outcome] += 1
            continue
        coverage.total[outcome] += 1
        if intent := line.intent or trial.parse.intent:
            coverage.intents.setdefault(intent, Counter())[outcome] += 1
        if outcome == "unmatched":
            coverage.unknown_words.update(list(dict.fromkeys(_unknown_words(current, line.text, now))))
    return coverage


def _outcome(line: Utterance, trial: Trial, has_concepts: bool) -> str:
    if trial.match is None:
        return "unmatched"
    if line.has_intent_label and line.intent != trial.parse.intent:
        return "wrong"
    if has_concepts and any(unpaired(line.concepts, trial.parse.concepts)):
        return "wrong"
    return "slips" if trial.match.edits else "exact"


def _unknown_words(grammar: Grammar, text: str, now: datetime) -> Iterator[str]:
    lattice = WordLattice.from_text(text)
    heard = grammar.hear_all_forms(lattice)
    pieces = grammar.classes_in(heard, lattice, now) + [it for pieces in heard.leaving for it in pieces]
    known = {label for it in pieces if it.symbol in grammar.sentences.labels for label in it.labels}
    return (word.word for label, word in enumerate(lattice.words, 1) if label not in known)


def _counts(outcomes: Counter[str]) -> dict[str, int]:
    return {"utterances": outcomes.total(), **{outcome: outcomes[outcome] for outcome in OUTCOMES}}
