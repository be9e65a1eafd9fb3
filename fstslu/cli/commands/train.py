"""`fstslu train`."""

import time
from typing import Annotated

import typer

import fstslu
from fstslu.cli.options import Grammars, Jobs, Language, Threshold
from fstslu.cli.outputs import check_output, progress_bar, say


def train(
    corpora: Annotated[
        list[str] | None,
        typer.Argument(metavar="CORPUS", help="JSON Lines, Rasa, Snips, CSV or CoNLL files, or folders."),
    ] = None,
    *,
    output: Annotated[str, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    grammars: Grammars = None,
    dev: Annotated[str | None, typer.Option(metavar="FILE", help="A development corpus.")] = None,
    system: Annotated[str, typer.Option(metavar="NAME[,NAME...]", help="The systems to train.")] = "default",
    combine: Annotated[str, typer.Option(metavar="NAME", help="vote, rover or weighted-rover.")] = "vote",
    language: Language = None,
    strategy: Annotated[
        str | None, typer.Option(metavar="NAME", help="How intents and concepts are decoded together.")
    ] = None,
    asr: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE", help="Recogniser output for training or development lines, joined by id."
        ),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The same data and seed give the same model.")] = 0,
    threshold: Threshold = None,
    jobs: Jobs = 1,
) -> None:
    """Train a model on labelled utterances, grammars or both."""
    from fstslu.corpus import read_corpora, read_corpus

    corpora, grammars = corpora or [], grammars or []
    if not corpora and not grammars:
        raise typer.BadParameter("give a corpus, or a grammar with --grammar")
    check_output(
        output, "model", "--output", sources=[*corpora, *grammars, *(asr or []), *filter(None, [dev])]
    )
    started = time.perf_counter()
    corpus = read_corpora(corpora, prefer="train")
    dev_corpus = None if dev is None else read_corpus(dev, prefer="dev")
    with progress_bar() as progress:
        model = fstslu.train(
            corpus,
            dev=dev_corpus,
            grammars=grammars,
            system=system,
            language=language,
            strategy=strategy,
            combine=combine,
            asr=asr or [],
            seed=seed,
            jobs=jobs,
            progress=progress,
        )
    if threshold is not None:
        model = model.with_threshold(threshold)
    model.save(output)
    utterances = "1 utterance" if len(corpus) == 1 else f"{len(corpus):,} utterances"
    work = f"Trained on {utterances}" if corpus else "Compiled the grammar"
    say(f"{work} in {time.perf_counter() - started:.1f} s and wrote {output}")
