"""Training on recogniser output: confusions, scales and the recalibrator."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fstslu.asr.confusions import Confusions, evidence_of
from fstslu.asr.estimation import Case, fit_recalibrator, fit_scales
from fstslu.asr.pooling import Meaning, Pool, meaning_of
from fstslu.asr.recalibration import Recalibrator, event_rows, intent_logs
from fstslu.asr.rescoring import SCALES, Rescorer
from fstslu.corpus import Parse
from fstslu.decode.pipeline import Decoder
from fstslu.decode.steps import pooled
from fstslu.features.vocabulary import BOUNDARY, UNKNOWN
from fstslu.lattice import WordLattice
from fstslu.lm.word_lm import train_language
from fstslu.model import Model
from fstslu.systems.base import ParseContext, Progress
from fstslu.values import Values

_FOLDS = 3
_ALIGNED_HYPOTHESES = 5
_MOST_TUNING_LINES, _TUNING_WIDTH = 2_000, 24
_FEWEST_LINES = 20
_MOST_MISHEARD = 20_000
_INTENT_ERROR = 0.5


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
