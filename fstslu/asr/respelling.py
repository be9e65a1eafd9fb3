"""Writing out a string in which some of the recogniser's words were put right."""

from collections.abc import Sequence

from fstslu.lattice import Word, WordLattice
from fstslu.text import separator


def written_out(words: WordLattice, path: Sequence[int | str]) -> list[Word]:
    """The words of a path, as one new piece. A step is a label of `words`, or a word that was not heard.

    Values are read from the text, so what was written together, such as `$80.50`, must stay together.
    """
    text, placed, heard = "", list[tuple[Word, int]](), words.words
    for at, step in enumerate(path):
        word = (
            heard[step - 1]
            if isinstance(step, int)
            else Word(step, step, 0, len(step), True, *_gap(heard, path, at))
        )
        if at and isinstance(step, int) and not word.opens_piece and path[at - 1] == step - 1:
            text += word.piece[placed[-1][0].end : word.start]
        else:
            text += separator(placed[-1][0].word, word.word) if at else ""
            text += word.piece[: word.start] if word.opens_piece else ""
        placed.append((word, len(text)))
        text += word.surface
        if isinstance(step, int) and (step == len(heard) or heard[step].opens_piece):
            text += word.piece[word.end :]
    return [
        Word(it.word, text, start, start + it.end - it.start, not at, it.start_time, it.end_time)
        for at, (it, start) in enumerate(placed)
    ]


def _gap(heard: Sequence[Word], path: Sequence[int | str], at: int) -> list[float]:
    """The times between the heard words around a step, or from the lattice's edge. Empty if not known."""
    if not heard or heard[0].start_time is None:
        return []
    before = [heard[it - 1].end_time for it in path[:at] if isinstance(it, int)]
    after = [heard[it - 1].start_time for it in path[at:] if isinstance(it, int)]
    start = before[-1] if before else min(it.start_time or 0.0 for it in heard)
    end = after[0] if after else max(it.end_time or 0.0 for it in heard)
    # The words of one piece share its times, so those around a step inside it overlap.
    return [] if start is None or end is None else sorted([start, end])
