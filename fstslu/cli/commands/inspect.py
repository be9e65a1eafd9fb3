"""`fstslu inspect`."""

import os
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

import fstslu
from fstslu._io.files import name_of, write_atomically
from fstslu.cli.lattices import LatticeOptions
from fstslu.cli.options import ModelPath, Now
from fstslu.cli.outputs import check_output, say
from fstslu.errors import InputError

if TYPE_CHECKING:
    from fstslu.batch import Request
    from fstslu.corpus import Parse


def inspect(
    output: Annotated[str, typer.Option("--output", "-o", metavar="PAGE.html", help="The page to write.")],
    text: Annotated[str | None, typer.Argument(metavar="TEXT", help="A sentence, in quotes.")] = None,
    model_path: ModelPath = None,
    input_path: Annotated[
        str | None, typer.Option("--input", "-i", metavar="FILE", help="Any file that `parse` reads.")
    ] = None,
    wanted: Annotated[
        str | None, typer.Option("--id", metavar="ID", help="Which input of the file. By default the first.")
    ] = None,
    reference: Annotated[
        str | None,
        typer.Option(
            metavar="MARKED|CORPUS",
            help="The right answer, such as 'in \\[Lyon](city)', or a corpus that has the input's id.",
        ),
    ] = None,
    intent: Annotated[
        str | None, typer.Option(metavar="NAME", help="The reference's intent, or null for out of scope.")
    ] = None,
    nbest: Annotated[int, typer.Option(metavar="N", min=1, max=100, help="How many readings to list.")] = 8,
    now: Now = None,
) -> None:
    """Write a page that shows how a model reads one input: its lattices, readings, votes and features."""
    is_corpus = reference is not None and (os.path.exists(reference) or reference.endswith(".jsonl"))
    if text is not None and input_path is not None:
        raise typer.BadParameter("give a sentence or a file with -i, not both")
    if text is None and input_path is None and (reference is None or is_corpus):
        raise typer.BadParameter("give a sentence in quotes, or a file with -i")
    if wanted is not None and input_path is None:
        raise typer.BadParameter("--id chooses from a file, which -i names")
    check_output(output, "page", "-o", [it for it in (model_path, input_path, reference) if it])

    from fstslu.cli.inputs import labels_of_line, read_arguments, reference_in_corpus
    from fstslu.corpus.marked import read_marked

    right = None if reference is None or is_corpus else read_marked(reference, "--reference")
    if input_path is None:
        (request,) = read_arguments([right.text if right and text is None else text or ""])
    else:
        request = _chosen_request(input_path, wanted)
    if reference is not None and is_corpus:
        request, right = reference_in_corpus(reference, request)
    elif right is None and input_path is not None:
        right = labels_of_line(input_path, request)
    if intent is not None:
        if right is None:
            raise typer.BadParameter("--intent belongs to a reference; give --reference too")
        right = fstslu.Parse(
            right.text, None if intent == "null" else intent, right.concepts, None, intent == "null"
        )
    _write_page(output, model_path, replace(request, now=request.now or now), right, nbest)
    say(f"Wrote {output}")


def _write_page(
    output: str, model_path: str | None, request: "Request", reference: "Parse | None", nbest: int
) -> None:
    from fstslu import inspector

    model = fstslu.load(model_path)
    model = model.with_lists(request.lists) if request.lists else model
    data = inspector.inspect(
        model, request.words, now=request.now, context=request.context, reference=reference, nbest=nbest
    )
    with write_atomically(output) as file:
        file.write(inspector.inspection_page(data).encode())


def _chosen_request(path: str, wanted: str | None) -> "Request":
    """The input with an id, or else the first."""
    for request in LatticeOptions(input_path=path, identifier=wanted).chosen_requests():
        return request
    raise InputError(name_of(path), "there is nothing to inspect")
