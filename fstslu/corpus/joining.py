"""Recogniser output beside the labelled lines that it belongs to."""

import warnings
from collections.abc import Sequence

from fstslu._io.files import FilePath, name_of
from fstslu.corpus.parse import Parse
from fstslu.corpus.recognised import stream_lattices
from fstslu.errors import FstsluWarning, InputError
from fstslu.lattice import WordLattice


def joined_by_id(path: FilePath, *splits: Sequence[Parse]) -> list[tuple[Parse, WordLattice]]:
    """Each lattice of a file beside its labelled line. The file need not cover all lines."""
    placed = list(stream_lattices(path))
    for place, lattice in placed:
        if lattice.id is None:
            raise InputError(place, 'there is no "id" to join this line to its utterance')
    ids, lines = {str(lattice.id) for _, lattice in placed}, dict[str, list[Parse]]()
    # Splits that are each numbered from 1 share ids, so a split with exactly the file's ids comes first.
    for split in [it for it in splits if set(map(_id_of, it)) == ids] or splits:
        for line in split:
            lines.setdefault(_id_of(line), []).append(line)
    pairs, strays = [], []
    for place, lattice in placed:
        found = lines.get(str(lattice.id), [])
        if len(found) > 1:
            cause = f"{len(found)} labelled lines have the id {lattice.id!r}; give them distinct ids"
            raise InputError(place, cause)
        if found:
            pairs.append((found[0], lattice))
        else:
            strays.append(place)
    if not pairs:
        raise InputError(name_of(path), "none of its ids is that of a training or development utterance")
    if strays:
        cause = f"{len(strays):,} utterances have no labelled line and are not used, the first at {strays[0]}"
        warnings.warn(cause, FstsluWarning, stacklevel=2)
    return pairs


def _id_of(line: Parse) -> str:
    return str(getattr(line, "id", None))
