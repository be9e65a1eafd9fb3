"""The slips of a speaker or a recogniser that a grammar forgives, as more pieces beside the input's words.

No slip drops or changes a negation, a number or a word that tells one command from another.
"""

import math
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from fstslu.grammar.builtin import function_words, language_folder
from fstslu.grammar.builtin.finder import value_finder
from fstslu.grammar.pieces import InputLattice, Piece, joined
from fstslu.grammar.sounds import NearWords, sounds_of
from fstslu.grammar.syntax import NUMBER
from fstslu.text import words_of

# What each slip costs: the negative logarithm of the confidence that it leaves.
SAME_WORDS, FILLER, SAME_SOUND, ARTICLE, LINK, VOWEL, LETTER, OTHER_WORD, CONSONANT = (
    -math.log(share) for share in (0.98, 0.92, 0.9, 0.88, 0.8, 0.78, 0.75, 0.7, 0.62)
)
_MAX_NEAR_WORDS = 48
_LONGEST_WORD, _SHORTEST_CORRECTED = 30, 4
_REVERSING = re.compile("un|in|im|dis|dé?s?|de|non|anti|a")


class Slips:
    """The slips that lead to the words of some vocabularies: a grammar's own, and its lists'."""

    def __init__(self, vocabularies: Sequence[NearWords], language: str) -> None:
        self._vocabularies, self._language = vocabularies, language
        self._words, self._finder = function_words(language), value_finder(language)
        self._has_rules = language_folder(language) is not None
        missing = [(word, ARTICLE) for word in self._words.articles] + [
            (word, LINK) for word in self._words.linking
        ]
        self._missing = sorted(
            it for it in missing if self._knows(it[0]) and it[0] not in self._words.decisive
        )
        self._replacements = lru_cache(maxsize=1 << 12)(self._near_words)
        self._filler_starts = {
            " ".join(words[:n])
            for filler in self._words.fillers
            for words in [filler.split()]
            for n in range(1, len(words) + 1)
        }

    def beside(self, heard: InputLattice) -> InputLattice:
        """A copy of the input with every slip added, each as one edit."""
        edited = heard.copy()

        def add(parts: Sequence[Piece], words: Sequence[str], doubt: float) -> None:
            source, target, said, labels, cost = (parts[0] if len(parts) == 1 else joined(parts, ""))[:5]
            path = [Piece(source, target, words[0], labels, cost, 1, doubt, None, None, said)]
            for word in words[1:]:
                path.append(Piece(source, target, word, ()))
            edited.add_path(path)

        for node, pieces in enumerate(heard.leaving):
            edited.leaving[node] += [
                Piece(node, node, word, (), 0.0, 1, doubt) for word, doubt in self._missing
            ]
            for piece in pieces:
                for parts, words, doubt in self._slips_from(piece, heard) if piece.symbol else ():
                    add(parts, words, doubt)
        for number in self._finder.pieces(heard, (), None):
            if number.symbol == NUMBER.symbol:
                for words in self._other_forms(number.value):
                    add([number], words, SAME_WORDS)
        return edited

    def listed_word(self, word: str) -> str:
        """The one listed word that is nearest to a word which the grammar lacks, or else the word itself."""
        if len(word) < _SHORTEST_CORRECTED or self._knows(word):
            return word
        near = sorted(
            (doubt, words[0])
            for words, doubt in self._replacements(word)
            if len(words) == 1 and any(words[0] in it.words for it in self._vocabularies[1:])
        )
        return near[0][1] if near and (len(near) == 1 or near[0][0] < near[1][0]) else word

    def _slips_from(
        self, piece: Piece, heard: InputLattice
    ) -> Iterator[tuple[list[Piece], Sequence[str], float]]:
        word = piece.symbol
        for words, doubt in self._replacements(word):
            yield [piece], words, doubt
        yield from ((parts, [""], FILLER) for parts in self._fillers([piece], heard))
        if self._is_protected(word):
            return
        for following in heard.leaving[piece.target]:
            if following.symbol == word:
                yield [piece], [""], FILLER
            elif following.symbol.isalpha() and not self._is_protected(following.symbol):
                whole = word + following.symbol
                for near in self._same_sound(whole):
                    # A letter that joins the word before it may fall silent: `bloc d` sounds like `bloc`.
                    if near != word or len(following.symbol) > 1:
                        yield [piece, following], [near], SAME_WORDS if near == whole else VOWEL

    def _fillers(self, parts: list[Piece], heard: InputLattice) -> Iterator[list[Piece]]:
        phrase = " ".join(part.symbol for part in parts)
        if phrase in self._filler_starts:
            if phrase in self._words.fillers:
                yield parts
            for following in heard.leaving[parts[-1].target]:
                yield from self._fillers([*parts, following], heard)

    def _near_words(self, word: str) -> list[tuple[tuple[str, ...], float]]:
        """What one word may stand for, and at what cost."""
        found: dict[tuple[str, ...], float] = {}
        if word not in self._words.decisive:
            found |= {(other,): SAME_SOUND for other in self._words.homophones.get(word, ())}
        if self._is_protected(word) or not word.isalpha() or len(word) > _LONGEST_WORD:
            return list(found.items())
        if word in self._words.articles:
            found["",] = ARTICLE
            found |= {(other,): ARTICLE for other in sorted(self._words.articles - {word})}
        for other, doubt in self._alike(word)[:_MAX_NEAR_WORDS]:
            if other != word and other not in self._words.negations and not _reverses(word, other):
                found.setdefault((other,), doubt)
        for cut in range(1, len(word)):
            if self._knows(word[:cut]) and self._knows(word[cut:]):
                found[word[:cut], word[cut:]] = SAME_WORDS
        return list(found.items())

    def _alike(self, word: str) -> list[tuple[str, float]]:
        """Words that sound or look like this one, nearest first. One the grammar knows is trusted more."""
        is_known, sound = self._knows(word), _sound(word, self._language)
        near = [(other, SAME_SOUND) for other in self._same_sound(word)]
        plural = [
            other
            for other in (word + "s", word.removesuffix("s"))
            if len(other) > 1 and len(word + other) > 4
        ]
        near += [(other, SAME_SOUND) for other in plural if self._knows(other)]
        # Without rules for a language's sounds, only a long word that the grammar lacks is safe to change.
        if len(word) < (2 if self._has_rules else 5) or (is_known and not self._has_rules):
            return near
        for words in self._vocabularies if self._has_rules else ():
            near += [
                (other, OTHER_WORD if is_known and len(word) > 3 else VOWEL)
                for other in words.same_consonants(sound)
            ]
        for words in self._vocabularies:
            steps = words.one_step_away(word, sound)
            near += [(other, OTHER_WORD if is_known else LETTER) for other in steps if len(word + other) > 4]
        # Not in lists, where the next name along is another room or another person.
        if self._has_rules and not is_known and len(word) > 2 and sound:
            near += [
                (other, CONSONANT)
                for other in self._vocabularies[0].one_consonant_away(sound)
                if len(other) > 2
            ]
        return near

    def _other_forms(self, number: float) -> Iterator[list[str]]:
        """The number in digits and in words, where the grammar or a list spells it out so."""
        for form in (str(number), *self._finder.spelled.spellings(number)):
            if all(map(self._knows, words := words_of(form))):
                yield words

    def _same_sound(self, word: str) -> list[str]:
        sound = _sound(word, self._language)
        return [other for vocabulary in self._vocabularies for other in vocabulary.same_sound(sound)]

    def _knows(self, word: str) -> bool:
        return any(word in vocabulary.words for vocabulary in self._vocabularies)

    def _is_protected(self, word: str) -> bool:
        return word in self._words.negations or word in self._words.decisive or self._finder.is_number(word)


@lru_cache(maxsize=1 << 14)
def _sound(word: str, language: str) -> str:
    return sounds_of([word], language)[0]


def _reverses(first: str, second: str) -> bool:
    """Whether one word is the other with a prefix such as `un`."""
    short, long = sorted((first, second), key=len)
    return long.endswith(short) and bool(_REVERSING.fullmatch(long.removesuffix(short)))
