"""Which words sound or look alike."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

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
_ACCENTS = re.compile("[\u0300-\u036f]")
_DOUBLED = re.compile(r"(\w)\1+")
_VOWELS = re.compile("[aeiouIAR]+")


def sounds_of(words: Iterable[str], language: str) -> list[str]:
    """A key for each word, which words that sound the same share. All go through each rule at once."""
    text = _ACCENTS.sub("", unicodedata.normalize("NFD", "\n".join(words)))
    for rule in _RESPELLINGS.get(base_language(language), "").split():
        pattern, _, sound = rule.rpartition(">")
        text = re.sub(pattern, sound, text)
    return _DOUBLED.sub(r"\1", text).split("\n")


def skeleton(sound: str) -> str:
    """A sound key with all its vowels made one."""
    return _VOWELS.sub("a", sound)


@lru_cache(maxsize=1 << 11)
def _neighbours(key: str, letters: str) -> frozenset[str]:
    """The keys that are one deletion, swap, change or insertion away."""
    cuts = [(key[:at], key[at:]) for at in range(len(key) + 1)]
    swapped = [head + tail[1::-1] + tail[2:] for head, tail in cuts]
    changed = [head + letter + rest for head, tail in cuts for rest in (tail, tail[1:]) for letter in letters]
    return frozenset([head + tail[1:] for head, tail in cuts] + swapped + changed)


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
        letters = set("".join(word for word in (*ordered, *sounds) if len(word) > 2)) | set(
            "abcdefghijklmnopqrstuvwxyz"
        )
        self._letters = "".join(sorted(letters)[:80])

    def same_sound(self, sound: str) -> list[str]:
        """The words that sound the same."""
        return self._by_sound.get(sound, [])

    def same_consonants(self, sound: str) -> list[str]:
        """The words that differ in their vowels alone."""
        return self._by_skeleton.get(skeleton(sound), [])

    def one_consonant_away(self, sound: str) -> list[str]:
        """The words that start alike, and differ in their vowels and in one consonant."""
        near = _neighbours(skeleton(sound), self._letters) & self._by_skeleton.keys()
        return sorted(
            word for bones in near if bones[0] == skeleton(sound)[0] for word in self._by_skeleton[bones]
        )

    def one_step_away(self, word: str, sound: str) -> list[str]:
        """The words that differ by one letter or one sound."""
        sounds = _neighbours(sound, self._letters) & self._by_sound.keys()
        return sorted(
            (_neighbours(word, self._letters) & self.words).union(*map(self._by_sound.__getitem__, sounds))
        )
