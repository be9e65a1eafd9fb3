"""Results as people see them in a terminal. Commands import this late, since it imports Rich."""

import io
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any, TypeVar

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from fstslu._io.printing import printable
from fstslu.corpus import Concept, Parse
from fstslu.scoring import Calibration, Confusion, MatchCounts, Mistake, Report

if TYPE_CHECKING:
    from fstslu.authoring.check import Checked
    from fstslu.authoring.explain import Explanation
    from fstslu.batch import Request
    from fstslu.experiments.review import Candidate, Suspect
    from fstslu.experiments.sections import Section

Item = TypeVar("Item")

_COLOURS = ("cyan", "green", "magenta", "yellow", "blue")
_CONFUSIONS_SHOWN = 10
_SEVERITY_COLOURS = {"error": "bold red", "warning": "bold yellow"}
_UNSHOWN = ("start", "end")


def results_console() -> Console:
    """A console on standard output that reads no markup or emoji codes into what it is given."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    return Console(markup=False, emoji=False, highlight=False)


def literal(text: object, style: str = "") -> Text:
    """Text from a user or a file, to be shown and never obeyed."""
    return Text(printable(str(text)), style=style)


def _apart(items: Iterable[Item], console: Console) -> Iterator[Item]:
    """The items, with a blank line printed between what is shown of each."""
    for number, item in enumerate(items):
        if number:
            console.print()
        yield item


def show_parses(results: Iterable[tuple[str | int | None, Sequence[Parse]]]) -> None:
    """Print each (id, readings) as soon as it arrives."""
    console = results_console()
    for identifier, readings in _apart(results, console):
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


def show_report(report: Report, *, show_errors: bool) -> None:
    """Print the summary, the concepts, the confusions, reliability and perhaps the wrong utterances."""
    console = results_console()
    console.print(_headline(report))
    for table in _tables(report):
        console.print()
        console.print(table)
    if show_errors:
        for mistake in report.mistakes:
            console.print()
            console.print(_mistake(mistake), soft_wrap=True)
    elif report.mistakes:
        console.print()
        console.print(f"Wrong utterances: {len(report.mistakes):,}. List them with --errors.", style="dim")


def _headline(report: Report) -> Text:
    figures = {"Utterances": f"{report.utterances:,}"}
    if report.intent is not None:
        figures["Intent"] = f"{report.intent:.1f}%"
    figures["Exact"] = f"{report.exact:.1f}%"
    return Text("   ").join(Text.assemble(f"{name} ", (figure, "bold")) for name, figure in figures.items())


def _tables(report: Report) -> Iterator[Table]:
    errors = figures_table(["Errors"], ["Rate %", "Sub", "Del", "Ins", "Reference"])
    for name, edits in (("CER", report.name_errors), ("CVER", report.value_errors)):
        counts = (edits.substitutions, edits.deletions, edits.insertions, edits.reference)
        errors.add_row(name, Text(f"{edits.rate:.1f}", style="bold"), *(f"{count:,}" for count in counts))
    yield errors
    yield _matches("Matches", {"Spans": report.spans, "Words": report.words})
    if report.concepts:
        yield _matches("Concept", report.concepts)
    if report.concept_confusions:
        yield _confusions("Concept", report.concept_confusions, absent="(none)")
    if report.intent_confusions:
        yield _confusions("Intent", report.intent_confusions, absent="(out of scope)")
    for kind, calibration in report.calibration.items():
        if calibration:
            yield _reliability(kind, calibration)


def figures_table(names: Sequence[str], figures: Sequence[str]) -> Table:
    """An empty table with columns of names, then columns of figures."""
    return Table(
        *(Column(name, overflow="fold") for name in names),
        *(Column(figure, justify="right", no_wrap=True) for figure in figures),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
    )


def _matches(heading: str, rows: dict[str, MatchCounts]) -> Table:
    table = figures_table([heading], ["Precision", "Recall", "F1", "Reference"])
    for name, counts in rows.items():
        f1 = Text(f"{counts.f1:.1f}", style="bold")
        table.add_row(
            literal(name), f"{counts.precision:.1f}", f"{counts.recall:.1f}", f1, f"{counts.reference:,}"
        )
    return table


def _confusions(kind: str, confusions: Sequence[Confusion], absent: str) -> Table:
    table = figures_table([kind, "Taken for"], ["Times"])
    for confusion in confusions[:_CONFUSIONS_SHOWN]:
        names = (confusion.reference, confusion.hypothesis)
        cells = (Text(absent, style="dim") if name is None else literal(name) for name in names)
        table.add_row(*cells, f"{confusion.count:,}")
    return table


def _reliability(kind: str, calibration: Calibration) -> Table:
    table = figures_table([f"Confidence of {kind}"], ["Count", "Mean", "Right", "Gap"])
    for it in calibration.bins:
        figures = (f"{it.confidence:.3f}", f"{it.accuracy:.3f}", f"{it.confidence - it.accuracy:+.3f}")
        table.add_row(f"{it.low:.1f} to {it.high:.1f}", f"{it.count:,}", *figures)
    error = Text(f"{calibration.ece:.3f}", style="bold")
    table.add_row("Expected calibration error", f"{calibration.count:,}", "", "", error)
    return table


def _mistake(mistake: Mistake) -> Text:
    return Text.assemble(
        literal(f"utterance {mistake.index + 1}" if mistake.id is None else mistake.id, "bold"),
        ("\n  ref  ", "dim"),
        _bracketed(mistake.reference, mistake.hypothesis, "green"),
        ("\n  hyp  ", "dim"),
        _bracketed(mistake.hypothesis, mistake.reference, "red"),
    )


def _bracketed(parse: Parse, other: Parse, colour: str) -> Text:
    """`intent: words [name: words = value]`, in colour where `other` differs."""
    line, position = Text(), 0
    if parse.has_intent_label:
        line.append(literal(parse.intent or "(out of scope)", "" if parse.intent == other.intent else colour))
        line.append(": ")
    in_other = {_bracket(concept) for concept in other.concepts}
    for concept in parse.concepts:
        line.append(literal(parse.text[position : concept.start]))
        line.append(literal(_bracket(concept), "" if _bracket(concept) in in_other else colour))
        position = concept.end
    return line.append(literal(parse.text[position:]))


def _bracket(concept: Concept) -> str:
    if concept.value in (None, concept.text):
        return f"[{concept.name}: {concept.text}]"
    return f"[{concept.name}: {concept.text} = {json.dumps(concept.value, ensure_ascii=False)}]"


def show_sections(sections: Iterable["Section"]) -> None:
    """Print each section's title, note and table."""
    from fstslu.experiments.sections import Best

    console = results_console()
    for section in _apart(sections, console):
        table = figures_table(section.headings[: section.names], section.headings[section.names :])
        for row in section.rows:
            table.add_row(*(literal(cell, "bold green" if isinstance(cell, Best) else "") for cell in row))
        console.print(literal(section.title, "bold"))
        console.print(literal(section.note, "dim"))
        console.print(table)


def show_candidates(candidates: "Iterable[Candidate[Request]]") -> None:
    """Print where each utterance is, and what the model makes of it."""
    _print_apart(
        Text.assemble(
            _place_line(request.place, "uncertainty", uncertainty), "\n  ", _bracketed(parse, parse, "")
        )
        for request, parse, uncertainty in candidates
    )


def show_suspects(suspects: "Iterable[Suspect]") -> None:
    """Print where each line is, its labels and the suggested ones."""
    from fstslu.experiments.review import labels_only

    _print_apart(
        Text.assemble(
            _place_line(it.place, "doubt", it.doubt),
            ("\n  labelled   ", "dim"),
            _bracketed(labels_only(it.line), labels_only(it.suggestion), "red"),
            ("\n  suggested  ", "dim"),
            _bracketed(labels_only(it.suggestion), labels_only(it.line), "green"),
        )
        for it in suspects
    )


def _place_line(place: str, measure: str, figure: float) -> Text:
    return Text.assemble(literal(place, "bold"), (f"  {measure} {figure:.2f}", "dim"))


def _print_apart(entries: Iterable[Text]) -> None:
    console = results_console()
    for entry in _apart(entries, console):
        console.print(entry, soft_wrap=True)


def show_checked(checked: "Checked") -> None:
    """One line a finding, in the form that editors follow, and then a summary."""
    lines = [
        Text.assemble(
            literal(place and f"{place}: "), (f"{severity}: ", _SEVERITY_COLOURS[severity]), literal(message)
        )
        for severity, place, message in checked.findings
    ]
    counts = {"intent": checked.intents, "example": checked.examples} if checked.intents else {}
    counts |= {severity: checked.count_of(severity) for severity in _SEVERITY_COLOURS}
    summary = ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items())
    _print([*lines, Text(summary, style="bold")])


def show_explanations(explanations: Iterable["Explanation"]) -> None:
    """Each parse, and below it the reasons."""
    for explanation in _apart(explanations, results_console()):
        show_parses([(None, [explanation.parse])])
        _print(map(literal, _reasons(explanation)))


def _reasons(explanation: "Explanation") -> Iterator[str]:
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
    from fstslu.authoring.coverage import OUTCOMES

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


def show_rows(rows: Iterable[dict[str, Any]]) -> None:
    """Print each lattice's row as soon as it arrives."""
    console = results_console()
    for row in _apart(rows, console):
        if "id" in row:
            console.print(literal(row["id"], "bold"))
        facts = [(key, it) for key, it in row.items() if key != "id" and not isinstance(it, list)]
        tables = [_table([[_heading(key), _cell(key, value)] for key, value in facts])] if facts else []
        for key, entries in row.items():
            if isinstance(entries, list) and entries:
                tables.append(_sausage(entries) if key == "sausage" else _listing(entries))
        for table in tables or [_table([[Text("(nothing)", style="dim")]])]:
            console.print(Padding.indent(table, 2))


def _table(rows: Sequence[Sequence[Text]]) -> Table:
    table = Table.grid(*(Column(overflow="fold") for _ in rows[0]), padding=(0, 2))
    for cells in rows:
        table.add_row(*cells)
    return table


def _listing(entries: list[dict[str, Any]]) -> Table:
    keys = [key for key in dict.fromkeys(key for it in entries for key in it) if key not in _UNSHOWN]
    cells = ([_cell(key, entry.get(key, "")) for key in keys] for entry in entries)
    return _table([[_heading(key) for key in keys], *cells])


def _sausage(positions: list[list[list[Any]]]) -> Table:
    lines = ("  ".join(f"{word or '-'} {share:.3f}" for word, share in it) for it in positions)
    return _table([[Text(str(at), style="dim"), literal(line)] for at, line in enumerate(lines, 1)])


def _heading(key: str) -> Text:
    return Text(key.replace("_", " "), style="dim")


def _cell(key: str, value: Any) -> Text:
    if value is None:
        return Text("(out of scope)", style="italic")
    if isinstance(value, list):
        return literal(", ".join(f"{concept['name']}: {concept['text']}" for concept in value))
    if isinstance(value, float) and key != "value":
        return Text(
            f"{value:.2f}"
            if key.endswith(("time", "seconds"))
            else f"{value:.3{'g' if value > 1e6 else 'f'}}"
        )
    return literal(value)
