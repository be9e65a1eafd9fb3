"""Tokens with character offsets, and their normal form."""

from fstslu.text.tokens import Token, closed_end, match_key, normalise, separator, tokenise, words_of

__all__ = ["Token", "closed_end", "match_key", "normalise", "separator", "tokenise", "words_of"]
