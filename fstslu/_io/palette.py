"""The colours that tell concepts apart in drawings, notebooks and pages."""

from collections.abc import Iterable
from itertools import cycle

_COLOURS = ("#2f6fd0", "#c2560c", "#178559", "#a23fa8", "#0b8394", "#c23a5b", "#7f7409", "#6a55d8")


def concept_colours(names: Iterable[str]) -> dict[str, str]:
    """A colour for each name, by first appearance. Each is dark enough for text on white."""
    return dict(zip(dict.fromkeys(names), cycle(_COLOURS)))
