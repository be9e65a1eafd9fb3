"""Small corpora written inline, and brute force to test against."""

import math
import re

import numpy as np

import fstslu
from fstslu.lattice import Graph

MARKED = re.compile(r"\[(.*?)\]\((\w+)\)")


def line(marked, intent=None, **values):
    """An utterance from text such as `to [Lyon](city)`."""
    text, concepts = "", []
    for at, piece in enumerate(pieces := MARKED.split(marked)):
        if at % 3 == 1:
            name = pieces[at + 1]
            concepts.append(fstslu.Concept(name, piece, len(text), len(text + piece), values.get(name)))
        text += piece if at % 3 < 2 else ""
    return fstslu.Parse(text, intent, tuple(concepts))


def values_of(parse):
    return {concept.name: concept.value for concept in parse.concepts}


def spans_of(parse):
    return [(concept.name, concept.start, concept.end) for concept in parse.concepts]


def random_graph(random, states=6, arcs=12, labels=3):
    """An acyclic transducer with at least one path."""
    pairs = [(state, state + 1) for state in range(states - 1)]
    pairs += [tuple(sorted(random.sample(range(states), 2))) for _ in range(arcs - len(pairs))]
    rows = [
        (*pair, random.randint(0, labels), random.randint(0, labels), 3 * random.random()) for pair in pairs
    ]
    return Graph.from_arcs(rows, {states - 1: 0.0, random.randrange(states): random.random()})


def all_paths(graph, state=0):
    """Every (cost, arcs) from a state, by plain recursion."""
    if graph.finals[state] < math.inf:
        yield graph.finals[state], []
    for arc, (source, target, _, _) in enumerate(graph.arcs.tolist()):
        if source == state:
            for cost, arcs in all_paths(graph, target):
                yield cost + graph.costs[arc], [arc, *arcs]


def shortest_path(fst):
    """The input and the output symbols of the path that OpenFst finds."""
    import pynini

    paths = pynini.shortestpath(fst).paths()
    tables = (fst.input_symbols(), paths.ilabels()), (fst.output_symbols(), paths.olabels())
    return [[table.find(label) for label in labels if label] for table, labels in tables]


def marks_of(parse):
    """The intent and concept symbols that a parse's path must output."""
    intent = ["out-of-scope"] if parse.out_of_scope else [f"intent:{parse.intent}"] * parse.has_intent_label
    return intent + [f"open:{concept.name}" for concept in parse.concepts]


def intent_score(strategy, frontend, sentence, intent_id):
    """What a strategy's own features give an intent."""
    from fstslu.features.templates import PER_ROW, SEEN, sentence_features
    from fstslu.features.vocabulary import WORD
    from fstslu.systems import STRATEGIES

    features = np.empty(PER_ROW * len(sentence) + SEEN, np.int32)
    features = features[: sentence_features(frontend.index, sentence, features)]
    own = {"one-pass-a": sentence[:, WORD], "one-pass-b": features}.get(STRATEGIES[strategy.kind], [])
    return sum(float(strategy.weights[feature, 0, intent_id]) for feature in own)


def check_gradient(arrays, loss, step, rate):
    """`step()` must move each array by `rate` times the slope of `loss()`, which may be 0."""
    before = [weights.copy() for weights in arrays]
    step()
    moves = [(old - new) / rate for old, new in zip(before, arrays, strict=True)]
    for weights, old in zip(arrays, before, strict=True):
        weights[:] = old
    random = np.random.default_rng(0)
    for weights, moved in zip(arrays, moves, strict=True):
        assert not weights.size or np.abs(moved).max() > 0.01
        places = [random.permutation(np.argwhere(kind))[:10] for kind in (moved != 0, moved == 0)]
        for place in map(tuple, np.concatenate(places)):
            middle, losses = weights[place], []
            for shift in (0.01, -0.01):
                weights[place] = middle + shift
                losses.append(loss())
            weights[place] = middle
            assert abs(moved[place] - (losses[0] - losses[1]) / 0.02) < 0.01


def chromium_command(profile):
    """Headless Chromium, with a folder of its own and no use of the network."""
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"]
    options += ["--window-size=1300,900", "--disable-background-networking", f"--user-data-dir={profile}"]
    return ["chromium", *options]
