"""Users' regular expressions, bounded in size and in time."""

import time
import warnings
from collections.abc import Iterator, Mapping, Sequence

import regex

from fstslu.errors import FstsluWarning, InputError
from fstslu.text import tokenise

MAX_SIZE = 50_000
TIME_LIMIT = 0.02
"""The seconds of processor time that one pattern gets for one text."""
_PART = regex.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*+\]?|\{(?P<least>[\d\s]++)[\d\s,]*+\}|.", regex.DOTALL)
# Comments and flags may stand between a group and its repeat. A verbose pattern has comments of its own.
_UNSEEN = [regex.compile(rf"\(\?(?:#[^)]*+|[\w-]*+)\){more}") for more in ("", "|#.*")]


def compile_pattern(pattern: str, place: str = "") -> regex.Pattern[str]:
    """A pattern in Python's syntax. It ignores case, as recognisers do."""
    forms = (pattern, *(unseen.sub("", pattern[:MAX_SIZE]) for unseen in _UNSEEN))
    if len(pattern) > MAX_SIZE or max(map(_written_out_size, forms)) > MAX_SIZE:
        raise InputError(
            place, f"the regex is longer than {MAX_SIZE:,} characters with its repeats written out"
        )
    try:
        return regex.compile(pattern, regex.IGNORECASE)
    except Exception as error:  # Besides its own error, the library raises several built-in ones.
        raise InputError(place, f"broken regex {pattern[:60]!r}: {error}") from None


def _written_out_size(pattern: str) -> int:
    """The compiler copies what is repeated, and has no time limit."""
    groups, last = [0], 0
    for part in _PART.finditer(pattern):
        if part[0] == "(":
            groups.append(0)
            continue
        if part[0] == ")" and len(groups) > 1:
            added = last = groups.pop() + 1
        elif part["least"] or part[0] == "+":
            added = last * int("".join((part["least"] or "1").split())[:9] or 0)
            last += added
        else:
            added, last = 1, last if part[0].isspace() else 1
        groups[-1] += added
        if groups[-1] > MAX_SIZE:
            break
    return sum(groups)


class Patterns:
    """Regular expressions by the name of their concept."""

    def __init__(self, sources: Mapping[str, Sequence[str]]) -> None:
        self.sources = dict(sources)
        self._names: dict[regex.Pattern[str], list[str]] = {}
        for name, patterns in sources.items():
            for pattern in patterns:
                self._names.setdefault(compile_pattern(pattern), []).append(name)

    def __bool__(self) -> bool:
        return bool(self._names)

    def find(self, text: str) -> Iterator[tuple[str, int, int]]:
        """Each match that cuts no token: its concept, its first token and the token after its last."""
        tokens = None
        for pattern, names in self._names.items():
            spans = matches(pattern, text)
            if spans is None:
                cause = f"the regex {pattern.pattern[:60]!r} took too long on a text, and was passed over"
                warnings.warn(cause, FstsluWarning, stacklevel=2)
            at = 0
            for start, end in spans or ():
                tokens = tokens or tokenise(text)
                while at < len(tokens) and tokens[at].end <= start:
                    at += 1
                last = at
                while last < len(tokens) and tokens[last].start < end:
                    last += 1
                if at < last and start <= tokens[at].start and tokens[last - 1].end <= end:
                    yield from ((name, at, last) for name in names)


def matches(pattern: regex.Pattern[str], text: str) -> list[tuple[int, int]] | None:
    """The offsets of the matches, or None if time runs out."""
    spans, deadline = [], time.thread_time() + TIME_LIMIT
    try:
        # With the GIL held, so that other threads' work is not counted against the limit.
        for found in pattern.finditer(text, concurrent=False, timeout=TIME_LIMIT):
            # Many matches, each just in time, must not add up.
            if time.thread_time() > deadline:
                return None
            spans.append(found.span())
    except (TimeoutError, MemoryError):
        return None
    return spans
