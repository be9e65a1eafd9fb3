"""ROVER on recognisers' timed words."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean

from fstslu.combine.rover import MAJORITY, Voting, align_sequences, checked_weights
from fstslu.corpus import Concept, Parse
from fstslu.lattice.formats.ctm import TimedWord, Transcripts

_SILENCE = 1.0
# Alignment is quadratic, so speech without silences is cut too: between words if it can be, else anywhere.
_LONG, _LONGEST = 400, 800

# Each system's words over the same time.
_Stretch = list[list[TimedWord]]


def rover_transcripts(
    systems: Sequence[Transcripts], weights: Sequence[float] | None = None, voting: Voting = MAJORITY
) -> Transcripts:
    """Vote on words, whatever their case. A winner gets the mean times and confidence of its votes.

    A system that lacks a channel heard nothing there.
    """
    weights = checked_weights(weights, len(systems))
    voted: Transcripts = {}
    for channel, stretch in _stretches(systems):
        sequences = [[word.word.casefold() for word in words] for words in stretch]
        for slot in align_sequences(sequences, [[word.confidence for word in words] for words in stretch]):
            votes = slot[voting.winner(slot, weights)]
            if heard := [stretch[vote.system][vote.position] for vote in votes if vote.position is not None]:
                voted.setdefault(channel, []).append(_mean(heard))
    return voted


def as_parses(systems: Sequence[Transcripts]) -> list[list[Parse]]:
    """For each system, a parse of each stretch of speech, whose CVER is its word error rate.

    Each word becomes a concept of that name. It has no span, so nothing but the vote decides on it.
    """
    parses: list[list[Parse]] = [[] for _ in systems]
    for _, stretch in _stretches(systems):
        for listed, words in zip(parses, stretch, strict=True):
            concepts = (Concept(word.word.casefold(), "", 0, 0, None, word.confidence) for word in words)
            listed.append(Parse("", None, tuple(concepts)))
    return parses


def _stretches(systems: Sequence[Transcripts]) -> Iterator[tuple[tuple[str, str], _Stretch]]:
    """The pieces of speech that are aligned on their own, with their channels."""
    for channel in dict.fromkeys(channel for system in systems for channel in system):
        rest = [system.get(channel, []) for system in systems]
        while any(rest):
            cuts = list(zip(rest, _next_silence(rest), strict=True))
            yield from ((channel, piece) for piece in _shortened([words[:cut] for words, cut in cuts]))
            rest = [words[cut:] for words, cut in cuts]


def _next_silence(heard: _Stretch) -> list[int]:
    """Each system's count of words before a long silence of the first, within which all others pause."""
    for count, start, end in _pauses(heard[0]):
        if end <= start + _SILENCE:
            continue
        counts = [count]
        for words in heard[1:]:
            pauses = _pauses(words) if words else [(0, start, end)]
            shared = next((pause for pause in pauses if max(start, pause[1]) < min(end, pause[2])), None)
            if shared is None:
                break
            counts.append(shared[0])
            start, end = max(start, shared[1]), min(end, shared[2])
        else:
            return counts
    return [len(words) for words in heard]


def _pauses(words: list[TimedWord]) -> Iterator[tuple[int, float, float]]:
    """After each word: the count of words so far, and when the pause starts and ends."""
    for count, word in enumerate(words, 1):
        yield count, word.end, words[count].start if count < len(words) else math.inf


def _shortened(stretch: _Stretch) -> Iterator[_Stretch]:
    heard = [(word, system) for system, words in enumerate(stretch) for word in words]
    piece: _Stretch = [[] for _ in stretch]
    reached = 0.0
    for word, system in sorted(heard, key=lambda pair: pair[0].start):
        is_between_words = round(word.start - reached, 6) >= 0
        if max(map(len, piece)) >= (_LONG if is_between_words else _LONGEST):
            yield piece
            piece = [[] for _ in stretch]
        piece[system].append(word)
        reached = max(reached, word.end)
    yield piece


def _mean(words: list[TimedWord]) -> TimedWord:
    confidences = [word.confidence for word in words if word.confidence is not None]
    return words[0]._replace(
        start=fmean(word.start for word in words),
        duration=fmean(word.duration for word in words),
        confidence=fmean(confidences) if confidences else None,
    )
