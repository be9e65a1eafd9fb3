"""`fstslu grammar sample`."""

from typing import Annotated

import typer

from fstslu.cli.json_output import print_json_lines
from fstslu.cli.messages import say
from fstslu.cli.options import Now
from fstslu.errors import InputError


def sample(
    paths: Annotated[list[str], typer.Argument(metavar="PATH", help="Grammar files or folders.")],
    *,
    count: Annotated[
        int, typer.Option("--count", "-n", metavar="N", min=1, help="How many sentences.")
    ] = 100,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FILE", help="The corpus to write; - is standard output.")
    ] = "-",
    language: Annotated[
        str | None, typer.Option(metavar="CODE", help="By default the grammar's, or else en.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed gives the same sentences.")] = 0,
    now: Now = None,
) -> None:
    """Write a labelled corpus of the grammar's sentences, balanced over intents."""
    from fstslu.corpus import write_corpus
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
        write_corpus(lines, output)
    sampled = {line.intent for line in lines}
    if count >= len(grammar.intents) and (missing := [it for it in grammar.intents if it not in sampled]):
        say(f"No sentence parses back as {', '.join(missing)}")
