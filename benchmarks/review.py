"""Measure `fstslu review` on each folder's train.303.jsonl and dev.jsonl together, as Markdown tables.

First 5% of the labels are spoilt, and the check must find them. Then a model of 100 utterances gets 100
more from a pool of 500, chosen or at random, and is scored on the rest.
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
from accuracy import LANGUAGES
from markdown_table import print_header, print_row

import fstslu
from fstslu.experiments.review import READINGS, find_suspects, most_useful

START, POOL, CHOSEN, SEEDS = 100, 500, 100, 3


def spoilt(line: fstslu.Parse, intents: set, names: set, random: Random) -> fstslu.Parse:
    """The line with another intent, or with a concept renamed, cut short or left out."""
    kind = random.choice(["intent", "rename", "shorten", "drop"]) if line.concepts else "intent"
    if kind == "intent":
        return replace(line, intent=random.choice(sorted(intents - {line.intent})))
    concepts = list(line.concepts)
    concept = concepts.pop(at := random.randrange(len(concepts)))
    if kind == "rename":
        concepts.insert(at, replace(concept, name=random.choice(sorted(names - {concept.name}))))
    elif kind == "shorten" and (text := concept.text.rpartition(" ")[0]):
        concepts.insert(at, replace(concept, text=text, end=concept.start + len(text)))
    return replace(line, concepts=tuple(concepts))


def measure_check(name: str, corpus: list, train: partial) -> None:
    random = Random(0)
    intents, names = {it.intent for it in corpus}, {it.name for line in corpus for it in line.concepts}
    planted = {line.place for line in random.sample(corpus, len(corpus) // 20)}
    noisy = [spoilt(line, intents, names, random) if line.place in planted else line for line in corpus]
    hits = [it.place in planted for it in find_suspects(noisy, train)]
    found = (sum(hits[:top]) for top in (20, len(planted), 2 * len(planted)))
    print_row(f"`{name}`", *(f"{count:,}" for count in (len(corpus), len(planted), *found)))


def measure_choice(name: str, corpus: list, train: partial) -> None:
    scores = {"random": [], "`review`": []}
    for seed in range(SEEDS):
        lines = Random(seed).sample(corpus, len(corpus))
        start, pool, test = lines[:START], lines[START : START + POOL], lines[START + POOL :]
        model = train(start)
        chosen = most_useful(((line, model.nbest(line.text, READINGS)) for line in pool), CHOSEN)
        for rows, added in zip(scores.values(), (pool[:CHOSEN], [it.source for it in chosen]), strict=True):
            report = fstslu.score(test, train(start + added).parse_batch(line.text for line in test))
            rows.append((report.f1, report.intent, report.exact))
    for choice, rows in scores.items():
        print_row(f"`{name}`", choice, *(f"{mean:.1f}" for mean in np.mean(rows, axis=0)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="CORPUS_DIR")
    parser.add_argument("--system", default="default")
    arguments, cases = parser.parse_args(), []
    for folder in arguments.folders:
        name = folder.resolve().name
        corpus = fstslu.read_corpus(folder / "train.303.jsonl") + fstslu.read_corpus(folder / "dev.jsonl")
        train = partial(fstslu.train, system=arguments.system, language=LANGUAGES.get(name, "en"))
        cases.append((name, corpus, train))
    print_header("Corpus", "Lines", "Spoilt (N)", "In the top 20", "In the top N", "In the top 2N")
    for case in cases:
        measure_check(*case)
    print()
    print_header("Corpus", "Choice", "Span F1", "Intent", "Exact")
    for case in cases:
        measure_choice(*case)


if __name__ == "__main__":
    try:
        main()
    except fstslu.FstsluError as error:
        raise SystemExit(f"error: {error}") from None
