"""Print how well Snips sentences are understood once flite has spoken them and PocketSphinx has heard them.

CORPUS_DIR holds train.jsonl, dev.jsonl and test.jsonl. WORK_DIR keeps the lattices and first guesses, so only
the first run is slow. The speech is synthetic: one voice, and no noise.
"""

import argparse
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from markdown_table import print_header, print_row

import fstslu
from fstslu.scoring import Edit, align, score
from fstslu.speech import transcribe
from fstslu.text import words_of

SENTENCES = 300
VOICE = "slt"


class Spoken(NamedTuple):
    lines: list[fstslu.Utterance]
    guesses: list[str]
    lattices: list[fstslu.WordLattice]


def spoken(corpus_dir: Path, work_dir: Path, split: str) -> Spoken:
    every = fstslu.read_corpus(corpus_dir / f"{split}.jsonl")
    # Evenly spaced, since a file may be sorted by intent.
    count = min(SENTENCES, len(every))
    lines = [every[number * len(every) // count] for number in range(count)]
    guesses, lattices = [], []
    for line in lines:
        guess, slf = (work_dir / split / f"{line.id}.{extension}" for extension in ("guess", "slf"))
        if not guess.exists():
            hear(line.text, guess, slf)
        guesses.append(guess.read_text(encoding="utf-8"))
        lattices += fstslu.read_lattices(slf)
    return Spoken(lines, guesses, lattices)


def hear(text: str, guess: Path, slf: Path) -> None:
    if not shutil.which("flite"):
        raise fstslu.FstsluError("speaking needs flite: apt install flite")
    with tempfile.TemporaryDirectory() as folder:
        wav = Path(folder, "said.wav")
        subprocess.run(["flite", "-voice", VOICE, "-t", text, "-o", wav], check=True)
        first, lattice = transcribe(wav)
    slf.parent.mkdir(parents=True, exist_ok=True)
    slf.write_text(lattice, encoding="utf-8")
    guess.write_text(first, encoding="utf-8")


def word_error_rate(lines: list[fstslu.Utterance], texts: list[str]) -> float:
    said = [words_of(line.text) for line in lines]
    steps = [step for words, text in zip(said, texts, strict=True) for step in align(words, words_of(text))]
    return 100 * sum(step.edit is not Edit.CORRECT for step in steps) / sum(map(len, said))


def measure(name: str, model: fstslu.Model, speech: Spoken) -> None:
    inputs = {
        "transcript": [line.text for line in speech.lines],
        "first guess": speech.guesses,
        # A text is taken as typed, so only a list is corrected by what the model knows of the recogniser.
        "first guess as a list": [fstslu.from_nbest([{"text": it, "score": 0.0}]) for it in speech.guesses],
        "lattice": speech.lattices,
    }
    for kind, given in inputs.items():
        parses = [model.parse(it) for it in given]
        report, wer = score(speech.lines, parses), word_error_rate(speech.lines, [it.text for it in parses])
        print_row(name, kind, f"{wer:.1f}", f"{report.cver:.1f}", f"{report.intent:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus_dir", type=Path, metavar="CORPUS_DIR")
    parser.add_argument("work_dir", type=Path, metavar="WORK_DIR")
    parser.add_argument(
        "--split", choices=["dev", "test"], default="test", help="tune on dev, report on test"
    )
    arguments = parser.parse_args()
    corpus_dir, work_dir, split = arguments.corpus_dir, arguments.work_dir, arguments.split
    dev = spoken(corpus_dir, work_dir, "dev")
    speech = dev if split == "dev" else spoken(corpus_dir, work_dir, split)
    training = fstslu.read_corpus(corpus_dir / "train.jsonl")
    print(f"Synthetic speech: {len(speech.lines)} {split} sentences in flite's voice {VOICE}\n")
    print_header("Trained on", "Input", "WER", "CVER", "Intent (%)")
    measure("transcripts", fstslu.train(training), speech)
    # On dev, this model would be scored on what it has learned from.
    if split != "dev":
        measure(
            "transcripts, dev lattices", fstslu.train(training, dev.lines, asr=[work_dir / "dev"]), speech
        )


if __name__ == "__main__":
    try:
        main()
    except fstslu.FstsluError as error:
        raise SystemExit(f"error: {error}") from None
