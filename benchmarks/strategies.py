"""Rerun the two tables of Y.-Y. Wang's study of intent strategies (Interspeech 2010), as Markdown.

Each is a 5-fold cross-validation on 303 utterances. Both are run on a sample of the travel corpus, the second
with 500 sentences of the travel grammar in each training fold. The first is also run on the train.303.jsonl
of each folder given.
"""

import argparse
from datetime import datetime
from pathlib import Path
from random import Random

from accuracy import LANGUAGES
from markdown_table import print_header, print_row

import fstslu
from fstslu._io.resources import shipped
from fstslu.experiments.cross_validation import Trial, contenders, cross_validate, generated
from fstslu.experiments.sections import figure_cell
from fstslu.systems import STRATEGIES

UTTERANCES, GENERATED, FOLDS = 303, 500, 5
NOW = datetime(2027, 1, 2, 9)


def measure(name: str, corpus: list, added: list, arguments: argparse.Namespace) -> None:
    language, seed = LANGUAGES.get(name, "en"), arguments.seed
    trainers = contenders([arguments.system], STRATEGIES, language=language, seed=seed)
    found = cross_validate(corpus, trainers, FOLDS, added=added, seed=seed, now=NOW, jobs=arguments.jobs)
    for count in sorted({0, len(added)}):
        print(f"\n`{name}`, {len(corpus)} utterances" + f" and {count} generated" * bool(count) + "\n")
        print_header("Strategy", "Intent error", "Word precision", "Word recall", "Word F1")
        for strategy, trial in zip(
            STRATEGIES, (it for it in found.results if it.added == count), strict=True
        ):
            figures = ("intent_error", "word_precision", "word_recall", "word_f1")
            print_row(f"`{strategy}`", *(cell(trial, figure) for figure in figures))


def cell(trial: Trial, figure: str) -> str:
    return f"{figure_cell(trial.figure(figure))} ± {figure_cell(trial.standard_error(figure))}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, metavar="CORPUS_DIR")
    parser.add_argument("--system", default="semicrf")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    others = {
        folder.resolve().name: fstslu.read_corpus(folder / "train.303.jsonl") for folder in arguments.folders
    }
    # The study's corpus has no utterance that is out of scope.
    travel = [line for line in fstslu.read_corpus(shipped("data") / "travel.train.jsonl") if line.intent]
    added, _ = generated([shipped("grammars") / "travel" / "en.gram"], GENERATED, "en", arguments.seed, NOW)
    print(f"System `{arguments.system}`, seed {arguments.seed}, in percent, ± the standard error over folds.")
    measure("travel", Random(arguments.seed).sample(travel, UTTERANCES), added, arguments)
    for name, corpus in others.items():
        measure(name, corpus, [], arguments)


if __name__ == "__main__":
    try:
        main()
    except fstslu.FstsluError as error:
        raise SystemExit(f"error: {error}") from None
