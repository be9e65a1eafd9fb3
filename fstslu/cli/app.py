"""The list of commands. A new one is a module in `commands/` and a line here."""

from typing import Annotated

import typer

from fstslu._io.files import protecting_inputs
from fstslu.cli.commands import (
    combine,
    compare,
    corpus,
    evaluate,
    export,
    grammar,
    inspect,
    lattice,
    parse,
    review,
    serve,
    train,
)

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
app.command("train")(train.train)
app.command("parse")(parse.parse)
app.command("eval")(evaluate.evaluate)
app.command("score")(evaluate.score)
app.command("combine")(combine.combine)
app.command("compare")(compare.compare)
app.command("review")(review.review)
app.command("check")(corpus.check)
app.command("convert")(corpus.convert)
app.command("inspect")(inspect.inspect)
app.command("export")(export.export)
app.command("serve")(serve.serve)
app.add_typer(grammar.app, name="grammar")
app.add_typer(lattice.app, name="lattice")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"fstslu {version('fstslu')}")
        raise typer.Exit


@app.callback(context_settings={"help_option_names": ["-h", "--help"]})
def _fstslu(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Find the intent and the concepts of typed or recognised speech.

    Try: fstslu parse "a double room in Lyon for two nights"
    """
    context.with_resource(protecting_inputs())
