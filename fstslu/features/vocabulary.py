"""The words that a model knows, and texts as packed integer records for the kernels.

Tokenising, affixes and shape are worked out once for each piece between spaces. Encoding a
text is then one dictionary look-up a piece.
"""

import struct
from collections.abc import Iterable, Sequence

import numpy as np

from fstslu._io.storage import State, array, typed
from fstslu.features.class_spans import ClassSpan
from fstslu.grammar.builtin import function_words
from fstslu.lattice import Word
from fstslu.negation.scope import negation_words
from fstslu.text import tokenise

# A record's 32-bit fields. Offsets count from the piece's start; ADVANCE then moves on to the next piece.
START, END, ADVANCE, CAPITAL, WORD, FIRST_ATTRIBUTE = range(6)
# The taggers read the first attributes of a word, and the classifier all of them.
TAGGER_ATTRIBUTES, ATTRIBUTES = 8, 11
CATEGORY, SHAPE, SUFFIX, STEM = FIRST_ATTRIBUTE, FIRST_ATTRIBUTE + 1, FIRST_ATTRIBUTE + 5, FIRST_ATTRIBUTE + 6
KIND = FIRST_ATTRIBUTE + ATTRIBUTES
FIELDS = KIND + 1
# Values of KIND, which is the language's to say, and so is known of words that training did not see.
CONTENT, FUNCTION, DETERMINER, QUESTION, NEGATION, JOINER, NUMERAL = range(7)
# Values of WORD. A HINT has its tokens in START and END, and its class in CAPITAL.
CLASS_SPAN, END_OF_TEXT, NO_TOKEN, UNKNOWN, BOUNDARY, FIRST_WORD = range(-3, 3)

_PLACE = struct.Struct("=4i")
_ATTRIBUTES = struct.Struct(f"={2 + ATTRIBUTES}i")
_NO_TOKEN = _ATTRIBUTES.pack(NO_TOKEN, *[0] * ATTRIBUTES, CONTENT)
_END_OF_TEXT = _PLACE.pack(0, 0, 0, 0) + _ATTRIBUTES.pack(END_OF_TEXT, *[0] * ATTRIBUTES, CONTENT)
_CLASS_SPAN = _ATTRIBUTES.pack(CLASS_SPAN, *[0] * ATTRIBUTES, CONTENT)
_NONE = ("",) * 6
_CACHED_PIECES = 50_000
_LONGEST_CACHED = 24


def _word_attributes(word: str, categories: dict[str, str]) -> tuple[str, ...]:
    """Category, shape, prefixes, suffixes and inner letters. A attribute that the word lacks is empty."""
    size = len(word)
    shape = f"^{min(size, 5)}" if word.isdigit() else "^a" if word[0].isalpha() else "^$"
    category = "=number" if word.isdigit() else "=" + categories[word] if word in categories else ""
    marked = f"<{word}>"
    affixes = marked[:3], marked[-3:], marked[:4], marked[-4:], marked[:5], marked[-5:]
    inner = word[1:5], word[-5:-1], word[2:6]
    return (
        category,
        shape,
        *affixes[: 2 * size - 2],
        *_NONE[: max(8 - 2 * size, 0)],
        *(inner if size > 5 else _NONE[:3]),
    )


def _kinds(language: str, categories: dict[str, str]) -> dict[str, int]:
    small, negation = function_words(language), negation_words(language)
    return {
        **{word: NUMERAL for word, category in categories.items() if category == "number"},
        **dict.fromkeys(small.common | small.hesitations, FUNCTION),
        **dict.fromkeys(small.determiners, DETERMINER),
        **dict.fromkeys(small.questions, QUESTION),
        **dict.fromkeys(small.joiners, JOINER),
        **dict.fromkeys(negation.cues | negation.corrections, NEGATION),
    }


def _ending(class_spans: Iterable[ClassSpan]) -> bytes:
    return (
        b"".join([_PLACE.pack(first, last, 0, kind) + _CLASS_SPAN for kind, first, last in class_spans])
        + _END_OF_TEXT
    )


class _Records(dict[str, bytes]):
    """The records of each piece, made on first sight. Bounded, so that a stream takes constant memory."""

    def __init__(self, vocabulary: "Vocabulary") -> None:
        self._attributes = vocabulary.attributes
        # Training words are ready from the start. Those that are tokens only beside digits are not.
        lengths = np.array([len(word) for word in vocabulary.words], np.int32)
        table = np.zeros((len(lengths), FIELDS), np.int32)
        table[:, END], table[:, ADVANCE], table[:, WORD:] = lengths, lengths + 1, vocabulary.rows
        records = table.view(f"V{4 * FIELDS}").ravel().tolist()
        pairs = zip(vocabulary.words, records, strict=True)
        self._known = {word: record for word, record in pairs if word.isascii() and word.isalnum()}
        super().__init__(self._known)

    def __missing__(self, piece: str) -> bytes:
        if piece.isascii() and piece.isalpha():
            records = _PLACE.pack(0, len(piece), len(piece) + 1, piece[0] < "a") + self._attributes(
                piece.lower()
            )
            return self._keep(piece, records)
        tokens = tokenise(piece)
        records = b"" if tokens else _PLACE.pack(0, 0, len(piece) + 1, 0) + _NO_TOKEN
        for word, start, end in tokens:
            advance = len(piece) + 1 if end == tokens[-1].end else 0
            records += _PLACE.pack(start, end, advance, piece[start].isupper()) + self._attributes(word)
        return self._keep(piece, records) if len(tokens) <= 4 else records

    def _keep(self, piece: str, records: bytes) -> bytes:
        if len(piece) <= _LONGEST_CACHED:
            if len(self) > len(self._known) + _CACHED_PIECES:
                self.clear()
                self.update(self._known)
            self[piece] = records
        return records


class Vocabulary:
    """`table` has a row for each word: its id, then its attributes' ids. Trait 0 is an unknown one."""

    def __init__(
        self,
        words: list[str],
        word_attributes: list[str],
        table: np.ndarray,
        categories: dict[str, str],
        language: str,
    ) -> None:
        self.words, self.word_attributes, self.table, self.categories = (
            words,
            word_attributes,
            table,
            categories,
        )
        self._attribute_ids = dict(zip(word_attributes, range(1, len(word_attributes) + 1), strict=True))
        self._kinds = _kinds(language, categories)
        self.rows = np.column_stack([table, np.array(list(map(self.kind, words)), np.int32)])
        self._attributes = dict(
            zip(words, self.rows.view(f"V{_ATTRIBUTES.size}").ravel().tolist(), strict=True)
        )
        self._records_of = _Records(self).__getitem__

    @classmethod
    def of(cls, texts: Iterable[str], categories: dict[str, str], language: str = "en") -> "Vocabulary":
        """The vocabulary of training texts."""
        pieces = dict.fromkeys(" ".join(texts).split(" "))
        words = list(dict.fromkeys(token.word for piece in pieces for token in tokenise(piece)))
        word_attributes = {"": 0}
        rows = [
            [
                number,
                *[
                    word_attributes.setdefault(attribute, len(word_attributes))
                    for attribute in _word_attributes(word, categories)
                ],
            ]
            for number, word in enumerate(words, FIRST_WORD)
        ]
        return cls(
            words,
            list(word_attributes)[1:],
            np.array(rows, np.int32).reshape(-1, 1 + ATTRIBUTES),
            categories,
            language,
        )

    @property
    def word_count(self) -> int:
        """One more than the highest word id."""
        return FIRST_WORD + len(self.words)

    @property
    def attribute_count(self) -> int:
        """One more than the highest attribute id."""
        return 1 + len(self.word_attributes)

    def kind(self, word: str) -> int:
        """A word's `KIND`."""
        return self._kinds.get(word, NUMERAL if word.isdecimal() else CONTENT)

    def knows(self, word: str) -> bool:
        """Whether training saw the word."""
        return word in self._attributes

    def id_of(self, word: str) -> int:
        """A word's id, or `UNKNOWN`."""
        return _ATTRIBUTES.unpack(self.attributes(word))[0]

    def attributes(self, word: str) -> bytes:
        """A word's id, its attributes' ids and its kind, packed."""
        known = self._attributes.get(word)
        if known is not None:
            return known
        attribute_id = self._attribute_ids.get
        word_attributes = [
            attribute_id(attribute, 0) for attribute in _word_attributes(word, self.categories)
        ]
        return _ATTRIBUTES.pack(UNKNOWN, *word_attributes, self.kind(word))

    def encode(self, texts: Iterable[str]) -> bytes:
        """The records of texts, each followed by an end-of-text record."""
        records_of = self._records_of
        return b"".join([b"".join(map(records_of, text.split(" "))) + _END_OF_TEXT for text in texts])

    def encode_path(
        self, words: Sequence[Word], labels: Iterable[int], class_spans: Iterable[ClassSpan]
    ) -> bytes:
        """The records of a path through a word lattice. A record's START holds the word's label."""
        records: list[bytes] = []
        for label in labels:
            word = words[label - 1]
            records += (
                _PLACE.pack(label, label, 0, word.piece[word.start].isupper()),
                self.attributes(word.word),
            )
        return b"".join(records) + _ending(class_spans)

    def encode_with_classes(self, text: str, class_spans: Iterable[ClassSpan]) -> bytes:
        """The records of one text and its class spans."""
        return b"".join(map(self._records_of, text.split(" "))) + _ending(class_spans)

    def state(self) -> State:
        """What a model file holds."""
        return {
            "words": self.words,
            "traits": self.word_attributes,
            "table": self.table,
            "categories": self.categories,
        }

    @classmethod
    def from_state(cls, state: State, language: str) -> "Vocabulary":
        """The vocabulary that gave `state`."""
        words, word_attributes = state["words"], state["traits"]
        table = array(state["table"], np.int32, (len(words), 1 + ATTRIBUTES))
        array(table[:, 0], np.int32, (None,), below=FIRST_WORD + len(words))
        array(table[:, 1:], np.int32, (None, None), below=1 + len(word_attributes))
        return cls(words, word_attributes, table, typed(state["categories"], dict[str, str]), language)
