"""A beam search from left to right, in which the machines vote at each token given the tags before it."""

import math
from typing import Any

import numpy as np

from fstslu._jit import kernel, subroutine
from fstslu.features.conjunctions import Buckets, intent_features
from fstslu.features.tagset import CLOSE_LABEL, FIRST_OPEN_LABEL
from fstslu.features.vocabulary import START
from fstslu.systems.discriminative import add_arc, add_empty, classified, likeliest, prepare
from fstslu.systems.sparse import SparseWeights, add_weights
from fstslu.systems.svm.features import PER_SAMPLE, history_features, word_features

_WIDTH = 16
# Every hypothesis needs a vote of its own, so the search is narrower than a chain model's.
_SHARE_OF_BEAM = 0.5
# A machine has nothing against a tag that wins by this margin.
_LEAD = 0.3
# Votes against each tag but the empty one. Without them, too many concepts are inserted.
_HANDICAP = 0.45
# The cost of one vote against.
_SHARPNESS = 3.0
# A hypothesis: its last tag, its last opening tag, and its state. The next state has its concept closed.
_TAG, _EARLIER, _STATE = range(3)


@subroutine
def _vote(margins: np.ndarray, machines: np.ndarray, tags: np.ndarray, count: int, costs: np.ndarray) -> None:
    """Write the cost of each of `count` rising tags. A tag pays by how far it falls short in each pair."""
    for at in range(count):
        costs[at] = _HANDICAP if tags[at] else 0.0
    for at in range(count):
        row, total = machines[tags[at]], 0.0
        for other in range(at + 1, count):
            margin = margins[np.uint32(row[np.uint32(tags[other])])]
            total += max(_LEAD - margin, 0.0)
            costs[other] += max(_LEAD + margin, 0.0)
        costs[at] += total
    least, total = math.inf, 0.0
    for at in range(count):
        least = min(least, costs[at])
    for at in range(count):
        costs[at] = _SHARPNESS * (costs[at] - least)
        total += math.exp(-costs[at]) if costs[at] < 20 else 0.0
    for at in range(count):
        costs[at] += math.log(total)


@kernel
def lattice_arcs(
    model: Any, records: bytes, costs: np.ndarray, intent_labels: np.ndarray, beam: float, arcs: np.ndarray
) -> tuple[int, int]:
    """See `Discriminative.write_arcs`."""
    frontend, tokens, starts, longest, features, posteriors = prepare(model[0], records)
    buckets, weights, machines = Buckets(*model[1]), SparseWeights(*model[2]), model[3]
    active = np.empty(PER_SAMPLE, np.int32)
    by_words, margins = np.empty((longest, model[4]), np.float32), np.empty(model[4], np.float32)
    possible, votes = np.empty(len(machines), np.int32), np.empty(len(machines))
    beams, paid = np.empty((2, _WIDTH, 3), np.int64), np.empty((2, _WIDTH))
    count = last = int(starts[0])
    limit, beam = np.float64(math.inf), beam * _SHARE_OF_BEAM
    for number in range(len(starts) - 1):
        sentence = tokens[starts[number] : starts[number + 1]]
        if not classified(frontend, sentence, features, posteriors):
            count = add_empty(arcs, count, intent_labels, costs[number])
            continue
        for at in range(len(sentence) - 1):
            for machine in range(len(margins)):
                by_words[at, machine] = 0.0
            add_weights(
                weights, active, word_features(frontend.index, buckets, sentence, at, active), by_words[at]
            )
        intent_id = likeliest(posteriors)
        limit = min(limit, costs[number] - math.log(posteriors[intent_id]) + beam)
        while posteriors[intent_id] > 0 and costs[number] - math.log(posteriors[intent_id]) <= limit:
            cost = costs[number] - math.log(posteriors[intent_id])
            room = min(limit - cost, beam)
            count = add_arc(arcs, count, 0, last + 1, 0, intent_labels[intent_id], cost)
            beams[0, 0, _TAG], beams[0, 0, _EARLIER], beams[0, 0, _STATE], paid[0, 0] = 0, 0, last + 1, 0.0
            width, last = 1, last + 2
            for at in range(len(sentence) - 1):
                old, new, old_paid, new_paid = (
                    beams[at % 2],
                    beams[1 - at % 2],
                    paid[at % 2],
                    paid[1 - at % 2],
                )
                grown, best = 0, math.inf
                for _ in range(width):
                    # The cheapest first, so that a full beam turns away only the worse.
                    source = 0
                    for other in range(width):
                        source = other if old_paid[other] < old_paid[source] else source
                    spent, old_paid[source] = old_paid[source], math.inf
                    tag, earlier, state = old[source, _TAG], old[source, _EARLIER], old[source, _STATE]
                    if spent > best + room:
                        break
                    if tag:
                        count = add_arc(arcs, count, state, state + 1, 0, CLOSE_LABEL, 0.0)
                    choices = 0
                    for rival in frontend.state_tags[
                        frontend.state_starts[intent_id] : frontend.state_starts[intent_id + 1]
                    ]:
                        possible[choices] = rival
                        choices += rival % 2 or rival == 0 or (tag > 0 and rival == earlier + 1)
                    for machine in range(len(margins)):
                        margins[machine] = by_words[at, machine]
                    used = intent_features(buckets, sentence, at, intent_id, active)
                    used += history_features(buckets, sentence, at, tag, earlier, active[used:])
                    add_weights(weights, active, used, margins)
                    _vote(margins, machines, possible, choices, votes)
                    for _ in range(choices):
                        choice = 0
                        for other in range(choices):
                            choice = other if votes[other] < votes[choice] else choice
                        cost, votes[choice], chosen = votes[choice], math.inf, possible[choice]
                        best = min(best, spent + cost)
                        if spent + cost > best + room:
                            break
                        opening, target = chosen if chosen % 2 else earlier, 0
                        while target < grown and (
                            new[target, _TAG] != chosen or new[target, _EARLIER] != opening
                        ):
                            target += 1
                        if target == _WIDTH:
                            continue
                        if target == grown:
                            new[target, _TAG], new[target, _EARLIER], new[target, _STATE] = (
                                chosen,
                                opening,
                                last + 1,
                            )
                            new_paid[target], grown, last = math.inf, grown + 1, last + 2
                        new_paid[target] = min(new_paid[target], spent + cost)
                        origin = state + (tag > 0 and chosen != earlier + 1)
                        mark = FIRST_OPEN_LABEL + chosen // 2 if chosen % 2 else 0
                        count = add_arc(
                            arcs, count, origin, new[target, _STATE], sentence[at, START], mark, cost
                        )
                width = grown
            for ending in beams[(len(sentence) - 1) % 2, :width]:
                count = add_arc(arcs, count, ending[_STATE], -1, 0, CLOSE_LABEL if ending[_TAG] else 0, 0.0)
            posteriors[intent_id] = 0.0
            intent_id = likeliest(posteriors)
    return count, last + 1
