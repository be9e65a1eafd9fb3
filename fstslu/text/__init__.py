"""The one tokeniser, for typed text and recogniser output in any script: tokens with character offsets."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import regex

# Scripts written without spaces: each character, with its marks, is a token.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー]"
# U+02BC is an apostrophe that Unicode files under letters; U+00BA is often typed for a degree sign.
_LETTER = rf"[[\p{{L}}\p{{Nl}}\p{{Co}}]--{_UNSPACED}--[ʼº]]"
_TOKEN = regex.compile(
    rf"""
      {_LETTER} (?: [\u00ad\u200c\u200d\u2060]* [{_LETTER}\p{{M}}] )*
    | \d+ (?! [\ufe0f\u20e3] )
    | (?<= \d ) [.,:/\-–．：] (?= \d )                # inside a number, date or time
    | (?<! [\w.\-–−] ) [\-–.] (?= [.\p{{Sc}}]? \d )   # a minus sign, or the point of .5
    | (?= [[\p{{L}}\p{{N}}\p{{S}}%‰&@\#％]--[ʼ`´^|~<>]] ) \X
    """,
    regex.VERBOSE | regex.VERSION1,
)
_JOINED = regex.compile(rf"[{_UNSPACED}\p{{M}}]{_UNSPACED}|\d[.,:/\-]|[.,:/\-]\d", regex.VERSION1)
_ABBREVIATION = regex.compile(r"(?<!\p{L})\p{L}(?:\. ?| ?& ?)\p{L}$")
_OPENING = dict(zip(")]”»）》」", "([“«（《「", strict=True))
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200c\u200d\u2060\ufe0e\ufe0f"))
_SAME_SIGN = _INVISIBLE | str.maketrans({"–": "-", "−": "-", "º": "°", "İ": "i"})


class Token(NamedTuple):
    """A word in normal form, and where it stands in the user's text."""

    word: str
    start: int
    end: int


@lru_cache(maxsize=1 << 14)
def normalise(surface: str) -> str:
    """Fold one token's case, width, composition and digits' script. Accents stay."""
    if surface.isascii():
        return surface.lower()
    if surface.isdecimal():
        return "".join(str(unicodedata.decimal(digit)) for digit in surface)
    folded = unicodedata.normalize("NFKC", surface.translate(_SAME_SIGN)).casefold()
    return unicodedata.normalize("NFKC", folded).replace(" ", "")


def tokenise(text: str) -> list[Token]:
    """Split a text into runs of letters, runs of digits, symbols and unspaced characters.

    Punctuation separates tokens and is not one, except where it is part of a number.

    >>> [token.word for token in tokenise("L'hôtel, at 7:30pm!")]
    ['l', 'hôtel', 'at', '7', ':', '30', 'pm']
    """
    return [Token(normalise(found[0]), *found.span()) for found in _TOKEN.finditer(text)]


def words_of(text: str) -> list[str]:
    """The words of `tokenise`, without their offsets."""
    words = []
    for piece in text.split(" "):
        # Most pieces are one plain word, which the pattern takes ten times as long to find.
        if piece.isascii() and (piece.isalpha() or piece.isdigit()):
            words.append(piece.lower())
        else:
            words += map(normalise, _TOKEN.findall(piece))
    return words


@lru_cache(maxsize=1 << 12)
def separator(before: str, after: str) -> str:
    """What to write between two words: nothing inside a number or an unspaced script, or else a space."""
    return "" if _JOINED.fullmatch(before[-1:] + after[:1]) else " "


def match_key(words: Iterable[str]) -> str:
    """What two spellings of a name share: `Mia's lamp` and `mias lamp`, `wi-fi` and `wifi`.

    Words are joined without spaces, except between numbers, since `1 5` is not `15`.
    """
    key = ""
    for word in words:
        key += f" {word}" if key[-1:].isdigit() and word[:1].isdigit() else word
    return key


def closed_end(text: str, start: int, end: int) -> int:
    """Extend a span over the punctuation that it needs: the last dot of `p.m.`, a closing bracket."""
    following = text[end : end + 1]
    if following == ".":
        return end + bool(_ABBREVIATION.search(text, start, end))
    opening = _OPENING.get(following)
    return end + bool(opening and text.count(opening, start, end) > text.count(following, start, end))
