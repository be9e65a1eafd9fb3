"""`fstslu review`."""

import sys
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

import fstslu
from fstslu.cli.options import AsJson, Grammars, Language, ModelPath, Now
from fstslu.cli.outputs import check_output, print_json_lines, progress_bar, say
from fstslu.errors import FstsluError

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

    from fstslu.batch import Request
    from fstslu.corpus import Parse, Utterance
    from fstslu.experiments.review import Candidate, Suspect

_FOLDS = 5


def review(
    corpora: Annotated[
        list[str] | None,
        typer.Argument(metavar="CORPUS", help="Labelled lines to check; with -i, lines to leave out."),
    ] = None,
    *,
    unlabelled: Annotated[
        str | None, typer.Option("--input", "-i", metavar="FILE", help="Unlabelled utterances to rank.")
    ] = None,
    model_path: ModelPath = None,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="With -i, the corpus to write.")
    ] = None,
    count: Annotated[int, typer.Option("--count", "-n", metavar="N", min=1, help="How many lines.")] = 50,
    folds: Annotated[
        int | None, typer.Option(metavar="K", min=2, help=f"The folds of the check. By default {_FOLDS}.")
    ] = None,
    system: Annotated[str | None, typer.Option(metavar="NAME", help="The system that checks.")] = None,
    grammars: Grammars = None,
    language: Language = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The same data and seed give the same list.")] = 0,
    jobs: Annotated[int, typer.Option(metavar="N", min=1, help="How many folds to train at once.")] = 1,
    now: Now = None,
    as_json: AsJson = False,
) -> None:
    """Choose the utterances most worth labelling, or list the lines most likely mislabelled."""
    corpora = corpora or []
    if unlabelled is None:
        if not corpora:
            raise typer.BadParameter("give a corpus to check, or unlabelled utterances with -i")
        _refuse({"--model": model_path, "--output": output}, "goes with -i; a check trains its own models")
    else:
        training = {"--folds": folds, "--system": system, "--grammar": grammars, "--language": language}
        _refuse(training, "is for checking a corpus, and does not go with -i")
    if [*corpora, unlabelled].count("-") > 1:
        raise FstsluError("only one of the files can be standard input")
    if output not in (None, "-"):
        check_output(str(output), "corpus", "--output", [*corpora, *filter(None, [unlabelled, model_path])])
    corpus = [line for path in corpora for line in fstslu.read_corpus(path, prefer="train")]
    if unlabelled is not None:
        from fstslu.experiments.review import most_useful

        _write_candidates(most_useful(_pool(unlabelled, model_path, now), count, corpus), output, as_json)
        return
    from fstslu.experiments.review import find_suspects

    train = partial(
        fstslu.train, grammars=grammars or [], system=system or "default", language=language, seed=seed
    )
    with progress_bar() as progress:
        found = find_suspects(
            corpus, train, folds or _FOLDS, seed=seed, now=now, jobs=jobs, progress=progress
        )
    _print_suspects(found[:count], as_json)
    say(f"Disputed lines: {len(found):,} of {len(corpus):,}. Listed: {min(count, len(found)):,}.")


def _refuse(options: "Mapping[str, object]", cause: str) -> None:
    for name, given in options.items():
        if given is not None:
            raise FstsluError(f"{name} {cause}")


def _pool(path: str, model_path: str | None, now: datetime | None) -> "Iterator[tuple[Request, list[Parse]]]":
    from fstslu.batch import answer_in_batches
    from fstslu.cli.inputs import read_requests
    from fstslu.experiments.review import READINGS

    requests, model, done = read_requests(path), fstslu.load(model_path), 0
    with progress_bar() as progress:
        for batch in answer_in_batches(model, requests, now=now, nbest=READINGS):
            yield from (answer for answer in batch if answer.readings)
            progress("parsing", done := done + len(batch), 0)


def _write_candidates(candidates: "list[Candidate[Request]]", output: str | None, as_json: bool) -> None:
    lines = [_corpus_line(it.source, it.parse) for it in candidates]
    if output not in (None, "-"):
        fstslu.write_corpus(lines, str(output))
        say(f"Wrote {len(lines):,} {'line' if len(lines) == 1 else 'lines'} to correct to {output}")
    elif not lines:
        say("There is no new utterance to label")
    elif as_json or output or not sys.stdout.isatty():
        print_json_lines(line.to_dict() for line in lines)
    else:
        from fstslu.cli.terminal import show_candidates

        show_candidates(candidates)


def _corpus_line(request: "Request", parse: "Parse") -> "Utterance":
    from fstslu.experiments.review import labels_only

    extras = {name: getattr(request, name) for name in ("id", "now", "context", "lists")}
    return fstslu.Utterance(**vars(labels_only(parse)), **extras)


def _print_suspects(suspects: "list[Suspect]", as_json: bool) -> None:
    if as_json:
        print_json_lines(suspect.to_dict() for suspect in suspects)
    else:
        from fstslu.cli.terminal import show_suspects

        show_suspects(suspects)
