"""The files that `fstslu combine` joins: parses or timed words, behind one interface."""

import sys
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

from fstslu._io.files import name_of
from fstslu._io.printing import printable
from fstslu.cli.outputs import print_json_lines
from fstslu.combine.parses import rover_parses
from fstslu.combine.rover import Voting
from fstslu.combine.rover_ctm import as_parses, rover_transcripts
from fstslu.corpus import Parse, Utterance, read_corpus, write_corpus
from fstslu.errors import FstsluError, FstsluWarning, InputError
from fstslu.lattice.formats.ctm import ctm_lines, read_ctm, write_ctm
from fstslu.scoring import pair_by_id


class ParseFiles:
    """Parses in any corpus format, joined by id and kept in the first file's order."""

    measure = "CVER"

    def __init__(self, paths: Sequence[str]) -> None:
        self.first_path, self.first = paths[0], read_corpus(paths[0], prefer="test")
        self.systems = [self.first, *(self._joined(path, "test") for path in paths[1:])]

    def _joined(self, path: str, partition: str) -> list[Utterance]:
        utterances = read_corpus(path, prefer=partition)
        try:
            return [other for _, other in pair_by_id(self.first, utterances)]
        except InputError as error:
            roles = f"{name_of(self.first_path)} as reference and {name_of(path)} as hypothesis"
            raise InputError(error.place, f"cannot join {roles}: {error.cause}") from None

    def confidences(self) -> Iterator[tuple[str, float | None]]:
        """Each concept's confidence with its place, and each intent's that has one."""
        for line in (line for system in self.systems for line in system):
            if line.confidence is not None:
                yield line.place, line.confidence
            yield from ((line.place, concept.confidence) for concept in line.concepts)

    def against(self, path: str, partition: str) -> Sequence[Sequence[Parse]]:
        """The references in a file, and then each system's hypotheses for them."""
        return [self._joined(path, partition), *self.systems]

    def write_vote(self, weights: Sequence[float] | None, voting: Voting, output: str | None) -> None:
        """Write the combination to a file, or else to standard output."""
        voted = [
            Utterance(**vars(rover_parses(row, weights, voting)), id=row[0].id)
            for row in zip(*self.systems, strict=True)
        ]
        if output:
            write_corpus(voted, output)
        else:
            print_json_lines(utterance.to_dict() for utterance in voted)


class CtmFiles:
    """Timed words, joined by recording and channel. The methods are those of `ParseFiles`."""

    measure = "WER"

    def __init__(self, paths: Sequence[str]) -> None:
        self.systems = [read_ctm(path) for path in paths]
        self.channels = dict.fromkeys(channel for system in self.systems for channel in system)
        for path, system in zip(paths, self.systems, strict=True):
            if system.keys().isdisjoint(self.systems[0]):
                raise InputError(
                    name_of(path), f"no recording and channel in common with {name_of(paths[0])}"
                )
        for path, system in zip(paths, self.systems, strict=True):
            self._warn_of_silence(path, [channel for channel in self.channels if channel not in system])

    @staticmethod
    def _warn_of_silence(path: str, lacking: list[tuple[str, str]]) -> None:
        # CTM has no other way to say that nothing was heard, so this cannot be an error.
        if lacking:
            more = f" and {len(lacking) - 1} more" if lacking[1:] else ""
            message = f"{name_of(path)}: no words for {' '.join(lacking[0])!r}{more}; taken as silence"
            warnings.warn(message, FstsluWarning, stacklevel=2)

    def confidences(self) -> Iterator[tuple[str, float | None]]:
        for system in self.systems:
            yield from ((word.place, word.confidence) for words in system.values() for word in words)

    def against(self, path: str, partition: str) -> Sequence[Sequence[Parse]]:
        references = read_ctm(path)
        if references.keys().isdisjoint(self.channels):
            raise InputError(name_of(path), "no recording and channel in common with the hypotheses")
        self._warn_of_silence(path, [channel for channel in self.channels if channel not in references])
        self._warn_of_silence("the hypotheses", [it for it in references if it not in self.channels])
        # Last, so that speech is cut where the first system is silent, as it is for the vote.
        *systems, expected = as_parses([*self.systems, references])
        return [expected, *systems]

    def write_vote(self, weights: Sequence[float] | None, voting: Voting, output: str | None) -> None:
        voted = rover_transcripts(self.systems, weights, voting)
        if output:
            write_ctm(voted, output)
        else:
            sys.stdout.buffer.writelines(f"{printable(line)}\n".encode() for line in ctm_lines(voted))
            sys.stdout.buffer.flush()


def read_hypotheses(paths: Sequence[str], voting: Voting, *, as_ctm: bool) -> ParseFiles | CtmFiles:
    """Read one file a system, and check that they have the confidences that the vote needs."""
    is_ctm = {Path(path).name.lower().rpartition(".")[2] == "ctm" for path in paths if path != "-"}
    if len(is_ctm) > 1 and not as_ctm:
        raise FstsluError("only some of the files end in .ctm; if all of them are CTM, add --ctm")
    files = CtmFiles(paths) if as_ctm or True in is_ctm else ParseFiles(paths)
    for place, confidence in files.confidences() if voting.alpha < 1 else ():
        if confidence is None or not 0 <= confidence <= 1:
            found = "one is missing" if confidence is None else f"one is {confidence}"
            raise InputError(place, f"--alpha below 1 needs confidences between 0 and 1, but {found}")
    return files
