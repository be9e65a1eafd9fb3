"""How far a sentence is in scope: by the classifier, the tagger's concepts and the words left over."""

import math
from typing import Any, NamedTuple

import numpy as np

from fstslu._io.storage import State, array, offsets
from fstslu._jit import called, kernel, subroutine, wide
from fstslu.features.examples import Examples
from fstslu.features.sentences import feature_room, intent_features
from fstslu.features.templates import BEFORE, CLASS_COUNT, FIRST_CLASS, PLACES, Index, find_pairs, unpack
from fstslu.features.vocabulary import CATEGORY, CONTENT, DETERMINER, KIND, NUMERAL, QUESTION, STEM, WORD
from fstslu.intent.classifier import Classifier, classify

TERMS = {
    "the classifier's score for the intent": 0.43,
    "its two most telling keywords": 1.6,
    "the concepts' confidences": 0.7,
    "no content word of the intent": -0.7,
    "share of unexplained words, where values are seldom new": -2.3,
    "share of unexplained words, where wordings are seldom new": -1.1,
    "an unexplained noun phrase beside at most one known word": -1.0,
    "content words that only other intents have": 1.5,
    "unknown words that start like one of the intent's": 0.6,
    "concepts that the intent usually has, and this sentence lacks": -0.6,
    "a question word that the intent lacks": -0.6,
}
"""The in-scope score sums these terms. The weights, from a logistic regression, were adjusted on dev sets."""
(
    _SCORE,
    _KEYWORDS,
    _CONCEPTS,
    _NO_CONTENT,
    _NEW_VALUES,
    _NEW_WORDS,
    _OBJECT,
    _BORROWED,
    _STEMS,
    _MISSING,
    _QUESTION,
) = range(len(TERMS))
_WEIGHTS = tuple(TERMS.values())
# How fast the log odds of out of scope fall as the score rises.
_STEEPNESS = 2.5
# By how many spreads the cut moves with the threshold's log odds.
_THRESHOLD_REACH = 0.6
# A verb with a new object is as likely out of scope as not, if this share of its intent's sentences has one.
_EVEN_OBJECT_SHARE, _OBJECT_SCALE = 0.04, 0.6
_UNSURE_ODDS = 0.3
# Taken off the missing concepts, so that one cut suits intents with and without concepts.
_USUALLY_MISSED = 0.42
# A keyword below this weight was seen in passing, and so is partly new as an object.
_PASSING, _PASSING_NOVELTY = 0.1, 0.4
# A stem with this weight, of 127 at most, is the intent's own.
_OWN_STEM = 100
# A word inside a value says less of the intent than one outside.
_IN_VALUE = 0.6


class Rejector(NamedTuple):
    """Word `w` occurs with the `intents` from `starts[w]` up to `starts[w + 1]`, with a weight in `keywords`.

    `rates` has for each intent how often a sentence brings a new word in a value, how often one outside,
    and how often a new object for its verb; then how many concepts it has.
    At a `threshold` of one half, a sentence that scores below `cut` is rejected. `spread` is the scores'.
    """

    starts: np.ndarray
    intents: np.ndarray
    keywords: np.ndarray
    rates: np.ndarray
    cut: float = 0.0
    spread: float = 1.0
    threshold: float = 0.5

    @classmethod
    def of(cls, examples: Examples, chosen: np.ndarray, word_count: int, intent_count: int) -> "Rejector":
        """Count the distinct chosen sentences. `intent_count` leaves out the null intent."""
        sizes, chosen = np.diff(examples.starts), chosen & (examples.intent_ids < intent_count)
        # A repeated line would hide how often words are new.
        hashes = np.add.reduceat(
            (examples.tokens[:, WORD].astype(np.int64) ** 2 * 2654435761) >> 8, examples.starts[:-1]
        )
        firsts = np.unique(np.where(chosen, hashes + examples.intent_ids, -1), return_index=True)[1]
        chosen &= np.bincount(firsts, minlength=len(chosen)) > 0
        rows = chosen.repeat(sizes)
        rows[examples.starts[1:] - 1] = False
        words, intents = examples.tokens[rows, WORD].astype(np.int64), examples.intent_ids.repeat(sizes)[rows]
        in_value, width = examples.tags[rows] > 0, max(intent_count, 1)
        pairs, places = np.unique(words * width + intents, return_inverse=True)
        owners, own_intents = np.divmod(pairs, width)
        starts = owners.searchsorted(np.arange(word_count + 1)).astype(np.int32)
        lines = np.bincount(examples.intent_ids[chosen], minlength=intent_count)
        shares = np.bincount(places, np.where(in_value, _IN_VALUE, 1.0)) / lines[own_intents]
        keywords = np.sqrt(np.minimum(shares, 1) / np.diff(starts)[owners])
        # Good-Turing: words that occur once stand for those that have not occurred yet.
        is_new = (np.bincount(words)[words] == 1) & (examples.tokens[rows, KIND] == CONTENT)
        new = [np.bincount(intents[is_new & it], minlength=intent_count) for it in (in_value, ~in_value)]
        rates = np.minimum(np.column_stack([new[0], new[1] + 0.5, lines + 1]) / (lines[:, None] + 1), 1)
        concepts = np.bincount(intents, examples.tags[rows] % 2, intent_count) / np.maximum(lines, 1)
        rates = np.column_stack([rates, concepts])
        return cls(
            starts, own_intents.astype(np.int32), keywords.astype(np.float32), rates.astype(np.float32)
        )

    def keyword(self, word: int, intent: int) -> float:
        """How telling a word is of an intent, up to 1. It is 0 if the intent's sentences lack it."""
        entries = slice(self.starts[word], self.starts[word + 1])
        return float(self.keywords[entries][self.intents[entries] == intent].sum())

    def state(self) -> State:
        """What a model file holds."""
        return self._asdict()

    @classmethod
    def from_state(cls, state: State, word_count: int, intent_count: int) -> "Rejector":
        """The rejector that gave `state`."""
        cut, spread, threshold = (float(state[name]) for name in ("cut", "spread", "threshold"))
        intents = array(state["intents"], np.int32, (None,), below=intent_count)
        rates = array(state["rates"], np.float32, (intent_count, 4))
        if not (
            math.isfinite(cut) and 0 < spread < math.inf and 0 <= threshold <= 1 and (rates[:, 1:3] > 0).all()
        ):
            raise ValueError("the rejector's calibration is out of range")
        starts = offsets(state["starts"], word_count, len(intents))
        keywords = array(state["keywords"], np.float32, (len(intents),))
        return cls(starts, intents, keywords, rates, cut, spread, threshold)


@subroutine
def _keyword(rejector: Rejector, word: int, intent: int) -> float:
    for entry in range(rejector.starts[word], rejector.starts[word + 1]):
        if rejector.intents[entry] == intent:
            return rejector.keywords[entry]
    return 0.0


@subroutine
def _has_class(token: np.ndarray) -> bool:
    """Whether a list, a grammar or a built-in category accounts for a word."""
    found = token[CATEGORY] != 0
    for slot in range(token[CLASS_COUNT]):
        found |= token[FIRST_CLASS + slot] % PLACES < BEFORE
    return found


@called
def in_scope_score(
    model: Any, sentence: np.ndarray, features: np.ndarray, intent: int, tagged: np.ndarray, terms: np.ndarray
) -> tuple[float, float, float]:
    """Write the `TERMS`. Return their weighted sum; how surely the one known verb has a new noun phrase as
    its object; and how surely a verb or an object of any form is new, beside one known word.

    `model` is the index, the classifier and the rejector.
    `features` are the classifier's. By word, `tagged` has the posterior of its concept, given the intent,
    and that again where the concept opens.
    """
    _, classifier, rejector = model
    score, norm = 0.0, 1e-12
    for at in range(len(features)):
        score += classifier.sizes[features[at], 1] * classifier.weights[features[at], intent]
        norm += classifier.sizes[features[at], 0] ** 2
    first = second = telling = concepts = unexplained = new_phrase = new_object = new_half = 0.0
    questions = content = untagged = known = in_class = borrowed = stems = 0
    in_phrase, follows = False, -2
    for at in range(len(sentence) - 1):
        token = sentence[at]
        keyword, stem = _keyword(rejector, token[WORD], intent), token[STEM]
        concepts += tagged[at, 1]
        if token[KIND] != CONTENT and token[KIND] != NUMERAL:
            in_phrase, telling = in_phrase or token[KIND] == DETERMINER, max(telling, keyword)
            questions += token[KIND] == QUESTION and keyword == 0
            continue
        content += 1
        is_known = rejector.starts[token[WORD]] < rejector.starts[token[WORD] + 1]
        is_object = (1 - tagged[at, 0]) ** 2 * (in_phrase and untagged == 1)
        if keyword > 0:
            first, second = max(first, keyword), max(second, min(first, keyword))
            is_passing = keyword < _PASSING
            new_object = max(new_object, is_object * is_passing * _PASSING_NOVELTY)
            known, untagged = known + 1, untagged + (tagged[at, 0] < 0.5 and not (is_passing and is_object))
            in_phrase, follows = False, at if tagged[at, 0] < 0.5 else follows
        elif _has_class(token):
            in_class, in_phrase = in_class + 1, in_phrase and tagged[at, 0] < 0.5
        elif not is_known and stem and classifier.weights[stem, intent] > 0:
            stems, is_own = stems + 1, classifier.weights[stem, intent] > _OWN_STEM
            untagged, new_object = untagged + is_own, max(new_object, is_object)
        else:
            unexplained += 1 - tagged[at, 0]
            borrowed += is_known
            new_phrase = max(new_phrase, (1 - tagged[at, 0]) * in_phrase)
            new_object = max(new_object, is_object)
            is_verb = content == 1 and sentence[at + 1, KIND] == DETERMINER
            new_half = max(
                new_half,
                (1 - tagged[at, 0]) ** 2 * (is_verb or (follows == at - 1 and known == content - 1 == 1)),
            )
    if not content:
        # Such as `yes`, or `who are you`.
        first, known = telling, telling > 0
    usual = rejector.rates[intent, 3]
    share, root = unexplained / (content + 1), math.sqrt(max(len(sentence) - 1, 1))
    terms[_SCORE], terms[_KEYWORDS] = score / math.sqrt(norm) + classifier.bias[intent], first + second
    # Where values are free text, any sentence passes for one.
    terms[_CONCEPTS], terms[_NO_CONTENT] = (
        concepts * (known + stems + in_class > 0 or telling > 0),
        known + stems == 0,
    )
    terms[_NEW_VALUES] = share * (1 - rejector.rates[intent, 0])
    terms[_NEW_WORDS] = share * -math.log(rejector.rates[intent, 1])
    terms[_OBJECT] = new_phrase * (known + stems + in_class <= 1)
    terms[_BORROWED], terms[_STEMS] = borrowed / root, stems / root
    terms[_MISSING], terms[_QUESTION] = (
        max(usual - concepts, 0.0) - _USUALLY_MISSED * usual,
        min(questions, 1),
    )
    total = 0.0
    for term in range(len(_WEIGHTS)):
        total += _WEIGHTS[term] * terms[term]
    return total, new_object * (untagged == 1), max(new_object, new_half) * (untagged == 1)


@subroutine
def rejection_odds(
    model: Any, sentence: np.ndarray, features: np.ndarray, intent: int, tagged: np.ndarray, terms: np.ndarray
) -> float:
    """The odds of out of scope against the intent. `features` is work space, of `feature_room` cells."""
    rejector = model[2]
    if rejector.threshold == 0 or intent >= len(rejector.rates):
        return 0.0
    count = intent_features(model[0], sentence, features[:0], features)
    score, new_object, new_half = in_scope_score(model, sentence, features[:count], intent, tagged, terms)
    if new_object > 0:
        # The verb alone may outweigh every term, as in `cancel my gym membership`.
        surprise = math.log(_EVEN_OBJECT_SHARE * new_object / rejector.rates[intent, 2])
        score = min(score, rejector.cut - _OBJECT_SCALE * surprise)
    if new_half > 0.5:
        # `close the blinds` may be in scope, but is no sure way to say `open the blinds`.
        score = min(score, rejector.cut - math.log(_UNSURE_ODDS * new_half) / _STEEPNESS)
    shift = _THRESHOLD_REACH * math.log(rejector.threshold / max(1 - rejector.threshold, 1e-300))
    return math.exp(min(_STEEPNESS * (rejector.cut + shift * rejector.spread - score), 30.0))


@kernel
def odds_of_strings(arrays: Any, records: bytes, intent: int, tagged: np.ndarray) -> np.ndarray:
    """`rejection_odds` of each encoded word string. An `intent` of -1 stands for each string's best."""
    model = Index(*arrays[0]), Classifier(*arrays[1]), Rejector(*arrays[2])
    tokens, starts = unpack(records)
    odds, terms = np.empty(len(starts) - 1), np.empty(len(_WEIGHTS))
    posteriors = np.empty(len(model[1].bias) + 1)
    for number in range(len(odds)):
        sentence, own = (
            tokens[starts[number] : starts[number + 1]],
            tagged[starts[number] : starts[number + 1]],
        )
        find_pairs(model[0], sentence)
        features = np.empty(feature_room(len(sentence)), np.int32)
        if intent < 0:
            classify(model[1], model[0], sentence, features, posteriors)
        best = intent if intent >= 0 else wide(posteriors[:-2].argmax())
        odds[number] = rejection_odds(model, sentence, features, best, own, terms)
    return odds
