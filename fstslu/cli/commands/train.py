"""`fstslu train`."""

import os
import time
from typing import Annotated

import typer

import fstslu
from fstslu.cli.messages import say
from fstslu.cli.terminal.progress import progress_bar
from fstslu.errors import InputError


def train(
    corpora: Annotated[
        list[str] | None,
        typer.Argument(metavar="CORPUS", help="JSON Lines, CoNLL or MASSIVE files, or seq.in folders."),
    ] = None,
    *,
    output: Annotated[str, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    grammars: Annotated[
        list[str] | None,
        typer.Option("--grammar", metavar="PATH", help="A grammar file or folder. May be repeated."),
    ] = None,
    dev: Annotated[str | None, typer.Option(metavar="FILE", help="A development corpus.")] = None,
    system: Annotated[str, typer.Option(metavar="NAME", help="The system to train.")] = "default",
    language: Annotated[
        str | None, typer.Option(metavar="CODE", help="By default the grammar's, or else en.")
    ] = None,
    strategy: Annotated[
        str | None, typer.Option(metavar="NAME", help="How intents and concepts are decoded together.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The same data and seed give the same model.")] = 0,
) -> None:
    """Train a model on labelled utterances, grammars or both."""
    from fstslu.corpus import read_corpus

    corpora, grammars = corpora or [], grammars or []
    if not corpora and not grammars:
        raise typer.BadParameter("give a corpus, or a grammar with --grammar")
    _check_output(output, sources=[*corpora, *grammars, *filter(None, [dev])])
    started = time.perf_counter()
    corpus = [utterance for path in corpora for utterance in read_corpus(path, prefer="train")]
    dev_corpus = None if dev is None else read_corpus(dev, prefer="dev")
    with progress_bar() as progress:
        model = fstslu.train(
            corpus,
            dev=dev_corpus,
            grammars=grammars,
            system=system,
            language=language,
            strategy=strategy,
            seed=seed,
            progress=progress,
        )
    model.save(output)
    utterances = "1 utterance" if len(corpus) == 1 else f"{len(corpus):,} utterances"
    work = f"Trained on {utterances}" if corpus else "Compiled the grammar"
    say(f"{work} in {time.perf_counter() - started:.1f} s and wrote {output}")


def _check_output(output: str, sources: list[str]) -> None:
    """Fail now, rather than when the training is done."""
    if output in ("", "-"):
        raise InputError("", "--output needs the name of a file")
    if os.path.isdir(output) or output.endswith(os.sep):
        raise InputError(output, "cannot write the model: this is the name of a folder")
    if os.path.exists(output):
        if any(os.path.exists(source) and os.path.samefile(source, output) for source in sources):
            raise InputError(output, "the model would overwrite this input")
        if not os.path.isfile(output):
            return  # A device or a pipe is written in place, so its folder does not matter.
    folder = os.path.dirname(os.path.realpath(output))
    if not os.path.isdir(folder):
        raise InputError(output, "cannot write the model: its folder does not exist")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(output, "cannot write the model: its folder is not writable")
