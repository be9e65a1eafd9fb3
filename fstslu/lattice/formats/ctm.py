"""NIST's CTM: one timed word a line, as `recording channel start duration word [confidence]`."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from fstslu._io.files import FilePath, name_of, read_lines, write_atomically
from fstslu.errors import InputError
from fstslu.lattice.formats import Options, key_of
from fstslu.lattice.formats.draft import Draft, Link
from fstslu.lattice.links import Links
from fstslu.lattice.sausage import best_words
from fstslu.lattice.words import WordLattice

_FIELDS = "recording channel start duration word [confidence]"
# Rich Transcription files add a type and a speaker after the confidence.
_FEWEST_FIELDS, _MOST_FIELDS = 5, 8
_ALTERNATION = frozenset({"<ALT_BEGIN>", "<ALT>", "<ALT_END>"})
_NO_WORD = "@"
# A CTM file names no rival for a doubtful word, so the word stays a little likelier than nothing.
_LEAST_CONFIDENCE = 0.51


class TimedWord(NamedTuple):
    """A word and its times in seconds. `place` is its file and line, for messages."""

    word: str
    start: float
    duration: float
    confidence: float | None = None
    place: str = ""

    @property
    def end(self) -> float:
        return self.start + self.duration


Transcripts = dict[tuple[str, str], list[TimedWord]]
"""The words of each (recording, channel)."""


def read_ctm(path: FilePath) -> Transcripts:
    """Each channel's words by start time, with channels in the file's order. `-` is standard input.

    `;;` opens a comment, `@` is no word, and a confidence of `NA` is none. Alternations are refused.
    """
    transcripts: Transcripts = {}
    for place, line in read_lines(path):
        fields = line.removeprefix("\ufeff").split()
        if not fields or fields[0].startswith(";;"):
            continue
        word = _read_word(fields, place)
        words = transcripts.setdefault((fields[0], fields[1]), [])
        if word.word != _NO_WORD:
            words.append(word)
    if not transcripts:
        raise InputError(name_of(path), "the file has no words")
    return {channel: sorted(words, key=lambda word: word.start) for channel, words in transcripts.items()}


def ctm_lines(transcripts: Transcripts) -> Iterable[str]:
    """The lines of a CTM file, without their endings."""
    for (recording, channel), words in transcripts.items():
        for word in words:
            for field in (recording, channel, word.word):
                if field.split() != [field]:
                    raise InputError(word.place, f"CTM cannot hold {field!r}, which is not one word")
            confidence = "" if word.confidence is None else f" {word.confidence:.6f}"
            yield f"{recording} {channel} {word.start:.3f} {word.duration:.3f} {word.word}{confidence}"


def write_ctm(transcripts: Transcripts, path: FilePath) -> None:
    """Write a CTM file, atomically."""
    with write_atomically(path) as file:
        file.writelines(f"{line}\n".encode() for line in ctm_lines(transcripts))


def read(path: FilePath, options: Options) -> Iterator[tuple[str, WordLattice]]:
    """A lattice for each channel, in which a word may be left out as far as it lacks confidence."""
    transcripts = read_ctm(path)
    channels = Counter(recording for recording, _ in transcripts)
    for (recording, channel), words in transcripts.items():
        arcs, node, time = [], 0, math.inf
        for word in words:
            if word.start > time + 1e-6:
                # A pause has a link of its own, so that each node has one time.
                arcs.append(Link(word.place, node, node + 1, "", 0.0))
                node += 1
            # NIST's rover writes -1 for no confidence.
            sure = word.confidence is None or not 0 <= word.confidence < 1
            share = 1.0 if sure else max(word.confidence or 0.0, _LEAST_CONFIDENCE)
            arcs.append(Link(word.place, node, node + 1, word.word, -math.log(share), word.start, word.end))
            if share < 1:
                arcs.append(Link(word.place, node, node + 1, "", -math.log1p(-share)))
            node, time = node + 1, word.end
        place = words[0].place if words else name_of(path)
        identifier = recording if channels[recording] == 1 else f"{recording}-{channel}"
        yield place, Draft.of(place, arcs, 0, {node: 0.0}).lattice(identifier)


def write(lattices: Iterable[WordLattice]) -> Iterator[str]:
    """The best path of each lattice. Words without times get a second each."""
    for lattice in lattices:
        words = []
        for at, (word, times, confidence) in enumerate(best_words(Links.of(lattice))):
            start, end = times or (at, at + 1)
            words.append(TimedWord(word, start, max(0.0, end - start), confidence))
        transcript = {(key_of(lattice.id), "1"): words or [TimedWord(_NO_WORD, 0.0, 0.0)]}
        yield from (f"{line}\n" for line in ctm_lines(transcript))


def _read_word(fields: list[str], place: str) -> TimedWord:
    if not _FEWEST_FIELDS <= len(fields) <= _MOST_FIELDS:
        raise InputError(place, f"the line has {len(fields)} fields; expected {_FIELDS}")
    start, duration, word, *rest = fields[2:]
    if word.upper() in _ALTERNATION:
        raise InputError(place, f"{word} marks an alternation; only a single sequence of words can be read")
    confidence = _number(rest[0], "confidence", place) if rest and rest[0].upper() != "NA" else None
    timed = TimedWord(
        word, _number(start, "start", place), _number(duration, "duration", place), confidence, place
    )
    if timed.start < 0 or timed.duration < 0:
        raise InputError(place, "the start and the duration must not be negative")
    return timed


def _number(written: str, name: str, place: str) -> float:
    try:
        if math.isfinite(number := float(written)):
            return number
    except ValueError:
        pass
    raise InputError(place, f"the {name} {written[:60]!r} is not a number such as 0.25; expected {_FIELDS}")
