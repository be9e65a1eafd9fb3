"""The results of `grammar check`, `explain` and `coverage`."""

from collections.abc import Iterable, Iterator
from typing import Any

from rich.text import Text

from fstslu.authoring.check import Checked
from fstslu.authoring.coverage import OUTCOMES
from fstslu.authoring.explain import Explanation
from fstslu.cli.terminal.console import literal, results_console
from fstslu.cli.terminal.parses import show_parses
from fstslu.cli.terminal.scores import figures_table

_COLOURS = {"error": "bold red", "warning": "bold yellow"}


def show_checked(checked: Checked) -> None:
    """One line a finding, in the form that editors follow, and then a summary."""
    lines = [
        Text.assemble(
            literal(place and f"{place}: "), (f"{severity}: ", _COLOURS[severity]), literal(message)
        )
        for severity, place, message in checked.findings
    ]
    counts = {"intent": checked.intents, "example": checked.examples} if checked.intents else {}
    counts |= {severity: checked.count_of(severity) for severity in _COLOURS}
    summary = ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items())
    _print([*lines, Text(summary, style="bold")])


def show_explanations(explanations: Iterable[Explanation]) -> None:
    """Each parse, and below it the reasons."""
    for number, explanation in enumerate(explanations):
        _print([Text()] if number else [])
        show_parses([(None, [explanation.parse])])
        _print(map(literal, _reasons(explanation)))


def _reasons(explanation: Explanation) -> Iterator[str]:
    parse, intent, place, differences, rivals, conditions = explanation
    if intent is None:
        yield "No rule matches, and none is near."
    elif parse.intent:
        yield f"Matched {intent} at {place}" + (", with slips:" if differences else ", exactly.")
    else:
        yield f"No rule matches. The nearest is {intent} at {place}:"
    yield from (f"  {difference}" for difference in differences)
    yield from (f"  it {condition}, in the context or from a list's entry" for condition in conditions)
    yield from (f"It also matches {rival} at {where}." for rival, where in rivals)


def show_coverage(coverage: dict[str, Any]) -> None:
    """The table of outcomes, the unknown words, and the misses if they are there."""
    table = figures_table(["Intent"], ["Utterances", "Exact", "With slips", "Wrong", "Unmatched"])
    for name, counts in [*coverage["intents"].items(), ("(all)", coverage)]:
        table.add_row(literal(name), *(f"{counts[key]:,}" for key in ("utterances", *OUTCOMES)))
    if total := coverage["utterances"]:
        table.add_row(
            "(all, %)", "", *(f"{100 * coverage[key] / total:.1f}" for key in OUTCOMES), style="bold"
        )
    results_console().print(table)
    notes = []
    if (outside := coverage["out_of_scope"])["utterances"]:
        notes.append(f"Out of scope: {outside['accepted']:,} of {outside['utterances']:,} accepted")
    if words := coverage["unknown_words"]:
        notes.append("Unknown words: " + ", ".join(f"{word} ({count:,})" for word, count in words.items()))
    for miss in coverage.get("misses", ()):
        found = [miss["intent"], *(f"{it['name']}={it['value']}" for it in miss["concepts"])]
        taken_for = f" -> {' '.join(found)}" if miss["intent"] else ""
        notes.append(f"{miss['place']}: {miss['outcome']}: {miss['text']}{taken_for}")
    _print(map(literal, ["", *notes] if notes else []))


def _print(lines: Iterable[Text]) -> None:
    console = results_console()
    for line in lines:
        console.print(line, soft_wrap=True)
