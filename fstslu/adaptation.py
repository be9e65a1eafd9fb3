"""Training on recogniser output: further lines for the systems, then confusions, scales and the judge."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fstslu.corpus import Parse
from fstslu.decoder import Decoder
from fstslu.features.vocabulary import BOUNDARY, UNKNOWN
from fstslu.hearing.confusions import Confusions, evidence_of
from fstslu.hearing.estimation import Case, fit_judge, fit_scales
from fstslu.hearing.judge import Judge, claim_rows, intent_logs
from fstslu.hearing.language import train_language
from fstslu.hearing.listener import SCALES, Listener
from fstslu.hearing.pooling import Meaning, Pool, meaning_of
from fstslu.lattice import WordLattice
from fstslu.model import Model
from fstslu.systems.protocol import Progress, Setting
from fstslu.values import Values

_FOLDS = 3
_ALIGNED_HYPOTHESES = 5
_MOST_TUNING_LINES, _TUNING_WIDTH = 2_000, 24
_FEWEST_LINES = 20
_MOST_MISHEARD = 20_000
_INTENT_ERROR = 0.5


class Heard(NamedTuple):
    """A labelled utterance and what a recogniser made of it."""

    line: Parse
    lattice: WordLattice
    setting: Setting
    is_training: bool


def adapted(decoder: Decoder, lines: Sequence[Parse], heard: Sequence[Heard], progress: Progress) -> Listener:
    """The listener for `decoder`. `lines` are the training transcripts.

    Each utterance is decoded with a language model and confusions that have not seen it.
    """
    listener = decoder.listener
    assert listener and decoder.basis
    count, labels = listener.vocabulary.word_count, decoder.basis.labels
    written = Counter(word for it in heard for word in it.lattice.vocabulary[0])
    known = set(listener.words)
    misheard = [
        word for word, times in written.most_common(_MOST_MISHEARD) if times > 1 and word not in known
    ]
    # A blank judge makes the search give the recogniser's own strings too.
    listener = replace(listener, misheard=misheard, judge=Judge.blank(len(labels.intents)))
    evidence = []
    for it in heard:
        strings = listener.search(it.lattice, _ALIGNED_HYPOTHESES)[1]
        hypotheses = [tuple(word for _, word in rows) for rows in strings.rows] if strings else []
        evidence.append(evidence_of(listener.ids(WordLattice.of(it.line.text))[1:].tolist(), hypotheses))
    confusions = Confusions.learn(evidence, listener.word_count)
    if len(heard) < _FEWEST_LINES:
        return replace(listener, confusions=confusions, judge=None)

    # Several recognisers may have heard one line, which must stay in one fold.
    fold_of = {key: number % _FOLDS for number, key in enumerate(dict.fromkeys(id(it.line) for it in heard))}
    folds = [fold_of[id(it.line)] for it in heard]
    sentences = [np.append(listener.ids(WordLattice.of(line.text))[1:], BOUNDARY) for line in lines]
    blind = []
    for fold in range(_FOLDS):
        seen = [it for it, line in zip(sentences, lines, strict=True) if fold_of.get(id(line)) != fold]
        words = np.concatenate([*seen, [UNKNOWN, BOUNDARY]])
        ngrams = train_language(np.where(words < count, words, UNKNOWN), count)
        others = Confusions.learn(
            (it for it, own in zip(evidence, folds, strict=True) if own != fold), listener.word_count
        )
        blind.append(replace(listener, ngrams=ngrams, confusions=others))

    scales = SCALES
    tuning = sorted(zip(heard, folds, strict=True), key=lambda pair: pair[0].is_training)[:_MOST_TUNING_LINES]
    for done in range(2):
        progress("scales", done, 2)
        scales = _tuned_scales([replace(it, scales=scales, judge=None) for it in blind], tuning, decoder)
    progress("scales", 2, 2)
    blind, cases = [replace(it, scales=scales) for it in blind], []
    for it, fold in zip(heard, folds, strict=True):
        cases.append(_case(decoder, blind[fold], it))
        progress("judge", len(cases), len(heard))
    judge = fit_judge([case for case in cases if case], len(labels.intents))
    return replace(listener, confusions=confusions, scales=scales, judge=judge)


def _meanings(parse: Parse, values: Values, setting: Setting) -> Counter[Meaning]:
    meanings = Counter[Meaning]()
    for concept in parse.concepts:
        name, text, value = concept.name, parse.text[concept.start : concept.end], concept.value
        # A labelled date may count from a day that the line does not give. No hypothesis would then match it.
        if value is None or (text and values.depends_on_time(name)):
            value = values.value(name, text, setting)
        meanings[meaning_of(name, value)] += 1
    return meanings


def _tuned_scales(blind: list[Listener], tuning: list[tuple[Heard, int]], decoder: Decoder) -> np.ndarray:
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


def _case(decoder: Decoder, listener: Listener, heard: Heard) -> Case | None:
    assert decoder.basis
    parts, labels, line = listener.listen(heard.lattice)[1], decoder.basis.labels, heard.line
    if not parts:
        return None
    _, words, expected = max(parts, key=lambda part: part.share)
    pool, truth = decoder.vote(words, heard.setting)[1], _meanings(line, decoder.values, heard.setting)
    assert isinstance(pool, Pool)
    group = (
        labels.intents.index(line.intent) if line.has_intent_label and line.intent in labels.intents else -1
    )
    truths = [truth[meaning] > times for meaning, times in pool.overall]
    return Case(expected, intent_logs(pool, labels), group, *claim_rows(pool.overall), truths)
