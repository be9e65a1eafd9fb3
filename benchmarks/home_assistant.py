"""Home Assistant's templates: fstslu beside hassil, on clean sentences, with slips, and out of scope.

SUITE_DIR holds en.yaml, fr.yaml and their .cases.jsonl. OUT_OF_SCOPE is a corpus of unrelated sentences.
"""

import argparse
import resource
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from random import Random
from statistics import median
from typing import Any

import hassil
import yaml
from markdown_table import print_header, print_row
from slips import with_slip
from timings import read_rows

import fstslu
from fstslu.grammar.building import build_grammar
from fstslu.grammar.loading import read_grammars
from fstslu.grammar.matching import find_matches

Case = dict[str, Any]
Answer = tuple[str | None, dict[str, Any]]
Parser = Callable[[Case], Callable[[str], Answer]]


def ours(model: fstslu.Model) -> Parser:
    def prepare(case: Case) -> Callable[[str], Answer]:
        listed = model.with_lists(case["lists"])

        def parse(text: str) -> Answer:
            result = listed.parse(text, context=case["context"])
            return result.intent, {concept.name: concept.value for concept in result.concepts}

        return parse

    return prepare


def theirs(path: Path) -> Parser:
    intents = hassil.Intents.from_dict(yaml.safe_load(path.read_text(encoding="utf-8")))

    def prepare(case: Case) -> Callable[[str], Answer]:
        rows = {
            name: [
                (it, it) if isinstance(it, str) else (it["text"], it["text"], it["context"]) for it in entries
            ]
            for name, entries in case["lists"].items()
        }
        lists = {name: hassil.TextSlotList.from_tuples(it, allow_template=False) for name, it in rows.items()}

        def parse(text: str) -> Answer:
            found = hassil.recognize_best(
                text, intents, lists, intent_context=case["context"], best_slot_name="name"
            )
            return (
                (found.intent.name, {it.name: it.value for it in found.entities_list})
                if found
                else (None, {})
            )

        return parse

    return prepare


def verdict(case: Case, answer: Answer) -> str:
    intent, values = answer
    if intent is None:
        return "rejected"
    if intent != case["intent"] or values.keys() != case["values"].keys():
        return "wrong"
    plain = {name: value.strip() if isinstance(value, str) else value for name, value in values.items()}
    return "right" if all(plain[name] in (*it, it) for name, it in case["values"].items()) else "wrong"


def timed(work: Callable[..., Any], *arguments: Any, **named: Any) -> tuple[Any, float]:
    started = time.perf_counter()
    return work(*arguments, **named), time.perf_counter() - started


def compare_clean(suite: Path) -> None:
    print_header(
        "Language",
        "Right",
        "hassil right",
        "Median µs",
        "With `with_lists`",
        "hassil µs",
        "Ratio",
        "Compile s",
        "Load s",
    )
    for language in ("en", "fr"):
        model, compiling = timed(fstslu.train, grammars=[suite / f"{language}.yaml"])
        with tempfile.TemporaryDirectory() as folder:
            model.save(Path(folder, "model"))
            model, loading = timed(fstslu.load, Path(folder, "model"))
        cases, parsers = (
            read_rows(suite / f"{language}.cases.jsonl"),
            [ours(model), theirs(suite / f"{language}.yaml")],
        )
        right, seconds, whole = [0, 0], ([], []), []
        for side, parser in enumerate(parsers):
            for case in cases:
                parse, preparing = timed(parser, case)
                answer, parsing = timed(parse, case["text"])
                right[side] += verdict(case, answer) == "right"
                seconds[side].append(parsing)
                whole += [preparing + parsing] * (side == 0)
        times = [median(seconds[0]), median(whole), median(seconds[1])]
        counts, micros = (f"{it}/{len(cases)}" for it in right), (f"{1e6 * it:.0f}" for it in times)
        print_row(
            language, *counts, *micros, f"{times[2] / times[0]:.1f}×", f"{compiling:.2f}", f"{loading:.2f}"
        )


def compare_slips(suite: Path, seed: int, show: bool) -> None:
    parsers = {
        "fstslu": ours(fstslu.train(grammars=[suite / "en.yaml"])),
        "hassil": theirs(suite / "en.yaml"),
    }
    random, counts = Random(seed), defaultdict(Counter)
    for case in read_rows(suite / "en.cases.jsonl"):
        free = [
            case["values"][name][0]
            for name in ("item", "message", "search_query", "conversation_command")
            if name in case["values"]
        ]
        free += case["values"].get("name", []) * ("Timer" in case["intent"])
        kind, text = with_slip(case["text"], free, random)
        for name, parser in parsers.items():
            result = verdict(case, answer := parser(case)(text))
            counts[name, kind][result] += 1
            counts[name, "all"][result] += 1
            if show and name == "fstslu" and result != "right":
                print(result, case["text"], "=>", text, answer)
    print_header("Parser", "Slip", "Sentences", "Right %", "Wrong %", "Rejected %")
    for (name, kind), count in sorted(counts.items()):
        shares = (f"{100 * count[it] / count.total():.1f}" for it in ("right", "wrong", "rejected"))
        print_row(name, kind, str(count.total()), *shares)


def count_accepted(suite: Path, corpus: Path) -> None:
    cases, lists = read_rows(suite / "en.cases.jsonl"), defaultdict(dict)
    for name, entries in (pair for case in cases for pair in case["lists"].items()):
        lists[name] |= {str(entry): entry for entry in entries}
    grammar = build_grammar(read_grammars([suite / "en.yaml"])).with_lists(
        {name: it.values() for name, it in lists.items()}
    )
    inputs = [fstslu.WordLattice.from_text(row["text"]) for row in read_rows(corpus)]
    exact, tolerant = (
        sum(
            bool(find_matches(grammar, words, datetime.now(), cases[0]["context"], edits)) for words in inputs
        )
        for edits in (0, 2)
    )
    print(
        f"Of {len(inputs):,} out-of-scope sentences, matching accepts {exact} exactly, {tolerant} tolerantly."
    )


def time_long_list() -> None:
    print_header("Names", "Ready s", "Peak MB", "Median µs", "Median µs with a slip")
    for count in (100, 100_000):
        random = Random(0)
        names = [
            " ".join("".join(random.choices("abcdefghijklmnopqrstuvwxyz", k=7)) for _ in "ab")
            for _ in range(count)
        ]
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "names.txt").write_text("\n".join(names))
            Path(folder, "pay.gram").write_text(
                'list <name> = "names.txt"; public <pay> = pay <name>{name} 1..1000000{sum};'
            )
            model, seconds = timed(fstslu.train, grammars=[Path(folder, "pay.gram")])
        texts = [
            [f"{verb} {random.choice(names)} {random.randrange(10**6)}" for _ in range(2000)]
            for verb in ("pay", "paye")
        ]
        micros = (f"{1e6 * median(timed(model.parse, text)[1] for text in group):.0f}" for group in texts)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
        print_row(f"{count:,}", f"{seconds:.2f}", f"{peak:.0f}", *micros)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path, metavar="SUITE_DIR")
    parser.add_argument("out_of_scope", type=Path, metavar="OUT_OF_SCOPE")
    parser.add_argument("--seed", type=int, default=0, help="report on 0, and tune on others")
    parser.add_argument("--show", action="store_true", help="print the slips that fstslu gets wrong")
    arguments = parser.parse_args()
    time_long_list()
    print()
    compare_clean(arguments.suite)
    print()
    compare_slips(arguments.suite, arguments.seed, arguments.show)
    print()
    count_accepted(arguments.suite, arguments.out_of_scope)


if __name__ == "__main__":
    main()
