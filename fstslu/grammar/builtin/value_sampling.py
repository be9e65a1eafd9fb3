"""Random ways to say numbers, ranges and the built-in values."""

from datetime import datetime
from random import Random

from fstslu.grammar.builtin.finder import value_finder
from fstslu.grammar.generation import Generator
from fstslu.grammar.syntax import DIGITS, Class, Node, Range, Syntax, tidy_number
from fstslu.text import words_of

# Checking a saying costs more than the rest of a sentence, so a kind with this many reuses them.
_POOL = 200
_TRIES = 50
_MAX_WORDS = 8
# A grammar of numbers gives billions as readily as units. People do not.
_EVERYDAY = (Range(1, 10), Range(1, 10), Range(1, 30), Range(1, 100))
_SHARE_EVERYDAY = 0.85


class ValueSampler:
    """The words for a range, `<DIGITS>` or a value kind. An empty text means that none was found."""

    def __init__(self, language: str, random: Random, now: datetime) -> None:
        self._finder, self._random, self._now = value_finder(language), random, now
        # Inside one value, the numbers are all in words or all in digits.
        self._in_words: bool | None = None
        self._pools: dict[str, list[str]] = {}
        self._sources: dict[str, tuple[Generator, list[Node]]] = {}

    def say(self, node: Class | Range) -> str:
        """One saying."""
        if isinstance(node, Range):
            return self._in_range(node)
        if node == DIGITS:
            return str(self._random.randrange(10 ** self._random.choice((1, 2, 2, 4))))
        if node.name == "number" and (
            not self._finder.has_grammars or self._random.random() < _SHARE_EVERYDAY
        ):
            return self._in_range(self._random.choice(_EVERYDAY))
        pool = self._pools.setdefault(node.name, [])
        if len(pool) >= _POOL:
            return self._random.choice(pool)
        outer, self._in_words = self._in_words, self._prefers_words()
        pool.append(self._value(node.name))
        self._in_words = outer
        return pool[-1]

    def _in_range(self, numbers: Range) -> str:
        steps = self._random.randint(0, int((numbers.high - numbers.low) / numbers.step + 1e-6))
        fraction = tidy_number(self._random.randrange(numbers.parts) / numbers.parts)
        number = tidy_number(round(numbers.low + steps * numbers.step + fraction, 9))
        in_words = numbers.words and (not numbers.digits or self._prefers_words())
        return next(iter(self._finder.spelled.spellings(number) if in_words else ()), str(number))

    def _prefers_words(self) -> bool:
        return self._random.random() < 0.5 if self._in_words is None else self._in_words

    def _value(self, kind: str) -> str:
        generator, bodies = self._source(kind)
        now = None if kind in ("number", "ordinal") else self._now
        for _ in range(_TRIES if bodies else 0):
            words = words_of(text := generator.say(self._random.choice(bodies)))
            # A rule also yields what means nothing, such as the thirtieth of February.
            if len(words) <= _MAX_WORDS and any(
                value[:3] == (0, len(words), kind) for value in self._finder.values(words, now)
            ):
                return text
        return ""

    def _source(self, kind: str) -> tuple[Generator, list[Node]]:
        if kind not in self._sources:
            syntax = kind_syntax(self._finder.language, kind)
            generator = Generator(syntax, self._random, self.say)
            bodies = [it.body for it in syntax.templates if it.intent == kind and generator.can_say(it.body)]
            self._sources[kind] = generator, bodies
        return self._sources[kind]


def kind_syntax(language: str, kind: str) -> Syntax:
    """The built-in grammar that has the kind's templates. The language must have built-in grammars."""
    finder = value_finder(language)
    numbers = finder.number_layer.syntax
    return numbers if any(it.intent == kind for it in numbers.templates) else finder.value_layer.syntax
