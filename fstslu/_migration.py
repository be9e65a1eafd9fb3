"""Bringing the state of an older model file up to the present format."""

from collections.abc import Callable

import numpy as np

from fstslu._io.storage import State


def _from_format_1(model: State) -> None:
    """Format 1 has no rejector, and nothing on negation or closed concepts. Its classifier stands in."""
    model["values"]["closed"] = {}
    decoder = model["decoder"]
    decoder |= {"negation": {}, "refused": [], "label_noise": 0.0}
    if not (frontend := decoder["basis"]):
        return
    classifier, intents = frontend["maxent"], frontend["labels"]["intents"][:-1]
    classifier["inverse_temperature"] = classifier.pop("sharpness")
    if recalibrator := decoder["listener"]["judge"]:
        recalibrator["events"] = recalibrator.pop("claims")
    first = len(frontend["vocabulary"]["traits"]) + 1
    words = slice(first, first + len(frontend["pair_starts"]) - 1)
    # A word's weight is positive where the intent's sentences have it.
    weights = classifier["weights"][words, : len(intents)] * classifier["sizes"][words, 1:]
    if len(intents) == 1:
        weights = classifier["sizes"][words, :1]
    owners, own_intents = np.nonzero(weights > 0)
    starts = owners.searchsorted(np.arange(len(weights) + 1))
    frontend["rejector"] = {
        "starts": starts.astype(np.int32),
        "intents": own_intents.astype(np.int32),
        "keywords": np.float32(0.6) / np.sqrt(np.diff(starts)[owners], dtype=np.float32),
        "rates": np.tile(np.array([0.3, 0.3, 0.3, 0.0], np.float32), (len(intents), 1)),
        "cut": 0.0 if len(intents) > 1 else -1.0,
        "spread": 2.0,
        "threshold": classifier["threshold"],
    }
    from fstslu.negation.scope import negation_words

    cues = negation_words(frontend["language"]).cues
    # The rows before the vocabulary's words are those of the unknown word and the boundary.
    rows = [row for row, word in enumerate(frontend["vocabulary"]["words"], 2) if word in cues]
    for intent, has_negation in zip(intents, (weights[rows] > 0).any(axis=0), strict=True):
        if has_negation:
            decoder["negation"][intent] = [["<wish>"], [], []]


MIGRATIONS: dict[int, Callable[[State], None]] = {1: _from_format_1}
"""For each older format, the step to the next one."""
