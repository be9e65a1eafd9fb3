"""A cross-validation as the sections of a report."""

from collections.abc import Iterator, Sequence

from fstslu.experiments.cross_validation import CrossValidation, Trial
from fstslu.experiments.sections import Bar, Best, Curve, Section, figure_cell

_HEADINGS = {
    "intent_error": "Intent error",
    "word_precision": "Word P",
    "word_recall": "Word R",
    "word_f1": "Word F1",
    "exact": "Exact",
}
_LEADING = ("intent_error", "word_f1")


def cross_validation_sections(found: CrossValidation) -> Iterator[Section]:
    """The scores without added sentences and with them, and then the learning curves."""
    report = found.results[0].report
    has_labels = {"intent_error": report.intent is not None, "word_f1": report.words.reference > 0}
    plotted = [name for name in _LEADING if has_labels[name]] or ["exact"]
    for added in dict.fromkeys(trial.added for trial in found.results):
        yield _scores(found, [trial for trial in found.results if trial.added == added], plotted[0])
    if found.curve:
        yield from (_curve(found.curve, name) for name in plotted)


def _scores(found: CrossValidation, trials: Sequence[Trial], plotted: str) -> Section:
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
