import os
import random
import shutil
import subprocess

import pytest

from fstslu import FstsluError
from fstslu.combine.rover import METHODS, Voting, align_sequences
from fstslu.combine.rover_ctm import rover_transcripts
from fstslu.lattice.formats.ctm import TimedWord, read_ctm, write_ctm

needs_sctk = pytest.mark.skipif(
    not shutil.which("sctk") and "CI" not in os.environ, reason="needs NIST's sctk"
)


def random_words(rng, bursts):
    # Sixteenths are exact in binary, so confidences tie alike in both programs.
    return [
        TimedWord(word, 10 * burst + at / 8, rng.choice([1 / 8, 1 / 16]), rng.randint(1, 16) / 16)
        for burst in range(bursts)
        for at, word in enumerate(rng.choices("abcd", k=rng.randint(2, 8)))
    ]


def columns(path):
    rows = [line.split() for line in path.read_text().splitlines()]
    return [(row[0], row[4]) for row in rows], [float(row[at]) for row in rows for at in (2, 3, 5)]


@needs_sctk
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("count", "alpha", "null"), [(2, 1, 0), (3, 0, 0.5), (4, 0.5, 0.75), (5, 1, 0), (7, 0.25, 0.25)]
)
def test_equals_nist_rover_on_random_input(tmp_path, method, count, alpha, null):
    rng = random.Random(f"{method}{count}")
    systems = [{(f"u{n:03}", "1"): random_words(rng, 1 + n % 2) for n in range(100)} for _ in range(count)]
    command = ["sctk", "rover", "-o", "out", "-m", method, "-a", str(alpha), "-c", str(null)]
    for number, system in enumerate(systems):
        write_ctm(system, tmp_path / f"s{number}")
        command += ["-h", f"s{number}", "ctm"]
    subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    systems = [read_ctm(tmp_path / f"s{number}") for number in range(count)]
    write_ctm(rover_transcripts(systems, None, Voting(method, alpha, null)), tmp_path / "ours")
    (ours, our_figures), (theirs, their_figures) = columns(tmp_path / "ours"), columns(tmp_path / "out")
    assert ours == theirs
    # A mean that falls on half a millisecond may round either way.
    assert our_figures == pytest.approx(their_figures, abs=0.0011)


def test_every_system_votes_once_in_every_slot():
    for slot in align_sequences(["", "abc", "", "xbcd"]):
        assert sorted(vote.system for votes in slot.values() for vote in votes) == [0, 1, 2, 3]


def test_a_weight_counts_as_repeated_votes():
    (slot,) = align_sequences(["a", "b", "b"], [[0.5], [0.5], [0.5]])
    for method in METHODS:
        assert [Voting(method, 0.5).winner(slot, [weight, 1, 1]) for weight in (1.9, 2, 2.1)] == [
            "b",
            "a",
            "a",
        ]


def test_a_system_without_weight_cannot_win_on_confidence():
    (slot,) = align_sequences(["a", "b"], [[1.0], [0.0]])
    assert {Voting(method, 0).winner(slot, [0, 1]) for method in METHODS} == {"b"}


def test_speech_without_silences_is_cut_and_loses_no_word():
    words = [TimedWord(f"w{n}", n / 4, 1 / 2) for n in range(2000)]
    voted = rover_transcripts([{("r", "1"): heard} for heard in (words, words[:-1], words)])
    assert voted == {("r", "1"): words}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "maxcnof"}, "did you mean 'maxconf'"),
        ({"alpha": 2}, "alpha"),
        ({"null_confidence": -1}, "null"),
    ],
)
def test_bad_voting(options, message):
    with pytest.raises(FstsluError, match=message):
        Voting(**options)
