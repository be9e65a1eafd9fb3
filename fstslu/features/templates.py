"""Feature templates: from token records to feature ids, inside kernels.

`Index` numbers the features. Its arrays give each pair of adjacent training words an id.
"""

from typing import NamedTuple

import numpy as np

from fstslu._jit import kernel, subroutine
from fstslu.features.lexicon import directory_of, lexicon_of
from fstslu.features.vocabulary import (
    ADVANCE,
    ATTRIBUTES,
    BOUNDARY,
    CAPITAL,
    CATEGORY,
    CLASS_SPAN,
    END,
    END_OF_TEXT,
    FIELDS,
    FIRST_ATTRIBUTE,
    KIND,
    START,
    TAGGER_ATTRIBUTES,
    WORD,
)

# Once a text is unpacked, ADVANCE is free to hold the id of the pair that ends at the token.
PAIR = ADVANCE
WINDOW = 5
SEEN = 512
# An unpacked row goes on after its record: the number of its classes, then each as `PLACES * class + place`.
CLASS_COUNT, FIRST_CLASS, MAX_CLASSES = FIELDS, FIELDS + 1, 9
ROW = FIRST_CLASS + MAX_CLASSES
ALONE, FIRST, MIDDLE, LAST, BEFORE, AFTER = range(PLACES := 6)
PER_ROW = ATTRIBUTES + 2 + MAX_CLASSES
PER_TOKEN = WINDOW + TAGGER_ATTRIBUTES + 5 + MAX_CLASSES


class Index(NamedTuple):
    """Pair `n + 1` is word `w` and `pair_seconds[n]`, for `pair_starts[w] <= n < pair_starts[w + 1]`.

    `lexicon` and `directory` are for `find_members`.
    """

    pair_starts: np.ndarray
    pair_seconds: np.ndarray
    attribute_count: int
    class_count: int
    lexicon: np.ndarray
    directory: np.ndarray

    @classmethod
    def of(
        cls, tokens: np.ndarray, tags: np.ndarray, word_count: int, attribute_count: int, class_count: int
    ) -> "Index":
        """The index of the pairs and values in unpacked texts."""
        words = np.append(BOUNDARY, tokens[:, WORD]).astype(np.int64)
        firsts, seconds = np.divmod(np.unique(words[:-1] * word_count + words[1:]), word_count)
        starts = firsts.searchsorted(np.arange(word_count + 1))
        pairs, lexicon = (starts.astype(np.int32), seconds.astype(np.int32)), lexicon_of(tokens, tags)
        return cls(*pairs, attribute_count, class_count, lexicon, directory_of(lexicon))

    @property
    def token_feature_count(self) -> int:
        """One more than the highest id that `token_features` gives."""
        words, pairs = len(self.pair_starts) - 1, len(self.pair_seconds) + 1
        return PLACES * self.class_count + 3 * self.attribute_count + 1 + WINDOW * words + 2 * pairs

    @property
    def sentence_feature_count(self) -> int:
        """One more than the highest id that `sentence_features` gives."""
        return self.attribute_count + len(self.pair_starts) + len(self.pair_seconds) + self.class_count


@subroutine
def add_class_span(tokens: np.ndarray, kind: int, first: int, last: int) -> None:
    """Note a class on the tokens from `first` up to `last`, and on their two neighbours."""
    for at in range(max(first - 1, 0), min(last + 1, len(tokens))):
        place = BEFORE if at < first else AFTER if at == last else ALONE
        if first <= at < last and last - first > 1:
            place = FIRST if at == first else LAST if at == last - 1 else MIDDLE
        # The neighbours matter less, so they leave room for the others.
        if tokens[at, CLASS_COUNT] < (MAX_CLASSES if place < BEFORE else MAX_CLASSES // 2):
            tokens[at, FIRST_CLASS + tokens[at, CLASS_COUNT]] = PLACES * kind + place
            tokens[at, CLASS_COUNT] += 1


@kernel
def unpack(records: bytes) -> tuple[np.ndarray, np.ndarray]:
    """Token rows with offsets into their text, and the row at which each text starts.

    A text's rows end with one for the boundary, so it has `starts[n + 1] - starts[n] - 1` tokens.
    """
    cells = np.frombuffer(records, np.int32)
    count = len(cells) // FIELDS
    tokens = np.empty((count, ROW), np.int32)
    starts = np.zeros(count + 1, np.int32)
    rows = texts = base = 0
    has_lower_case = False
    for at in range(0, len(cells), FIELDS):
        word = cells[at + WORD]
        if word >= 0 or word == END_OF_TEXT:
            for field in range(FIELDS):
                tokens[rows, field] = cells[at + field]
            tokens[rows, CLASS_COUNT] = 0
            tokens[rows, START] += base
            tokens[rows, END] += base
            has_lower_case |= word >= 0 and cells[at + CAPITAL] == 0
            rows += 1
        elif word == CLASS_SPAN:
            add_class_span(
                tokens[starts[texts] : rows], cells[at + CAPITAL], cells[at + START], cells[at + END]
            )
        base += cells[at + ADVANCE]
        if word == END_OF_TEXT:
            tokens[rows - 1, WORD] = BOUNDARY
            # A capital says nothing at the start, nor in a text that is all capitals.
            for row in range(starts[texts], starts[texts] + 1 if has_lower_case else rows):
                tokens[row, CAPITAL] = 0
            texts += 1
            starts[texts] = rows
            base, has_lower_case = 0, False
    return tokens[:rows], starts[: texts + 1]


@subroutine
def find_pairs(index: Index, sentence: np.ndarray) -> None:
    """Fill in the PAIR field of a sentence's rows, its boundary included. An unknown pair is 0."""
    previous = BOUNDARY
    for at in range(len(sentence)):
        word = sentence[at, WORD]
        low, end = index.pair_starts[previous], index.pair_starts[previous + 1]
        high = end
        while low < high:
            middle = (low + high) >> 1
            if index.pair_seconds[middle] < word:
                low = middle + 1
            else:
                high = middle
        sentence[at, PAIR] = low + 1 if low < end and index.pair_seconds[low] == word else 0
        previous = word


@subroutine
def token_features(index: Index, sentence: np.ndarray, at: int, features: np.ndarray) -> int:
    """Write one token's features and return their number.

    They are its classes and attributes, its neighbours' categories, its capital, five words and two pairs.
    """
    count = sentence[at, CLASS_COUNT]
    for slot in range(count):
        features[slot] = sentence[at, FIRST_CLASS + slot]
    base = PLACES * index.class_count
    for field in range(FIRST_ATTRIBUTE, FIRST_ATTRIBUTE + TAGGER_ATTRIBUTES):
        features[count] = base + sentence[at, field]
        count += sentence[at, field] != 0
    for near in (at - 1, at + 1):
        base += index.attribute_count
        # Row -1 is the boundary too.
        features[count] = base + sentence[near, CATEGORY]
        count += sentence[near, CATEGORY] != 0
    base += index.attribute_count
    if sentence[at, CAPITAL]:
        features[count] = base
        count += 1
    base += 1
    for offset in range(WINDOW):
        near = at + offset - WINDOW // 2
        features[count] = (
            base + WINDOW * (sentence[near, WORD] if 0 <= near < len(sentence) else BOUNDARY) + offset
        )
        count += 1
    base += WINDOW * (len(index.pair_starts) - 1)
    for side in range(2):
        features[count] = base + 2 * sentence[at + side, PAIR] + side
        count += sentence[at + side, PAIR] != 0
    return count


@subroutine
def sentence_features(index: Index, sentence: np.ndarray, features: np.ndarray) -> int:
    """Write a sentence's distinct features and return their number: words, attributes, pairs and classes.

    There are at most `PER_ROW` for each row. The last `SEEN` cells of `features` are work space.
    """
    seen, count = features[-SEEN:], 0
    for slot in range(SEEN):
        seen[slot] = 0
    for at in range(len(sentence)):
        if sentence[at, PAIR]:
            pair = index.attribute_count + len(index.pair_starts) - 1 + sentence[at, PAIR]
            count = add_once(features, count, seen, pair)
        if at < len(sentence) - 1:
            count = add_once(features, count, seen, index.attribute_count + sentence[at, WORD])
            for field in range(FIRST_ATTRIBUTE, KIND):
                if sentence[at, field]:
                    count = add_once(features, count, seen, sentence[at, field])
            for slot in range(sentence[at, CLASS_COUNT]):
                first_class = index.attribute_count + len(index.pair_starts) + len(index.pair_seconds)
                count = add_once(
                    features, count, seen, first_class + sentence[at, FIRST_CLASS + slot] // PLACES
                )
    return count


@subroutine
def add_once(features: np.ndarray, count: int, seen: np.ndarray, feature: int) -> int:
    """Two features that share a slot of `seen` may let a repeat through, in training and parsing alike."""
    slot = feature & (SEEN - 1)
    features[count], is_new = feature, seen[slot] != feature
    seen[slot] = feature
    return count + is_new
