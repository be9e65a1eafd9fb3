"""Which lattices the user meant: the inputs and options that all `fstslu lattice` commands share."""

import inspect
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

import fstslu
from fstslu._io.files import note_input
from fstslu.cli.options import Now
from fstslu.errors import FstsluError, InputError, suggestion

if TYPE_CHECKING:
    from fstslu.batch import Request
    from fstslu.lattice import ConceptLattice, WordLattice


def _option(*names: str, metavar: str, help: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel="Input")


class Chosen(NamedTuple):
    """One lattice and its id. `place` is its file and line, for messages."""

    place: str
    id: str | int | None
    lattice: "WordLattice | ConceptLattice"


@dataclass(frozen=True)
class LatticeOptions:
    """What the command line says about its input. Each field is an argument or an option."""

    inputs: Annotated[
        list[str] | None,
        typer.Argument(metavar="INPUT...", help="Files, folders or archives; or a sentence in quotes."),
    ] = None
    input_path: Annotated[
        str | None, _option("--input", "-i", metavar="FILE", help="A file, whatever its name looks like.")
    ] = None
    identifier: Annotated[str | None, _option("--id", metavar="ID", help="Only this utterance.")] = None
    model_path: Annotated[
        str | None, _option("--model", "-m", metavar="MODEL", help="Take this model's concept lattices.")
    ] = None
    stage: Annotated[
        str | None, _option("--stage", metavar="NAME", help="A system's name, system, or decided.")
    ] = None
    now: Now = None
    from_format: Annotated[
        str | None, _option("--from", metavar="FORMAT", help="The format, where a name does not tell it.")
    ] = None
    words: Annotated[
        str | None, _option("--words", metavar="FILE", help="A symbol table. By default words.txt beside it.")
    ] = None
    acoustic_scale: Annotated[
        float | None,
        _option("--acoustic-scale", metavar="X", help="The weight of acoustic against language scores."),
    ] = None
    frame_shift: Annotated[
        float, _option("--frame-shift", metavar="SECONDS", help="The length of a Kaldi frame.")
    ] = 0.01

    @property
    def paths(self) -> list[str]:
        """The inputs that are files, folders or archives."""
        named = [it for it in self.inputs or () if not _is_sentence(it)]
        return named if self.input_path is None else [*named, self.input_path]

    def lattices(self) -> Iterator[Chosen]:
        """Word lattices; or concept lattices, given a model, a stage or a sentence.

        The model is the built-in one unless another is named.
        """
        model = None
        if self.model_path or self.stage or any(map(_is_sentence, self.inputs or ())):
            model = fstslu.load(self.model_path)
        for request in self.chosen_requests():
            words = fstslu.WordLattice.of(request.words).named(request.id, request.row)
            if model is None:
                yield Chosen(request.place, request.id, words)
                continue
            lattice = (model.with_lists(request.lists) if request.lists else model).lattice(
                words, stage=self.stage or "decided", now=request.now or self.now, context=request.context
            )
            yield Chosen(request.place, request.id, lattice)

    def one(self) -> Chosen:
        """The only lattice."""
        lattices = self.lattices()
        first, second = next(lattices, None), next(lattices, None)
        if first is None:
            raise FstsluError("the input holds no lattice")
        if second is not None:
            raise InputError(second.place, "this is a second lattice; choose one with --id")
        return first

    def chosen_requests(self) -> Iterator["Request"]:
        """The inputs as they were read, before any model sees them."""
        others = []
        for request in self._requests():
            if self.identifier in (None, str(request.id)):
                yield request
                if self.identifier is not None:
                    return
            else:
                others.append(str(request.id))
        if self.identifier is not None:
            hint = suggestion(self.identifier, others[:10_000])
            raise FstsluError(f"no utterance has the id {self.identifier!r}{hint}")

    def _requests(self) -> Iterator["Request"]:
        from fstslu.cli.inputs import read_arguments, read_recognised, read_requests
        from fstslu.lattice.formats import Options, format_of

        options = Options(self.from_format, self.words, self.acoustic_scale, self.frame_shift)
        # All are inputs, even if --id is found before they are read.
        for path in [*self.paths, *filter(None, [self.words])]:
            note_input(path)
        yield from read_arguments(filter(_is_sentence, self.inputs or ()))
        for path in self.paths:
            kind = self.from_format or format_of(path)
            if (
                kind in (None, "jsonl")
                and Path(path).suffix in ("", ".txt", ".jsonl")
                and not os.path.isdir(path)
            ):
                yield from read_requests(path)  # These may hold texts, and settings for the model.
            else:
                yield from read_recognised(path, options)


def _is_sentence(given: str) -> bool:
    from fstslu.lattice.formats import format_by_name

    if given == "-" or os.path.exists(given) or format_by_name(given):
        return False
    return " " in given or not (os.sep in given or Path(given).suffix[1:2].isalpha())


def takes_lattices(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the fields of `LatticeOptions` as options. They come as its first parameter."""
    shared = inspect.signature(LatticeOptions).parameters

    @wraps(command)
    def run(**given: Any) -> None:
        choice = LatticeOptions(**{name: given.pop(name) for name in shared})
        if not choice.inputs and choice.input_path is None:
            raise typer.BadParameter("give a lattice file, or a sentence in quotes")
        command(choice, **given)

    _, *own = inspect.signature(command).parameters.values()
    parameters = [it.replace(kind=it.KEYWORD_ONLY) for it in (*own, *shared.values())]
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {it.name: it.annotation for it in parameters}
    return run
