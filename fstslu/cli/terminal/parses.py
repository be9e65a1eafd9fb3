"""Parses in a terminal: the sentence with its concepts highlighted, then their values."""

import json
from collections.abc import Iterable, Sequence
from itertools import cycle

from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from fstslu.cli.terminal.console import literal, results_console
from fstslu.corpus import Concept, Parse

_COLOURS = ("cyan", "green", "magenta", "yellow", "blue")


def show_parses(results: Iterable[tuple[str | int | None, Sequence[Parse]]]) -> None:
    """Print each (id, readings) as soon as it arrives."""
    console = results_console()
    for number, (identifier, readings) in enumerate(results):
        if number:
            console.print()
        if identifier is not None:
            console.print(literal(identifier, "dim"))
        for rank, parse in enumerate(readings, 1):
            prefix = f"{rank}. " if len(readings) > 1 else ""
            console.print(Text.assemble((prefix, "dim"), _highlighted(parse)), soft_wrap=True)
            console.print(Padding.indent(_meaning(parse), len(prefix) or 2))


def _highlighted(parse: Parse) -> Text:
    if not parse.text.strip():
        return Text("(no words)", style="dim")
    sentence, position = Text(), 0
    for concept, colour in zip(parse.concepts, cycle(_COLOURS)):
        sentence.append(literal(parse.text[position : concept.start]))
        sentence.append(literal(concept.text, f"bold underline {colour}"))
        position = concept.end
    return sentence.append(literal(parse.text[position:]))


def _meaning(parse: Parse) -> Table:
    table = Table.grid(Column(overflow="fold"), Column(overflow="fold"), Column(no_wrap=True), padding=(0, 2))
    if parse.has_intent_label:
        intent = literal(parse.intent, "bold") if parse.intent else Text("(out of scope)", style="italic")
        table.add_row("intent", intent, _confidence(parse.confidence))
    for concept, colour in zip(parse.concepts, cycle(_COLOURS)):
        table.add_row(literal(concept.name, colour), _value(concept), _confidence(concept.confidence))
    if not table.row_count:
        table.add_row(Text("(no concepts)", style="dim"))
    return table


def _value(concept: Concept) -> Text:
    """The value, followed by the words where they differ: colour may be off."""
    value = concept.value if isinstance(concept.value, str) else json.dumps(concept.value, ensure_ascii=False)
    if not concept.text or value == concept.text:
        return literal(value)
    return literal(value).append(literal(f" ({concept.text})", "dim"))


def _confidence(confidence: float | None) -> Text:
    if confidence is None:
        return Text()
    return Text(f"{confidence:.2f}", style="dim" if confidence >= 0.5 else "red")
