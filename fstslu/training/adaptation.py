"""Training on recogniser output: confusions, scales and the recalibrator."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from scipy.special import expit, log_softmax

from fstslu.asr.confusions import Confusions, evidence_of
from fstslu.asr.pooling import Meaning, Pool, meaning_of
from fstslu.asr.recalibration import (
    EVENT_BUCKETS,
    NGRAM_BUCKETS,
    SUMMARIES,
    ExpectedNgrams,
    Recalibrator,
    event_buckets,
    event_rows,
    intent_logs,
)
from fstslu.asr.rescoring import SCALES, Rescorer
from fstslu.asr.search import RECOGNISER, TERMS
from fstslu.corpus import Parse
from fstslu.decode.pipeline import Decoder
from fstslu.decode.steps import pooled
from fstslu.features.vocabulary import BOUNDARY, UNKNOWN
from fstslu.lattice import WordLattice
from fstslu.lm.word_lm import train_language
from fstslu.model import Model
from fstslu.systems.base import ParseContext, Progress
from fstslu.values import Values

_SCALE_PENALTY, _INTENT_PENALTY, _CLAIM_PENALTY = 10.0, 2.0, 4.0
_ITERATIONS = 40
_LEAST_RECOGNISER_SCALE = 0.02
_FOLDS = 3
_ALIGNED_HYPOTHESES = 5
_MOST_TUNING_LINES, _TUNING_WIDTH = 2_000, 24
_FEWEST_LINES = 20
_MOST_MISHEARD = 20_000
_INTENT_ERROR = 0.5


class Case(NamedTuple):
    """What the recalibrator sees of one utterance, and the truth. An unknown `intent_id` is -1."""

    expected: ExpectedNgrams
    intent_logs: np.ndarray
    intent_id: int
    hashes: np.ndarray
    summaries: np.ndarray
    truths: list[bool]


def _fitted(
    loss: Callable[[np.ndarray], tuple[float, np.ndarray]], prior: np.ndarray, penalty: float
) -> np.ndarray:
    def penalised(weights: np.ndarray) -> tuple[float, np.ndarray]:
        (value, gradient), moved = loss(weights), weights - prior
        return value + penalty * (moved @ moved) / 2, gradient + penalty * moved

    return minimize(
        penalised, prior, jac=True, method="L-BFGS-B", options={"maxiter": _ITERATIONS, "maxcor": 5}
    ).x


def fit_scales(
    terms: Sequence[np.ndarray], errors: Sequence[Sequence[float]], scales: np.ndarray, prior: np.ndarray
) -> np.ndarray:
    """Make each utterance's strings with the fewest errors the likeliest. `scales` gave the `terms`."""
    sizes, table = list(map(len, terms)), np.vstack(terms)
    starts, features = np.cumsum([0, *sizes[:-1]]), table[:, :TERMS]
    merged = table[:, TERMS] - features @ scales
    worse = np.concatenate([np.where(np.array(it) > min(it), np.inf, 0.0) for it in errors])

    def summed(costs: np.ndarray) -> tuple[float, np.ndarray]:
        least = np.minimum.reduceat(costs, starts)
        masses = np.exp(least.repeat(sizes) - costs)
        totals = np.add.reduceat(masses, starts)
        return (least - np.log(totals)).sum(), (masses / totals.repeat(sizes)) @ features

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        good, every = summed(features @ weights + merged + worse), summed(features @ weights + merged)
        return good[0] - every[0], good[1] - every[1]

    fitted = _fitted(loss, prior, _SCALE_PENALTY)
    fitted[RECOGNISER] = max(fitted[RECOGNISER], _LEAST_RECOGNISER_SCALE)
    return fitted


def _matrix(
    columns: Sequence[np.ndarray], values: Sequence[np.ndarray], width: int
) -> tuple[csr_matrix, np.ndarray]:
    """The rows over the columns that occur often enough to learn from, and those columns."""
    ends = np.cumsum([0, *map(len, columns)])
    matrix = csr_matrix((np.concatenate(values), np.concatenate(columns), ends), (len(columns), width))
    used = np.flatnonzero(np.bincount(matrix.indices, minlength=width) > 2)
    return matrix[:, used], used


def fit_recalibrator(cases: Sequence[Case], intent_count: int) -> Recalibrator:
    """Each part starts from agreeing with the systems."""
    recalibrator = Recalibrator.blank(intent_count)
    if intent_count > 1 and (labelled := [case for case in cases if case.intent_id >= 0]):
        recalibrator = recalibrator._replace(trust=_fit_intents(labelled, recalibrator.intents))
    if any(case.truths for case in cases):
        _fit_claims(cases, recalibrator)
    return recalibrator


def _fit_intents(cases: Sequence[Case], into: np.ndarray) -> float:
    columns, values = zip(*(case.expected for case in cases), strict=True)
    matrix, used = _matrix(columns, values, NGRAM_BUCKETS)
    logs, truths = (
        np.array([case.intent_logs for case in cases]),
        (np.arange(len(cases)), [case.intent_id for case in cases]),
    )
    # On the n-grams' scale, so that one step size suits all.
    logs, unit = logs / 10, 10.0

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = log_softmax(weights[0] * logs + matrix @ weights[1:].reshape(-1, logs.shape[1]), axis=1)
        errors = np.exp(scores)
        errors[truths] -= 1
        return -scores[truths].sum(), np.append((errors * logs).sum(), matrix.T @ errors)

    weights = _fitted(loss, np.append(unit, np.zeros(len(used) * logs.shape[1])), _INTENT_PENALTY)
    into[used] = weights[1:].reshape(-1, logs.shape[1])
    return float(weights[0] / unit)


def _fit_claims(cases: Sequence[Case], into: Recalibrator) -> None:
    columns = [row.ravel() for case in cases for row in event_buckets(case.hashes, case.expected)]
    values = [np.tile(case.expected.values, 2) for case in cases for _ in case.truths]
    matrix, used = _matrix(columns, values, EVENT_BUCKETS)
    summaries = np.vstack([case.summaries for case in cases])
    truths = np.array([truth for case in cases for truth in case.truths])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = summaries @ weights[:SUMMARIES] + matrix @ weights[SUMMARIES:]
        errors = expit(odds) - truths
        return (np.logaddexp(0, odds) - odds * truths).sum(), np.append(errors @ summaries, matrix.T @ errors)

    weights = _fitted(loss, np.append(into.summaries, np.zeros(len(used))), _CLAIM_PENALTY)
    into.summaries[:], into.events[used] = weights[:SUMMARIES], weights[SUMMARIES:]


class AsrExample(NamedTuple):
    """A labelled utterance and what a recogniser made of it."""

    line: Parse
    lattice: WordLattice
    setting: ParseContext
    is_training: bool


def adapted(
    decoder: Decoder, lines: Sequence[Parse], heard: Sequence[AsrExample], progress: Progress
) -> Rescorer:
    """The rescorer for `decoder`. `lines` are the training transcripts.

    Each utterance is decoded with a language model and confusions that have not seen it.
    """
    rescorer = decoder.rescorer
    assert rescorer and decoder.frontend
    count, labels = rescorer.vocabulary.word_count, decoder.frontend.labels
    written = Counter(word for it in heard for word in it.lattice.vocabulary[0])
    known = set(rescorer.words)
    misheard = [
        word for word, times in written.most_common(_MOST_MISHEARD) if times > 1 and word not in known
    ]
    # A blank recalibrator makes the search give the recogniser's own strings too.
    rescorer = replace(rescorer, misheard=misheard, recalibrator=Recalibrator.blank(len(labels.intents)))
    evidence = []
    for it in heard:
        strings = rescorer.search(it.lattice, _ALIGNED_HYPOTHESES)[1]
        hypotheses = [tuple(word for _, word in rows) for rows in strings.rows] if strings else []
        evidence.append(evidence_of(rescorer.ids(WordLattice.of(it.line.text))[1:].tolist(), hypotheses))
    confusions = Confusions.learn(evidence, rescorer.word_count)
    if len(heard) < _FEWEST_LINES:
        return replace(rescorer, confusions=confusions, recalibrator=None)

    # Several recognisers may have heard one line, which must stay in one fold.
    fold_of = {key: number % _FOLDS for number, key in enumerate(dict.fromkeys(id(it.line) for it in heard))}
    folds = [fold_of[id(it.line)] for it in heard]
    sentences = [np.append(rescorer.ids(WordLattice.of(line.text))[1:], BOUNDARY) for line in lines]
    blind = []
    for fold in range(_FOLDS):
        seen = [it for it, line in zip(sentences, lines, strict=True) if fold_of.get(id(line)) != fold]
        words = np.concatenate([*seen, [UNKNOWN, BOUNDARY]])
        ngrams = train_language(np.where(words < count, words, UNKNOWN), count)
        others = Confusions.learn(
            (it for it, own in zip(evidence, folds, strict=True) if own != fold), rescorer.word_count
        )
        blind.append(replace(rescorer, ngrams=ngrams, confusions=others))

    scales = SCALES
    tuning = sorted(zip(heard, folds, strict=True), key=lambda pair: pair[0].is_training)[:_MOST_TUNING_LINES]
    for done in range(2):
        progress("scales", done, 2)
        scales = _tuned_scales(
            [replace(it, scales=scales, recalibrator=None) for it in blind], tuning, decoder
        )
    progress("scales", 2, 2)
    blind, cases = [replace(it, scales=scales) for it in blind], []
    for it, fold in zip(heard, folds, strict=True):
        cases.append(_case(decoder, blind[fold], it))
        progress("recalibrator", len(cases), len(heard))
    recalibrator = fit_recalibrator([case for case in cases if case], len(labels.intents))
    return replace(rescorer, confusions=confusions, scales=scales, recalibrator=recalibrator)


def _meanings(parse: Parse, values: Values, setting: ParseContext) -> Counter[Meaning]:
    meanings = Counter[Meaning]()
    for concept in parse.concepts:
        name, text, value = concept.name, parse.text[concept.start : concept.end], concept.value
        # A labelled date may count from a day that the line does not give. No hypothesis would then match it.
        if value is None or (text and values.depends_on_time(name)):
            value = values.value(name, text, setting)
        meanings[meaning_of(name, value)] += 1
    return meanings


def _tuned_scales(
    blind: list[Rescorer], tuning: list[tuple[AsrExample, int]], decoder: Decoder
) -> np.ndarray:
    terms, errors, values = [], [], decoder.values
    for (line, lattice, setting, _), fold in tuning:
        strings = blind[fold].search(lattice, _TUNING_WIDTH)[0]
        words, truth = blind[fold].lattice(lattice, strings), _meanings(line, values, setting)
        counts = []
        texts = [words.spell(labels)[0] for labels, _ in words.strings()] if len(strings.ends) else []
        for parse in Model(decoder, setting.grammar).parse_batch(
            texts, now=setting.now, context=setting.context
        ):
            found = _meanings(parse, values, setting)
            counts.append(
                (truth - found).total()
                + (found - truth).total()
                + _INTENT_ERROR * (parse.intent != line.intent)
            )
        if counts:
            terms.append(strings.terms)
            errors.append(counts)
    return fit_scales(terms, errors, blind[0].scales, SCALES) if terms else SCALES


def _case(decoder: Decoder, rescorer: Rescorer, heard: AsrExample) -> Case | None:
    assert decoder.frontend
    parts, labels, line = rescorer.rescore(heard.lattice)[1], decoder.frontend.labels, heard.line
    if not parts:
        return None
    _, words, expected = max(parts, key=lambda part: part.share)
    pool, truth = pooled(decoder, words, heard.setting), _meanings(line, decoder.values, heard.setting)
    assert isinstance(pool, Pool)
    intent_id = (
        labels.intents.index(line.intent) if line.has_intent_label and line.intent in labels.intents else -1
    )
    truths = [truth[meaning] > times for meaning, times in pool.overall]
    return Case(expected, intent_logs(pool, labels), intent_id, *event_rows(pool.overall), truths)
