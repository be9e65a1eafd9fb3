"""Times every command and API call on tiny input, at benchmark size and at ten times that.

    python benchmarks/sweep.py [WORDS...] [--folder DIR]

Only rows whose names hold one of the WORDS run. Each cell is a new process, and gives its processor time
and peak memory. A command's time includes starting Python; a call's does not, nor loading its kernels.
"""

import argparse
import math
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import invented
from markdown_table import print_header, print_row

SCALES = {"tiny": 0.002, "benchmark": 1, "tenfold": 10}
# The amounts at benchmark size. The first two are about those of the Snips corpus.
AMOUNTS = {
    "train": 13_000,
    "test": 700,
    "small": 500,
    "intents": 1_500,
    "heard": 100,
    "rules": 100,
    "entries": 10_000,
}


class Row(NamedTuple):
    """`work` is a command, or Python if there is a `setup`. It runs in the folder of one size's files."""

    name: str
    amount: str
    work: str
    setup: str | None = None


_TEXTS = "texts = [it.text for it in read_corpus('test.jsonl')]; "
_MODEL = _TEXTS + "model = load('train.fstslu')"
_RULES = "model = load('rules.fstslu'); texts = open('commands.txt').read().splitlines()"
_EACH = "[model.parse(it) for it in texts]"
_NAMES = "; names = open('entries.txt').read().splitlines()"
_HEARD = "; heard = list(read_lattices('heard.ark'))"
ROWS = [
    Row("fstslu train", "train", "train train.jsonl -o train.fstslu"),
    Row("fstslu train --grammar", "rules", "train --grammar rules.gram -o rules.fstslu"),
    Row("fstslu train --system sfst", "small", "train small.jsonl --system sfst -o static.fstslu"),
    Row("fstslu parse", "test", "parse -m train.fstslu -i test.jsonl"),
    Row("fstslu eval", "test", "eval -m train.fstslu test.jsonl"),
    Row("fstslu score", "train", "score train.jsonl train.jsonl"),
    Row("fstslu convert", "train", "convert train.jsonl out.yml"),
    Row("fstslu check", "train", "check train.jsonl --test test.jsonl"),
    Row("fstslu review -i", "test", "review -m train.fstslu -i test.jsonl"),
    Row("fstslu review", "small", "review small.jsonl --folds 2"),
    Row("fstslu compare", "small", "compare small.jsonl --dev few.jsonl --test test.jsonl --system crf"),
    Row("fstslu combine", "test", "combine test.jsonl other.jsonl test.jsonl"),
    Row("fstslu export", "small", "export -m static.fstslu -o exported"),
    Row("fstslu inspect", "train", "inspect -m train.fstslu -i test.jsonl --id u0 -o page.html"),
    Row("fstslu lattice convert", "heard", "lattice convert heard.jsonl -o heard.ark"),
    Row("fstslu lattice info", "heard", "lattice info heard.ark"),
    Row("fstslu lattice nbest", "heard", "lattice nbest heard.ark"),
    Row("fstslu lattice posteriors", "heard", "lattice posteriors heard.ark"),
    Row("fstslu lattice sausage", "heard", "lattice sausage heard.ark"),
    Row("fstslu lattice oracle", "heard", "lattice oracle heard.ark --text ba"),
    Row("fstslu lattice prune", "heard", "lattice prune heard.ark --beam 2 -o pruned.ark"),
    Row("fstslu lattice draw", "heard", "lattice draw heard.ark --id u0 -o drawn.svg"),
    Row("fstslu grammar check", "rules", "grammar check rules.gram"),
    Row("fstslu grammar explain", "rules", "grammar explain rules.gram bababa"),
    Row("fstslu grammar coverage", "rules", "grammar coverage rules.gram commands.txt"),
    Row("fstslu grammar sample", "rules", "grammar sample rules.gram --count 1000"),
    Row("fstslu grammar export", "rules", "grammar export rules.gram -o spoken.gram"),
    Row("read_corpus", "train", "read_corpus('train.jsonl')", ""),
    Row("read_lattices", "heard", "list(read_lattices('heard.ark'))", ""),
    Row("train, 150 intents", "intents", "train(lines)", "lines = read_corpus('intents.jsonl')"),
    Row("train, with a lookup", "entries", "train(lines)", "lines = read_corpus('lookup.yml')"),
    Row("load", "train", "load('train.fstslu')", ""),
    Row("save", "train", "model.save('copy.fstslu')", _MODEL),
    Row("parse", "test", _EACH, _MODEL),
    Row("parse, small model", "test", _EACH, _TEXTS + "model = train(read_corpus('few.jsonl'))"),
    Row("parse, grammar", "test", _EACH, _RULES),
    Row("parse, lattices", "heard", "[model.parse(it) for it in heard]", _MODEL + _HEARD),
    Row("parse_batch", "test", "model.parse_batch(texts)", _MODEL),
    Row("nbest", "heard", "[model.nbest(it) for it in texts[::7]]", _MODEL),
    Row("lattice", "heard", "[model.lattice(it) for it in texts[::7]]", _MODEL),
    Row("with_lists", "entries", "model.with_lists({'thing': names}).parse(texts[0])", _RULES + _NAMES),
    Row("find_values", "test", "[find_values(it) for it in texts]", _TEXTS),
]
UNITS = {"heard": "inputs", "rules": "rules", "entries": "entries"}


def amount_of(kind: str, size: str) -> int:
    return max(round(AMOUNTS[kind] * SCALES[size]), 10 if kind == "small" else 1)


def write_inputs(folder: Path, size: str) -> None:
    """Row by row, since a child's peak memory starts from this process's."""
    folder.mkdir(parents=True)
    count = {kind: amount_of(kind, size) for kind in AMOUNTS}
    for seed, kind in enumerate(("train", "test", "small")):
        invented.write_rows(folder / f"{kind}.jsonl", invented.utterances(count[kind], seed))
    invented.write_rows(folder / "intents.jsonl", invented.utterances(count["intents"], 3, intents=150))
    invented.write_rows(folder / "few.jsonl", invented.utterances(300, 4))
    other = ({**row, "concepts": row["concepts"][1:]} for row in invented.utterances(count["test"], 1))
    invented.write_rows(folder / "other.jsonl", other)
    chance = random.Random(0)
    heard = (
        {"id": row["id"], "sausage": invented.sausage(row["text"], chance)}
        for row in invented.utterances(count["heard"], 1)
    )
    invented.write_rows(folder / "heard.jsonl", heard)
    (folder / "rules.gram").write_text(invented.grammar(count["rules"]))
    (folder / "commands.txt").write_text("\n".join(invented.commands(count["test"], count["rules"])))
    entries = list(map(invented.name, range(count["entries"])))
    (folder / "entries.txt").write_text("\n".join(entries))
    examples = [f"{invented.word(at % 9)} [{entry}](thing)" for at, entry in enumerate(entries[:100])]
    (folder / "lookup.yml").write_text(
        "nlu:\n"
        + "".join(
            f"- {head}\n  examples: |\n" + "".join(f"    - {line}\n" for line in lines)
            for head, lines in (("intent: find", examples), ("lookup: thing", entries))
        )
    )


def time_call(row: Row) -> float:
    """In the child. A first run on the tiny files does the imports and loads the kernels."""
    for folder in (Path.cwd().parent / "tiny", Path.cwd()):
        os.chdir(folder)
        names: dict[str, object] = {}
        exec(f"from fstslu import *\n{row.setup}", names)
        started = time.process_time()
        exec(row.work, names)
    return time.process_time() - started


def measure(row: Row, folder: Path, may_repeat: bool = True) -> tuple[float, float]:
    """Processor seconds, and peak memory in MB. A run that had to compile kernels is repeated."""
    is_call = row.setup is not None
    arguments = [__file__, "--call", row.name] if is_call else ["-m", "fstslu", *row.work.split()]
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        child = subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=output, stderr=errors)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        output.seek(0)
        errors.seek(0)
        said = errors.read().decode()
        if child.returncode:
            print(f"{row.name} failed in {folder}:\n{said[-2000:]}", file=sys.stderr)
            return math.nan, math.nan
        if may_repeat and "compiling kernels" in said:
            return measure(row, folder, may_repeat=False)
        return float(output.read()) if is_call else usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def make_needed(row: Row, folder: Path) -> None:
    """Run the rows that write this row's input files, where they have not run."""
    for maker in ROWS:
        made = maker.work.partition(" -o ")[2]
        if maker != row and made and made in f"{row.work} {row.setup}" and not (folder / made).exists():
            measure(maker, folder)


def sweep(rows: list[Row], root: Path) -> None:
    for size in SCALES:
        if not (root / size).exists():
            write_inputs(root / size, size)
    print_header("Command or call", "Benchmark size", "Tiny", "Benchmark", "Ten times", "Growth")
    for row in rows:
        costs = []
        for size in SCALES:
            make_needed(row, root / size)
            costs.append(measure(row, root / size))
        print_row(
            row.name,
            f"{AMOUNTS[row.amount]:,} {UNITS.get(row.amount, 'lines')}",
            *(f"{seconds:.{2 if seconds >= 0.1 else 4}f} s, {peak:,.0f} MB" for seconds, peak in costs),
            f"{costs[2][0] / costs[1][0]:.1f}",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--folder", type=Path, help="keep the inputs and models here, and reuse them")
    parser.add_argument("--call", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.call:
        print(time_call(next(row for row in ROWS if row.name == given.call)))
        return
    rows = [row for row in ROWS if any(word in row.name for word in given.words or [""])]
    if not rows:
        parser.error(f"no row matches; the rows are: {'; '.join(row.name for row in ROWS)}")
    with tempfile.TemporaryDirectory() as scratch:
        sweep(rows, (given.folder or Path(scratch)).resolve())


if __name__ == "__main__":
    main()
