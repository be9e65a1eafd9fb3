"""Which words sound or look alike."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from functools import cache, lru_cache, partial

from fstslu.grammar.builtin import base_language

# Rough respellings, applied in order to words without accents. Capitals stand for sounds that have no letter.
_RESPELLINGS = {
    "en": r"""\b[kg]n>n \bwr>r \bwh>w mb\b>m ph>f t?ch>C (?:sh|ti(?=on)|ci(?=a))>S th>T igh>I
        (?<=[aeiou])gh> ck>k s?c(?=[eiy])>s qu>kw [cq]>k x>ks z>s dg>j
        [iy](?=[^\Waeiou]e[srd]?\b)>I (?<=\b\w)(?:u?y|ye|ie)\b>I (?<=\w\w[^\Waeiou])e(?=[sd]?\b)>
        (?<=[^\Waeiou])y>i (?:[eiu]|(?<=w)o)r(?![aeiouI])>R (?<=\w\w)[ao]r\b>R e[ea]>i
        o[aw]>o (?:oo|ou|ew|ue)>u a[iy]>a""",
    "fr": r"""ph>f s?ch>S h> qu>k gu(?=[ei])>g c(?=[eiy])>s [cq]>k g(?=[ei])>j y>i z\b>r
        (?<=\w\w)[sx]\b> z>s e?au>o (?:[ae]in|in|un)(?![aeioun])>I [ae][nm](?![aeiounm])>A [ae]i>e
        (?<=\w\w)(?:er|et)\b>e (?<=\w\w)[td]\b> (?<=\w\w)e+\b>""",
}
_HIGHEST = "\U0010ffff"
_ACCENTS = re.compile("[\u0300-\u036f]")
_DOUBLED = re.compile(r"(\w)\1+")
_VOWELS = re.compile("[aeiouIAR]+")


def sounds_of(words: Iterable[str], language: str) -> list[str]:
    """A key for each word, which words that sound the same share. All go through each rule at once."""
    text = _ACCENTS.sub("", unicodedata.normalize("NFD", "\n".join(words)))
    for pattern, sound in _respellings(base_language(language)):
        text = pattern.sub(sound, text)
    return _DOUBLED.sub(r"\1", text).split("\n")


@cache
def _respellings(language: str) -> list[tuple[re.Pattern[str], str]]:
    rules = (rule.rpartition(">") for rule in _RESPELLINGS.get(language, "").split())
    return [(re.compile(pattern), sound) for pattern, _, sound in rules]


def skeleton(sound: str) -> str:
    """A sound key with all its vowels made one."""
    return _VOWELS.sub("a", sound)


class SortedKeys:
    """Strings in order, searched as if they were a trie."""

    def __init__(self, keys: Iterable[str]) -> None:
        # The last key is above all others, so that a search never runs off the end.
        self.keys = [*sorted(keys), _HIGHEST]
        self.letters_after = lru_cache(maxsize=1 << 13)(partial(_letters_after, self.keys))

    def neighbours(self, key: str) -> set[str]:
        """Strings one deletion, swap, change or insertion away. Those that are keys are all among them."""
        found = set()
        for at in range(len(key) + 1):
            head, tail = key[:at], key[at:]
            letters = self.letters_after(head)
            found |= {head + tail[1:], head + tail[1::-1] + tail[2:]}
            found.update([head + letter + rest for rest in (tail, tail[1:]) for letter in letters])
            if tail[:1] not in letters:
                break
        return found


def _letters_after(keys: list[str], prefix: str) -> str:
    letters, at = "", bisect_right(keys, prefix)
    while at < len(keys) - 1 and keys[at].startswith(prefix):
        letters += keys[at][len(prefix)]
        at = bisect_left(keys, prefix + letters[-1] + _HIGHEST, at + 1)
    return letters


class NearWords:
    """A vocabulary, searched in a time that does not depend on its size."""

    def __init__(self, words: Iterable[str], language: str) -> None:
        self.words = frozenset(words)
        ordered = sorted(filter(str.isalpha, self.words))
        sounds = sounds_of(ordered, language)
        self._by_sound: dict[str, list[str]] = {}
        self._by_skeleton: dict[str, list[str]] = {}
        for word, sound, bones in zip(ordered, sounds, skeleton("\n".join(sounds)).split("\n"), strict=False):
            self._by_sound.setdefault(sound, []).append(word)
            self._by_skeleton.setdefault(bones, []).append(word)
        self._spellings, self._sounds, self._skeletons = map(
            SortedKeys, (ordered, self._by_sound, self._by_skeleton)
        )

    def same_sound(self, sound: str) -> list[str]:
        """The words that sound the same."""
        return self._by_sound.get(sound, [])

    def same_consonants(self, sound: str) -> list[str]:
        """The words that differ in their vowels alone."""
        return self._by_skeleton.get(skeleton(sound), [])

    def one_consonant_away(self, sound: str) -> list[str]:
        """The words that start alike, and differ in their vowels and in one consonant."""
        bones = skeleton(sound)
        near = self._skeletons.neighbours(bones) & self._by_skeleton.keys()
        return sorted(word for other in near if other[:1] == bones[0] for word in self._by_skeleton[other])

    def one_step_away(self, word: str, sound: str) -> list[str]:
        """The words that differ by one letter or one sound."""
        sounds = self._sounds.neighbours(sound) & self._by_sound.keys()
        return sorted(
            (self._spellings.neighbours(word) & self.words).union(*map(self._by_sound.__getitem__, sounds))
        )
