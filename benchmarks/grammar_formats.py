"""Grammars written for other tools: each compiles or says what it lacks, and its samples parse back.

Every JSGF file, Rhasspy sentences.ini and hassil file with `intents` under FOLDER is one grammar.
"""

import argparse
import re
import time
from dataclasses import astuple
from datetime import datetime
from itertools import islice
from pathlib import Path

from markdown_table import print_header, print_row

import fstslu
from fstslu.corpus import Utterance
from fstslu.grammar.building import build_grammar
from fstslu.grammar.loading import read_grammars
from fstslu.grammar.notations.jsgf import SUFFIXES
from fstslu.grammar.sampling import Sampler
from fstslu.model import grammar_model

NOW = datetime(2027, 1, 2, 9)


def is_grammar(path: Path) -> bool:
    if path.suffix == ".yaml":
        return bool(re.search(r"^intents:", path.read_text(encoding="utf-8"), re.MULTILINE))
    return path.suffix in SUFFIXES or path.name == "sentences.ini"


def parses_back(model: fstslu.Model, line: Utterance) -> bool:
    parse = model.with_lists(line.lists or {}).parse(line.text, now=line.now, context=line.context)
    found, wanted = ([astuple(concept)[:5] for concept in it.concepts] for it in (parse, line))
    return parse.intent == line.intent and found == wanted


def measure(path: Path, count: int) -> list[str]:
    syntax = read_grammars([path])
    grammar = build_grammar(syntax)
    started = time.perf_counter()
    sampler = Sampler(syntax, grammar, 0, NOW)
    lines = list(islice(sampler.lines(), count))
    seconds = time.perf_counter() - started
    model = grammar_model(grammar)
    return [
        f"{len({line.intent for line in lines})} of {len(grammar.intents)}",
        f"{sum(parses_back(model, line) for line in lines)} of {len(lines)}",
        # The sampler drops these, so without them the column before would hide a faulty compiler.
        str(sampler.unmatched),
        str(sampler.drawn - sampler.unmatched - len(lines)),
        f"{1000 * seconds / max(len(lines), 1):.2f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=500, help="sentences for each grammar")
    arguments = parser.parse_args()
    print_header(
        "Grammar", "Intents sampled", "Parse back", "Unmatched draws", "Another intent's", "ms a line"
    )
    for path in filter(is_grammar, sorted(arguments.folder.rglob("*"))):
        try:
            cells = measure(path, arguments.count)
        except fstslu.FstsluError as error:
            cells = [str(error).replace(f"{path.parent}/", ""), "", "", "", ""]
        print_row(str(path.relative_to(arguments.folder)), *cells)


if __name__ == "__main__":
    main()
