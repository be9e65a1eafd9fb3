"""A comparison as the sections of a report."""

from collections.abc import Iterator
from dataclasses import asdict

from fstslu.experiments.results import Comparison, Result
from fstslu.experiments.sections import Bar, Best, Interval, Section, figure_cell
from fstslu.experiments.tags import TagComparison
from fstslu.scoring import Report
from fstslu.scoring.significance import LEVEL, RESAMPLES

_DISAGREEMENTS_SHOWN = 15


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
