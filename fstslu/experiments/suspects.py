"""Finding the lines of a corpus that are likeliest to be mislabelled."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from fstslu.corpus import Parse
from fstslu.experiments.folds import Round, Trainer, make_folds, readings, run_rounds
from fstslu.experiments.uncertainty import READINGS, Beliefs, Extent, span_of
from fstslu.model import Model
from fstslu.systems.base import Progress

# A model often finds nothing in words that are new to it, so its silence counts for less than a rival label.
_WEIGHT_OF_SILENCE = 0.5


class Suspect(NamedTuple):
    """A line, the parse of a model that never saw it, and how strongly they disagree, from 0 to 1."""

    line: Parse
    suggestion: Parse
    doubt: float

    @property
    def place(self) -> str:
        """The line's file and number, if it was read from a file."""
        return getattr(self.line, "place", "")

    def to_dict(self) -> dict[str, Any]:
        return {
            "place": self.place,
            "doubt": self.doubt,
            "line": self.line.to_dict(),
            "suggestion": self.suggestion.to_dict(),
        }


def find_suspects(
    corpus: Sequence[Parse],
    train: Trainer,
    folds: int = 5,
    *,
    seed: int = 0,
    now: datetime | None = None,
    jobs: int = 1,
    progress: Progress = lambda step, done, total: None,
) -> list[Suspect]:
    """The lines whose intent or spans a model of the other folds disputes, the most doubtful first."""
    clock = now or datetime.now()

    def judge(model: Model, line: Parse) -> tuple[Parse, float]:
        # Most lines are agreed on, and need no search for rival readings.
        (best,) = readings(model, line, clock)
        if _spans(best) == _spans(line) and not _intents_differ(line, best):
            return best, 0.0
        beliefs = Beliefs.of(readings(model, line, clock, READINGS))
        return beliefs.best, _doubt(line, beliefs)

    rounds = [
        Round(train, [corpus[at] for at in fold.training], [corpus[at] for at in fold.held_out])
        for fold in make_folds(corpus, folds, seed)
    ]
    suspects = (
        Suspect(line, suggestion, doubt)
        for one, verdicts in zip(rounds, run_rounds(rounds, judge, jobs, progress), strict=True)
        for line, (suggestion, doubt) in zip(one.held_out, verdicts, strict=True)
        if doubt > 0
    )
    return sorted(suspects, key=lambda it: -it.doubt)


def _doubt(line: Parse, beliefs: Beliefs) -> float:
    """The widest margin by which the model prefers a label of its own to the line's."""
    best, margins = beliefs.best, [0.0]
    given, found = _spans(line), _spans(best)
    if _intents_differ(line, best):
        margin = beliefs.intents[best.intent] - beliefs.intents.get(line.intent, 0.0)
        margins.append(margin * (_WEIGHT_OF_SILENCE if best.out_of_scope else 1))
    for span in found - given:
        rivals = (beliefs.spans.get(it, 0.0) for it in given if _overlap(it, span))
        margins.append(beliefs.spans[span] - max(rivals, default=0.0))
    for span in given - found:
        if not any(_overlap(it, span) for it in found):
            absent = beliefs.intents.get(best.intent, 1.0) * (1 - beliefs.spans.get(span, 0.0))
            margins.append(_WEIGHT_OF_SILENCE * absent)
    return max(margins)


def _intents_differ(line: Parse, best: Parse) -> bool:
    return line.has_intent_label and best.has_intent_label and line.intent != best.intent


def _spans(line: Parse) -> set[Extent]:
    # Where a wordless concept stands is arbitrary.
    return {span_of(concept) for concept in line.concepts if concept.start < concept.end}


def _overlap(first: Extent, second: Extent) -> bool:
    return first[1] < second[2] and second[1] < first[2]
