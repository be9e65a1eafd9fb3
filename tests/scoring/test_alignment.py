import os
import random
import re
import shutil
import subprocess

import pytest

from fstslu.corpus import Concept, Parse
from fstslu.scoring import Edit, ErrorCounts, Step, align, score


def edits(reference, hypothesis):
    return "".join(step.edit.value for step in align(reference, hypothesis))


def test_cheapest_alignment_is_not_the_fewest_errors():
    assert edits("abcde", "dexyz") == "DDDCCIII"


def test_steps_index_both_sequences():
    assert align("ab", "bc") == [
        Step(Edit.DELETION, 0, None),
        Step(Edit.CORRECT, 1, 0),
        Step(Edit.INSERTION, None, 1),
    ]
    assert align([], []) == []


def one_concept_a_letter(letters):
    return Parse(
        "".join(letters), None, tuple(Concept(name, name, n, n + 1) for n, name in enumerate(letters))
    )


@pytest.mark.skipif(not shutil.which("sctk") and "CI" not in os.environ, reason="needs NIST's sctk")
def test_equals_sclite_on_random_pairs(tmp_path):
    rng = random.Random(0)
    sides = [[rng.choices("abcde", k=rng.randint(0, 9)) for _ in range(2000)] for _ in range(2)]
    for name, side in zip(("ref", "hyp"), sides, strict=True):
        (tmp_path / name).write_text("".join(f"{' '.join(words)} (s_{n})\n" for n, words in enumerate(side)))
    command = ["sctk", "sclite", "-r", "ref", "trn", "-h", "hyp", "trn", "-i", "rm", "-o", "sgml", "stdout"]
    sgml = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    theirs = {
        int(number): "".join(step[0] for step in path.strip().split(":") if step)
        for number, path in re.findall(r'<PATH id="\(s_(\d+)\)"[^>]*>(.*?)</PATH>', sgml, re.DOTALL)
    }
    assert theirs == {n: edits(*pair) for n, pair in enumerate(zip(*sides, strict=True))}
    report = score(*([one_concept_a_letter(words) for words in side] for side in sides))
    totals = ErrorCounts(*map("".join(theirs.values()).count, "CSDI"))
    assert report.name_errors == report.value_errors == totals
