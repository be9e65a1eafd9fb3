"""A comparison or a cross-validation as sections, which the terminal and the HTML page each draw."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple

from fstslu.experiments.comparison import Comparison, Result, TagComparison
from fstslu.experiments.cross_validation import CrossValidation, Trial
from fstslu.scoring import Report
from fstslu.scoring.significance import LEVEL, RESAMPLES

_DISAGREEMENTS_SHOWN = 15

_HEADINGS = {
    "intent_error": "Intent error",
    "word_precision": "Word P",
    "word_recall": "Word R",
    "word_f1": "Word F1",
    "exact": "Exact",
}
_LEADING = ("intent_error", "word_f1")


class Best(str):
    """A cell that stands out as the best of its row or column."""


def figure_cell(rate: float | None, *, best: bool = False) -> str:
    """A rate to one decimal, or a dash where there is none."""
    written = "-" if rate is None else f"{rate:.1f}"
    return Best(written) if best else written


class Bar(NamedTuple):
    """`kind` picks the colour: `system`, `combination` or `oracle`."""

    label: str
    value: float
    kind: str


class Interval(NamedTuple):
    """An estimate and its bounds, drawn against zero."""

    label: str
    value: float
    low: float
    high: float


class Curve(NamedTuple):
    """A rate at each of some sizes, smallest first. The curves of one chart have the same sizes."""

    label: str
    points: Sequence[tuple[int, float]]


@dataclass(frozen=True)
class Section:
    """A table of plain text, and perhaps a chart. The first `names` columns hold names, the rest figures."""

    title: str
    note: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    names: int = 1
    chart_title: str = ""
    bars: Sequence[Bar] = ()
    intervals: Sequence[Interval] = ()
    curves: Sequence[Curve] = ()


def comparison_sections(comparison: Comparison) -> Iterator[Section]:
    """The corpus, the scores on each input, and then what explains them."""
    yield _corpus(comparison)
    yield from map(_scores, comparison.results)
    if len(comparison.systems) > 1:
        yield _intervals(comparison)
        yield _oracle(comparison)
    if comparison.test.concepts:
        yield _concepts(comparison.test)
    if comparison.tags:
        yield _tag_counts(comparison.tags)
        if comparison.tags.disagreements:
            yield _disagreements(comparison.tags)


def _corpus(comparison: Comparison) -> Section:
    columns = [asdict(statistics) for statistics in comparison.corpus.values()]
    return Section(
        "Corpus",
        "A singleton occurs once in its split. An unknown word is not in train.",
        ["", *comparison.corpus],
        [[key.replace("_", " ").capitalize(), *(f"{it[key]:,}" for it in columns)] for key in columns[0]],
    )


def _scores(result: Result) -> Section:
    reports = result.systems | result.combinations
    lowest_cer, lowest_cver = min(it.cer for it in reports.values()), min(it.cver for it in reports.values())

    def figures(report: Report) -> list[str]:
        edits = report.name_errors
        return [
            *(
                figure_cell(edits.percent(it))
                for it in (edits.substitutions, edits.deletions, edits.insertions)
            ),
            figure_cell(report.cer, best=report.cer == lowest_cer),
            figure_cell(report.cver, best=report.cver == lowest_cver),
            *map(figure_cell, (report.f1, report.intent, report.exact)),
        ]

    return Section(
        f"Scores: {result.title}",
        "In percent. Sub, Del and Ins add up to CER."
        + " The combinations are tuned on these utterances." * (result.split == "dev" and len(reports) > 1),
        ["System", "Sub", "Del", "Ins", "CER", "CVER", "F1", "Intent", "Exact"],
        [[name, *figures(report)] for name, report in reports.items()],
        chart_title="CVER, % (lower is better)",
        bars=[
            Bar(name, report.cver, "system" if name in result.systems else "combination")
            for name, report in reports.items()
        ],
    )


def _intervals(comparison: Comparison) -> Section:
    rows, intervals = [], []
    for result in comparison.results:
        for rival, gap in result.vote_against.items():
            verdict = Best("better") if gap.high < 0 else "worse" if gap.significant else "unclear"
            bounds = f"{gap.low:+.2f} to {gap.high:+.2f}"
            rows.append([result.title, rival, f"{gap.difference:+.2f}", bounds, verdict])
            if result.split == "test":
                intervals.append(
                    Interval(f"{rival}, {result.asr or 'transcripts'}", gap.difference, gap.low, gap.high)
                )
    return Section(
        "Lattice voting against its rivals",
        f"The vote's CVER minus that of the best system on dev, and of weighted ROVER, in points. "
        f"Paired bootstrap, {RESAMPLES:,} resamples.",
        ["Input", "Rival", "Difference", f"{LEVEL}% interval", "The vote is"],
        rows,
        names=2,
        chart_title="On test (left of zero, the vote is better)",
        intervals=intervals,
    )


def _oracle(comparison: Comparison) -> Section:
    labels = {name: f"+ {name}" if rank else name for rank, name in enumerate(comparison.systems)}
    results = comparison.results
    return Section(
        "Additive oracle",
        "CVER of the best hypothesis for each utterance, as systems join in their order on dev.",
        ["Input", *labels.values()],
        [[result.title, *(figure_cell(result.oracle[name].rate) for name in labels)] for result in results],
        chart_title="Oracle CVER on the test transcripts, %",
        bars=[Bar(label, comparison.test.oracle[name].rate, "oracle") for name, label in labels.items()],
    )


def _concepts(result: Result) -> Section:
    best, has_rivals = result.best_by_concept, len(result.systems) > 1
    rows = [
        [
            concept,
            f"{next(iter(by_system.values())).reference:,}",
            *(
                figure_cell(it.f1, best=has_rivals and name in best[concept])
                for name, it in by_system.items()
            ),
            *[_winners(best[concept], len(by_system))] * has_rivals,
        ]
        for concept, by_system in result.concepts.items()
    ]
    wins = [Bar(name, sum(it == [name] for it in best.values()), "system") for name in result.systems]
    return Section(
        f"Concepts: {result.title}",
        "Span F1, in percent.",
        ["Concept", "Count", *result.systems, *["Best"] * has_rivals],
        rows,
        chart_title="Concepts on which a system is best alone",
        bars=wins if has_rivals else (),
    )


def _winners(names: list[str], systems: int) -> str:
    return "none" if not names else "all" if len(names) == systems else names[0] if len(names) == 1 else "tie"


def _tag_counts(tags: TagComparison) -> Section:
    first, second = tags.systems
    return Section(
        f"Word tags: {first} and {second}",
        "Words of the test transcripts.",
        ["", f"{second} right", f"{second} wrong"],
        [
            [f"{first} right", f"{tags.both_right:,}", f"{tags.only_first_right:,}"],
            [f"{first} wrong", f"{tags.only_second_right:,}", f"{tags.both_wrong:,}"],
        ],
    )


def _disagreements(tags: TagComparison) -> Section:
    rows = [
        [
            it.reference,
            *(Best(tag) if tag == it.reference else tag for tag in (it.first, it.second)),
            ", ".join(it.words),
            f"{it.count:,}",
        ]
        for it in tags.disagreements[:_DISAGREEMENTS_SHOWN]
    ]
    note = "The commonest cases. B- starts a concept, I- continues it, and O is no concept."
    return Section("Where their tags differ", note, ["Reference", *tags.systems, "Words", "Count"], rows, 4)


def cross_validation_sections(found: CrossValidation) -> Iterator[Section]:
    """The scores without added sentences and with them, and then the learning curves."""
    report = found.results[0].report
    has_labels = {"intent_error": report.intent is not None, "word_f1": report.words.reference > 0}
    plotted = [name for name in _LEADING if has_labels[name]] or ["exact"]
    for added in dict.fromkeys(trial.added for trial in found.results):
        yield _fold_scores(found, [trial for trial in found.results if trial.added == added], plotted[0])
    if found.curve:
        yield from (_curve(found.curve, name) for name in plotted)


def _fold_scores(found: CrossValidation, trials: Sequence[Trial], plotted: str) -> Section:
    columns = [_cells(trials, name, with_errors=name in _LEADING) for name in _HEADINGS]
    added = trials[0].added
    return Section(
        f"With {added:,} generated sentences" if added else "Cross-validation",
        f"{found.utterances:,} utterances in {found.folds} folds, in percent. "
        "± is the standard error over the folds.",
        ["System", *_HEADINGS.values()],
        [[trial.name, *cells] for trial, *cells in zip(trials, *columns, strict=True)],
        chart_title=_chart_title(plotted),
        bars=[Bar(trial.name, trial.figure(plotted) or 0.0, "system") for trial in trials],
    )


def _curve(trials: Sequence[Trial], name: str) -> Section:
    sizes = list(dict.fromkeys(trial.size for trial in trials))
    lines: dict[str, list[Trial]] = {}
    for trial in trials:
        lines.setdefault(f"{trial.name} +{trial.added:,}" if trial.added else trial.name, []).append(trial)
    columns = [_cells(column, name) for column in zip(*lines.values(), strict=True)]
    return Section(
        f"Learning curve: {_HEADINGS[name]}",
        "In percent, by the number of the corpus's utterances in training.",
        ["System", *(f"{size:,}" for size in sizes)],
        [[label, *cells] for label, *cells in zip(lines, *columns, strict=True)],
        chart_title=_chart_title(name),
        curves=[
            Curve(label, [(trial.size, trial.figure(name) or 0.0) for trial in line])
            for label, line in lines.items()
        ],
    )


def _cells(trials: Sequence[Trial], name: str, *, with_errors: bool = False) -> list[str]:
    values = [trial.figure(name) for trial in trials]
    known = [value for value in values if value is not None]
    best = (min if name == "intent_error" else max)(known) if len(set(known)) > 1 else None
    cells = []
    for trial, value in zip(trials, values, strict=True):
        error = trial.standard_error(name) if with_errors else None
        cell = figure_cell(value) + ("" if error is None else f" ± {figure_cell(error)}")
        cells.append(Best(cell) if best is not None and value == best else cell)
    return cells


def _chart_title(name: str) -> str:
    return f"{_HEADINGS[name]}, % ({'lower' if name == 'intent_error' else 'higher'} is better)"
