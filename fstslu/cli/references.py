"""What to parse for a labelled corpus: its texts, or a recogniser's output joined by id."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from fstslu._io.files import name_of
from fstslu.batch.requests import Request
from fstslu.cli.inputs import read_requests
from fstslu.corpus import Utterance
from fstslu.errors import InputError
from fstslu.scoring import pair_by_id


def transcripts(references: Sequence[Utterance]) -> list[Request]:
    """A request for each reference's own text."""
    return [
        Request(line.place, line.text, line.id, line.now, line.context, line.lists) for line in references
    ]


def recognised(references: Sequence[Utterance], output: Sequence[Request]) -> list[Request]:
    """The recogniser's output for each reference, with the reference's settings where it has none."""
    return [
        replace(
            heard,
            now=heard.now or reference.now,
            context=reference.context if heard.context is None else heard.context,
            lists=reference.lists if heard.lists is None else heard.lists,
        )
        for reference, heard in pair_by_id(references, output)
    ]


def recognised_by_split(splits: Mapping[str, Sequence[Utterance]], path: str) -> dict[str, list[Request]]:
    """`recognised` for each split that the file has ids of. Lines with other ids are left out."""
    output = list(read_requests(path))
    for heard in output:
        if heard.id is None:
            raise InputError(heard.place, 'there is no "id" to join this line to its utterance')
    heard_ids = {str(heard.id) for heard in output}
    ids = {name: {str(line.id) for line in lines if line.id is not None} for name, lines in splits.items()}
    # Splits that are each numbered from 1 share ids, so a split with exactly the file's ids comes first.
    chosen = [name for name in ids if ids[name] and ids[name] == heard_ids]
    chosen = chosen or [name for name in ids if ids[name] & heard_ids]
    if not chosen:
        raise InputError(name_of(path), f"none of its ids is that of a {' or '.join(splits)} utterance")
    if len(chosen) > 1 and set.intersection(*(ids[name] for name in chosen)):
        cause = f"{' and '.join(chosen)} share ids, so this file fits both; give them distinct ids"
        raise InputError(name_of(path), cause)
    return {
        name: recognised(splits[name], [heard for heard in output if str(heard.id) in ids[name]])
        for name in chosen
    }
