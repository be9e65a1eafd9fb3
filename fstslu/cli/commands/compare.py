"""`fstslu compare`."""

from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

import fstslu
from fstslu._io.files import name_of, write_atomically
from fstslu.cli import prepare_process
from fstslu.cli.options import AsJson, Dask, Grammars, Jobs, Language, Now
from fstslu.cli.outputs import check_output, print_json_lines, progress_bar, say
from fstslu.errors import FstsluError, InputError

if TYPE_CHECKING:
    from fstslu.batch import Request
    from fstslu.batch.workers import Workers
    from fstslu.corpus import Parse, Utterance
    from fstslu.experiments.comparison import Comparison, Condition
    from fstslu.experiments.cross_validation import CrossValidation
    from fstslu.experiments.sections import Section
    from fstslu.model import Model

_TAGGERS = "crf,logpos,svm,sfst,mt"
_FOLDS = 5
_option_of_folds = partial(typer.Option, rich_help_panel="Cross-validation, in place of --dev and --test")


def compare(
    corpus: Annotated[str, typer.Argument(metavar="TRAIN", help="The training corpus.")],
    dev: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="The corpus to tune on. By default TRAIN's dev partition."),
    ] = None,
    test: Annotated[
        str | None, typer.Option(metavar="FILE", help="The test corpus. By default TRAIN's test partition.")
    ] = None,
    asr: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE", help="Recogniser output for dev or test, joined by id. May be repeated."
        ),
    ] = None,
    system: Annotated[
        str | None,
        typer.Option(
            metavar="NAME,NAME...", help=f"The systems. By default {_TAGGERS}; in cross-validation, default."
        ),
    ] = None,
    tags: Annotated[
        str | None,
        typer.Option(
            metavar="NAME,NAME", help="The systems to compare word by word. By default the best two."
        ),
    ] = None,
    folds: Annotated[
        int | None, _option_of_folds(metavar="K", min=2, help=f"How many folds. By default {_FOLDS}.")
    ] = None,
    strategy: Annotated[
        str | None,
        _option_of_folds(metavar="NAME,NAME...", help="Strategies, or all. By default each system's own."),
    ] = None,
    sample: Annotated[
        int | None,
        _option_of_folds(metavar="N", min=1, help="Score again with N sentences of --grammar in training."),
    ] = None,
    curve: Annotated[
        str | None, _option_of_folds(metavar="N,N...", help="Also score at these sizes of training set.")
    ] = None,
    grammars: Grammars = None,
    language: Language = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The same data and seed give the same report.")] = 0,
    jobs: Jobs = 1,
    dask: Dask = None,
    now: Now = None,
    as_json: AsJson = False,
    html: Annotated[str | None, typer.Option(metavar="PAGE", help="Also write a page with charts.")] = None,
) -> None:
    """Train several systems on one corpus, and score them alone and combined, or cross-validate them."""
    from fstslu.batch.workers import open_workers
    from fstslu.experiments.comparison import check_pair, compare_systems
    from fstslu.experiments.sections import comparison_sections, cross_validation_sections

    asr, grammars = list(dict.fromkeys(asr or ())), grammars or []
    sources = [corpus, *filter(None, [dev, test]), *asr, *grammars]
    if [corpus, dev or corpus, test or corpus, *asr].count("-") > 1:
        raise FstsluError("standard input can be only one of TRAIN, --dev, --test and --asr")
    if html is not None:
        if grammars:
            from fstslu.grammar.loading import read_grammars

            # Folds may read them only in other processes, and this one must know the files that they name.
            read_grammars(grammars, language)
        check_output(html, "page", "--html", sources)
    # One clock for all systems, even in a run that passes midnight.
    now = now or datetime.now()
    if any(option is not None for option in (folds, strategy, sample, curve)):
        for name, given in {"--dev": dev, "--test": test, "--asr": asr, "--tags": tags}.items():
            if given:
                raise FstsluError(f"cross-validation scores TRAIN's own lines, so it takes no {name}")
        if sample and not grammars:
            raise FstsluError("--sample needs a grammar to sample: give --grammar PATH")
        systems = _names(system or "default")
        with open_workers(jobs, dask, prepare_process) as workers:
            options = {"folds": folds or _FOLDS, "curve": _sizes(curve), "jobs": workers.jobs}
            found = _cross_validate(
                corpus, systems, strategy, grammars, language, sample, seed=seed, now=now, **options
            )
        _report(found, list(cross_validation_sections(found)), corpus, html, as_json)
        return
    system = system or _TAGGERS
    pair = _names(tags) if tags else []
    check_pair(pair, _names(system))
    splits = {
        "train": fstslu.read_corpus(corpus, prefer="train"),
        "dev": _read_split("dev", dev, corpus),
        "test": _read_split("test", test, corpus),
    }
    with open_workers(jobs, dask, prepare_process) as workers, progress_bar() as progress:
        conditions = _conditions({name: splits[name] for name in ("dev", "test")}, asr, now, workers)
        model = fstslu.train(
            splits["train"],
            dev=splits["dev"],
            grammars=grammars,
            system=system,
            language=language,
            seed=seed,
            jobs=jobs,
            progress=progress,
        )
        comparison = compare_systems(model, splits, conditions, pair=pair, seed=seed, progress=progress)
    _report(comparison, list(comparison_sections(comparison)), corpus, html, as_json)


def _names(written: str) -> list[str]:
    return [name.strip() for name in written.split(",")]


def _read_split(name: str, path: str | None, corpus: str) -> "list[Utterance]":
    if path is not None:
        return fstslu.read_corpus(path, prefer=name)
    try:
        return fstslu.read_corpus(corpus, name)
    except InputError as error:
        raise InputError(error.place, f"{error.cause}; give --{name} FILE") from None


def _conditions(
    splits: "dict[str, list[Utterance]]", asr: list[str], now: datetime, workers: "Workers"
) -> "list[Condition]":
    """Every input is read here, so that a bad file fails before the training."""
    from fstslu.cli.inputs import recognised_by_split, transcripts
    from fstslu.experiments.comparison import Condition

    inputs: dict[str | None, dict[str, list[Request]]] = {
        None: {name: transcripts(lines) for name, lines in splits.items()}
    }
    inputs |= {name_of(path): recognised_by_split(splits, path) for path in asr}
    return [
        Condition(split, source, partial(_parse, requests, now, workers))
        for source, by_split in inputs.items()
        for split, requests in by_split.items()
    ]


def _parse(requests: "list[Request]", now: datetime, workers: "Workers", model: "Model") -> "list[Parse]":
    from fstslu.batch import best_parses

    return [parse for share in best_parses(model, requests, now, workers) for parse in share]


def _cross_validate(
    corpus: str,
    systems: list[str],
    strategy: str | None,
    grammars: list[str],
    language: str | None,
    sample: int | None,
    *,
    seed: int,
    now: datetime,
    **options: Any,
) -> "CrossValidation":
    from fstslu.experiments.cross_validation import contenders, cross_validate, generated
    from fstslu.systems import STRATEGIES

    strategies = STRATEGIES if strategy == "all" else [] if strategy is None else _names(strategy)
    lines = fstslu.read_corpus(corpus, prefer="train")
    added: list[Utterance] = []
    if sample:
        added, language = generated(grammars, sample, language, seed, now)
        # `train` would sample the grammar too, and leave no table without its sentences.
        grammars = []
    trainers = contenders(systems, strategies, grammars=grammars, language=language, seed=seed)
    with progress_bar() as progress:
        return cross_validate(lines, trainers, added=added, seed=seed, now=now, progress=progress, **options)


def _sizes(written: str | None) -> list[int]:
    try:
        return [] if written is None else [int(size) for size in _names(written)]
    except ValueError:
        raise FstsluError(f"--curve takes numbers such as 100,300,1000, not {written!r}") from None


def _report(
    found: "Comparison | CrossValidation",
    sections: "list[Section]",
    corpus: str,
    html: str | None,
    as_json: bool,
) -> None:
    if as_json:
        print_json_lines([found.to_dict()])
    else:
        from fstslu.cli.terminal import show_sections

        show_sections(sections)
    if html is not None:
        _write_page(sections, corpus, html)


def _write_page(sections: "list[Section]", corpus: str, path: str) -> None:
    from fstslu.experiments.page import html_page

    page = html_page(f"Systems trained on {name_of(corpus)}", sections)
    with write_atomically(path) as file:
        # A file's name may hold bytes that are not UTF-8.
        file.write(page.encode(errors="backslashreplace"))
    say(f"Wrote {path}")
