"""Number words in any language, from Unicode's spelling rules through unicode-rbnf."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any

from fstslu.grammar.builtin import base_language
from fstslu.grammar.syntax import tidy_number
from fstslu.text import match_key, words_of

_MAX_TOKENS = 24
_LONGEST_LINK = 3
_WRITTEN = re.compile(r"-?[0-9]{1,15}(?:[.,][0-9]{1,9})?")


class SpelledNumbers:
    """Spells numbers, and reads them back. A language that Unicode has no rules for has digits alone."""

    def __init__(self, language: str) -> None:
        self._language = language
        self.has = lru_cache(maxsize=1 << 14)(self._has)

    @cached_property
    def _engine(self) -> Any:
        from unicode_rbnf import RbnfEngine

        supported = {name.lower(): name for name in RbnfEngine.get_supported_languages()}
        name = supported.get(self._language.lower().replace("-", "_")) or supported.get(
            base_language(self._language)
        )
        return name and RbnfEngine.for_language(name)

    def spellings(self, number: float) -> list[str]:
        """The number in words, in each gender and case, the plain one first."""
        from unicode_rbnf.engine import RbnfError

        try:
            result = self._engine and self._engine.format_number(number)
        except (RbnfError, ArithmeticError, ValueError, LookupError):
            return []
        forms = [result.text, *result.text_by_ruleset.values()] if result else []
        return list(dict.fromkeys(form.replace("\u00ad", "") for form in forms))

    @cached_property
    def _parts(self) -> tuple[dict[str, int], set[str]]:
        """The round numbers that all others up to a thousand million are sums of, by key; and their words."""
        # Hundreds and ten thousands are there for the languages that do not count in thousands.
        units = (1, 100, 1_000, 10_000, 1_000_000)
        parts: dict[str, int] = {}
        words = {"-", ".", ","}
        for number in sorted({count * unit for unit in units for count in range(1_000)}):
            for spelling in self.spellings(number):
                words.update(tokens := words_of(spelling))
                parts.setdefault(match_key(tokens), number)
        for sample in (-1, 1.5, 1_001):
            words.update(word for spelling in self.spellings(sample) for word in words_of(spelling))
        return parts, words

    @cached_property
    def _marks(self) -> tuple[str, str]:
        """The keys of the words for minus and for the decimal point."""
        one, five, minus_one, fraction = (
            match_key(words_of("".join(self.spellings(n)[:1]))) for n in (1, 5, -1, 1.5)
        )
        return minus_one.removesuffix(one), fraction.removeprefix(one).removesuffix(five)

    def _has(self, word: str) -> bool:
        return word in self._parts[1] or self._number(word) is not None

    def read(self, words: Sequence[str]) -> Iterator[tuple[int, int, float]]:
        """Each (first, last, number) among the words."""
        for first in range(len(words)):
            for last in range(first + 1, min(first + _MAX_TOKENS, len(words)) + 1):
                if (number := self._number(match_key(words[first:last]))) is not None:
                    yield first, last, number

    def _number(self, key: str) -> float | None:
        if _WRITTEN.fullmatch(key):
            return tidy_number(float(key.replace(",", ".")))
        minus, point = self._marks
        for sign, unsigned in ((1, key), (-1, key.removeprefix(minus))):
            whole, _, fraction = unsigned.partition(point) if point else (unsigned, "", "")
            for candidate in self._sums(unsigned, 10**9):
                if self._is_spelled(candidate, unsigned):
                    return sign * candidate
            parts = self._parts[0]
            if whole in parts and fraction in parts:
                return sign * float(f"{parts[whole]}.{parts[fraction]}")
        return None

    def _is_spelled(self, number: int, key: str) -> bool:
        return key in self._parts[0] or any(
            match_key(words_of(form)) == key for form in self.spellings(number)
        )

    def _sums(self, key: str, below: int) -> Iterator[int]:
        """What the key may add up to, as falling parts with perhaps a short linking word between them."""
        parts = self._parts[0]
        for end in range(min(len(key), 120), 0, -1):
            if (part := parts.get(key[:end], below)) < below:
                if end == len(key):
                    yield part
                room = 10 ** (len(str(part)) - len(str(part).rstrip("0")))
                for start in (
                    range(end, min(end + _LONGEST_LINK + 1, len(key))) if part and room >= 100 else ()
                ):
                    yield from (part + rest for rest in self._sums(key[start:], min(room, part)))
