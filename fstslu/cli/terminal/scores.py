"""A report as tables."""

import json
from collections.abc import Iterator, Sequence

from rich import box
from rich.table import Column, Table
from rich.text import Text

from fstslu.cli.terminal.console import literal, results_console
from fstslu.corpus import Concept, Parse
from fstslu.scoring import Calibration, Confusion, MatchCounts, Mistake, Report

_CONFUSIONS_SHOWN = 10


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
        bracketed(mistake.reference, mistake.hypothesis, "green"),
        ("\n  hyp  ", "dim"),
        bracketed(mistake.hypothesis, mistake.reference, "red"),
    )


def bracketed(parse: Parse, other: Parse, colour: str) -> Text:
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
