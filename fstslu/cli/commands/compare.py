"""`fstslu compare`."""

from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

import fstslu
from fstslu.cli.messages import say
from fstslu.cli.options import AsJson, Grammars, Language, Now
from fstslu.cli.outputs import check_output
from fstslu.cli.terminal.progress import progress_bar
from fstslu.errors import FstsluError, InputError

if TYPE_CHECKING:
    from fstslu.cli.inputs import Request
    from fstslu.corpus import Parse, Utterance
    from fstslu.experiments.comparison import Condition
    from fstslu.experiments.results import Comparison
    from fstslu.model import Model

_TAGGERS = "crf,logpos,svm,sfst,mt"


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
    system: Annotated[str, typer.Option(metavar="NAME,NAME...", help="The systems to compare.")] = _TAGGERS,
    tags: Annotated[
        str | None,
        typer.Option(
            metavar="NAME,NAME", help="The systems to compare word by word. By default the best two."
        ),
    ] = None,
    grammars: Grammars = None,
    language: Language = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The same data and seed give the same report.")] = 0,
    jobs: Annotated[int, typer.Option(metavar="N", min=1, help="How many systems to train at once.")] = 1,
    now: Now = None,
    as_json: AsJson = False,
    html: Annotated[str | None, typer.Option(metavar="PAGE", help="Also write a page with charts.")] = None,
) -> None:
    """Train several systems on one corpus, and score them alone and combined."""
    from fstslu.experiments.comparison import check_pair, compare_systems

    asr, grammars = list(dict.fromkeys(asr or ())), grammars or []
    sources = [corpus, *filter(None, [dev, test]), *asr, *grammars]
    if [corpus, dev or corpus, test or corpus, *asr].count("-") > 1:
        raise FstsluError("standard input can be only one of TRAIN, --dev, --test and --asr")
    if html is not None:
        check_output(html, "page", "--html", sources)
    pair = _names(tags) if tags else []
    check_pair(pair, _names(system))
    splits = {
        "train": fstslu.read_corpus(corpus, prefer="train"),
        "dev": _read_split("dev", dev, corpus),
        "test": _read_split("test", test, corpus),
    }
    conditions = _conditions({name: splits[name] for name in ("dev", "test")}, asr, now)
    with progress_bar() as progress:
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
    _print(comparison, as_json=as_json)
    if html is not None:
        _write_page(comparison, corpus, html)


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
    splits: "dict[str, list[Utterance]]", asr: list[str], now: datetime | None
) -> "list[Condition]":
    """Every input is read here, so that a bad file fails before the training."""
    from fstslu.cli.references import recognised_by_split, transcripts
    from fstslu.experiments.comparison import Condition
    from fstslu.files import name_of

    inputs: dict[str | None, dict[str, list[Request]]] = {
        None: {name: transcripts(lines) for name, lines in splits.items()}
    }
    inputs |= {name_of(path): recognised_by_split(splits, path) for path in asr}
    # One clock for all systems, even in a run that passes midnight.
    now = now or datetime.now()
    return [
        Condition(split, source, partial(_parse, requests, now))
        for source, by_split in inputs.items()
        for split, requests in by_split.items()
    ]


def _parse(requests: "list[Request]", now: datetime, model: "Model") -> "list[Parse]":
    from fstslu.cli.batches import answer_in_batches

    return [answer.readings[0] for batch in answer_in_batches(model, requests, now=now) for answer in batch]


def _print(comparison: "Comparison", *, as_json: bool) -> None:
    if as_json:
        from fstslu.cli.json_output import print_json_lines

        print_json_lines([comparison.to_dict()])
    else:
        from fstslu.cli.terminal.comparison import show_sections
        from fstslu.experiments.layout import comparison_sections

        show_sections(comparison_sections(comparison))


def _write_page(comparison: "Comparison", corpus: str, path: str) -> None:
    from fstslu.experiments.layout import comparison_sections
    from fstslu.experiments.page import html_page
    from fstslu.files import name_of, write_atomically

    page = html_page(f"Systems trained on {name_of(corpus)}", comparison_sections(comparison))
    with write_atomically(path) as file:
        # A file's name may hold bytes that are not UTF-8.
        file.write(page.encode(errors="backslashreplace"))
    say(f"Wrote {path}")
