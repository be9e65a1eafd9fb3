"""`fstslu grammar`: the tools for a grammar's author."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import fstslu
from fstslu._io.files import read_lines, read_text
from fstslu.cli.commands import grammar_export
from fstslu.cli.options import AsJson, Language, Now, ShowErrors
from fstslu.cli.outputs import print_json_lines, say
from fstslu.errors import InputError

if TYPE_CHECKING:
    from fstslu.corpus import Utterance
    from fstslu.grammar.compiled import Grammar

app = typer.Typer(no_args_is_help=True, help="Check, explain, measure, sample and export grammars.")

GrammarPath = Annotated[str, typer.Argument(metavar="GRAMMAR", help="A grammar file or folder.")]
ListsPath = Annotated[
    str | None,
    typer.Option("--lists", metavar="FILE", help="Run-time lists: a JSON object, as with_lists takes."),
]


@app.command()
def check(
    paths: Annotated[
        list[str], typer.Argument(metavar="GRAMMAR...", help="Files or folders, read together.")
    ],
    language: Language = None,
    lists: ListsPath = None,
    now: Now = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    as_json: AsJson = False,
) -> None:
    """List a grammar's errors, unused rules and shared sentences, and run its examples."""
    from fstslu.authoring.check import check_grammars

    checked = check_grammars(paths, language, lists=_read_lists(lists), now=now)
    if as_json:
        print_json_lines(finding._asdict() for finding in checked.findings)
    else:
        from fstslu.cli.terminal import show_checked

        show_checked(checked)
    if checked.count_of("error") or (strict and checked.findings):
        raise typer.Exit(1)


@app.command()
def explain(
    path: GrammarPath,
    texts: Annotated[list[str], typer.Argument(metavar="TEXT...", help="Sentences, each in quotes.")],
    language: Language = None,
    lists: ListsPath = None,
    context: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="Part of the context. May be repeated.")
    ] = None,
    now: Now = None,
) -> None:
    """Show the rule that a sentence matches, or the nearest rule and the words in the way."""
    from fstslu.authoring.explain import explain as explain_text
    from fstslu.cli.inputs import read_arguments
    from fstslu.cli.terminal import show_explanations

    if not all("=" in pair for pair in context or ()):
        raise typer.BadParameter("--context takes KEY=VALUE, such as area=Kitchen")
    known = {key: value for key, _, value in (pair.partition("=") for pair in context or ())}
    grammar = _compiled(path, language, lists)
    show_explanations(explain_text(grammar, str(it.words), now, known) for it in read_arguments(texts))


@app.command()
def coverage(
    path: GrammarPath,
    corpus: Annotated[
        str, typer.Argument(metavar="CORPUS", help="Labelled utterances, or a .txt with one text a line.")
    ],
    language: Language = None,
    lists: ListsPath = None,
    now: Now = None,
    as_json: AsJson = False,
    show_errors: ShowErrors = False,
) -> None:
    """Measure how much of a corpus a grammar matches, and list the words that it lacks."""
    from fstslu.authoring.coverage import measure_coverage

    measured = measure_coverage(_compiled(path, language, lists), _utterances(corpus), now).to_dict()
    if not show_errors:
        del measured["misses"]
    if as_json:
        print_json_lines([measured])
    else:
        from fstslu.cli.terminal import show_coverage

        show_coverage(measured)


@app.command()
def sample(
    paths: Annotated[list[str], typer.Argument(metavar="PATH", help="Grammar files or folders.")],
    *,
    count: Annotated[
        int, typer.Option("--count", "-n", metavar="N", min=1, help="How many sentences.")
    ] = 100,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FILE", help="The corpus to write; - is standard output.")
    ] = "-",
    language: Language = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed gives the same sentences.")] = 0,
    now: Now = None,
) -> None:
    """Write a labelled corpus of the grammar's sentences, balanced over intents."""
    from fstslu.grammar import sampling
    from fstslu.grammar.building import build_grammar
    from fstslu.grammar.builtin.finder import this_minute
    from fstslu.grammar.loading import read_grammars

    syntax = read_grammars(paths, language)
    grammar = build_grammar(syntax)
    lines = sampling.sample(syntax, grammar, count, seed, now or this_minute())
    if not lines:
        raise InputError(paths[0], "the grammar has no sentence to sample")
    if output == "-":
        print_json_lines(line.to_dict() for line in lines)
    else:
        fstslu.write_corpus(lines, output)
    sampled = {line.intent for line in lines}
    if count >= len(grammar.intents) and (missing := [it for it in grammar.intents if it not in sampled]):
        say(f"No sentence parses back as {', '.join(missing)}")


app.command("export")(grammar_export.export)


def _compiled(path: str, language: str | None, lists: str | None) -> "Grammar":
    from fstslu.grammar.building import build_grammar
    from fstslu.grammar.loading import read_grammars

    return build_grammar(read_grammars([path], language)).with_lists(_read_lists(lists))


def _read_lists(path: str | None) -> dict[str, Any]:
    from fstslu.corpus import read_extras

    if path is None:
        return {}
    try:
        lists = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}:{getattr(error, 'lineno', 1)}", f"not JSON: {error}") from None
    return read_extras({"lists": lists}, path)["lists"] or {}


def _utterances(path: str) -> "list[Utterance]":

    if Path(path).suffix.lower() != ".txt":
        return fstslu.read_corpus(path, prefer="dev")
    if lines := [fstslu.Utterance(text, place=place) for place, text in read_lines(path) if text.strip()]:
        return lines
    raise InputError(path, "the file has no sentences")
