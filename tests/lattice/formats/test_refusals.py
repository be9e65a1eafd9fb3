import gzip
import zipfile
from contextlib import suppress
from pathlib import Path
from random import Random

import pytest
import pywrapfst

from fstslu import FstsluError, read_lattices, write_lattices
from fstslu.lattice.formats import records
from fstslu.lattice.views import WordView


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("a.slf", "S=2 E=3", "S=3 E=1", "a.slf:12: the link from 3 to 1 is on a cycle"),
        ("a.slf", "S=2 E=3", "S=2 E=9", "a.slf:12: node 9 is missing"),
        ("a.slf", "I=2 t=0.25\n", "", "a.slf:4: a node is missing"),
        ("a.slf", "I=2", "I=1", "a.slf:7: node 1 is defined twice"),
        ("a.slf", "a=-30.0", "a=nan", "a.slf:11: the acoustic score is NaN"),
        ("a.slf", "a=-30.0", "a=-30,5", "a.slf:11: the acoustic score '-30,5' is not a number"),
        ("a.slf", "a=-30.0", "a=inf", "a.slf:11: a score is too large"),
        ("a.slf", "N=4", "start=1 end=2 N=4", "a.slf:1: no path leads from the start"),
        ("a.slf", "J=3 S=2 E=3 W=lions a=-20.0 l=-3\n", "", "a.slf:11: the lattice is truncated"),
        ("a.slf", " E=3 W=lions a=-20.0 l=-3\n", "", "a.slf:12: the link has no E=; it may be truncated"),
        ("a.slf", "-3\n", "", "a.slf:12: expected key=value, not 'l'; the file may be truncated"),
        ("a.ark", "2 3 4", "3 1 4", "a.ark:5: the link from 3 to 1 is on a cycle"),
        ("a.ark", "2,30", "nan,30", "a.ark:4: the graph cost is NaN"),
        ("a.ark", "\n3\n\n", "\n", "a.ark:1: no path leads to the end, .* truncated"),
        ("a.ark", "\n3\n", "\n7\n", "a.ark:1: no path leads from the start"),
        ("a.ark", "2 3 4", "2 3 44", "a.ark:5: word 44 is not in words.txt"),
        ("a.ark", "u1\n", "u1 \0B", "a.ark: this Kaldi archive is binary"),
        ("a.mesh", "align 1 Lyon 2\n", "", "a.mesh:4: the mesh is truncated"),
        ("a.mesh", "0.5", "NaN", "a.mesh:4: the posterior is NaN"),
        ("a.mesh", "Lyon 2", "Lyon", "a.mesh:5: 'Lyon' has no posterior"),
        ("a.ctm", "0.75", "nan", "a.ctm:1: the confidence 'nan' is not a number"),
        ("a.nbest", "-1.0", "nan", "a.nbest:1: the score is NaN"),
        ("u1.fst.txt", "2 3 lions", "3 0 lions", "u1.fst.txt:4: the link from 3 to 0 is on a cycle"),
        ("u1.fst.txt", "to to 1", "to to nan", "u1.fst.txt:1: the weight is NaN"),
    ],
)
def test_the_file_the_line_and_the_cause_are_named(samples, read, name, old, new, message):
    assert old in samples[name]
    with pytest.raises(FstsluError, match=message):
        read(name, samples[name].replace(old, new))


def test_whole_files(samples, read):
    write_lattices([read("a.slf")], "a.fst")
    Path("words.txt").unlink()
    for name, data, message in [
        ("a.ark", None, "a.ark:2: .* no words.txt beside the file"),
        (
            "b.slf.gz",
            gzip.compress(samples["a.slf"].encode())[:-20],
            "b.slf.gz: the gzipped file is truncated",
        ),
        ("b.slf", samples["a.slf"].replace("Lyon", "Orléans").encode("latin-1"), "b.slf:11: not UTF-8"),
        ("b.fst", Path("a.fst").read_bytes()[:-9], "b.fst: the file is truncated"),
        ("b.slf", "", "b.slf: the file has no lattice"),
        ("b.ark", "\ufeff\ufeff", "b.ark: the file has no lattice"),
        ("b.zip", "no archive", "b.zip: cannot unpack"),
        ("b.wav", "RIFF", "b.wav: unknown kind"),
        ("none.slf", None, "none.slf: cannot read the file"),
    ]:
        with pytest.raises(FstsluError, match=message):
            read(name, data)


@pytest.mark.parametrize("extension", ["slf", "ark", "mesh", "ctm", "nbest", "jsonl", "fst", "att", "tar"])
def test_a_small_file_that_unpacks_to_a_huge_one(read, extension):
    with pytest.raises(FstsluError, match=r"500 times its size|more than 1,000,000 lines|cannot unpack"):
        read(f"b.{extension}.gz", gzip.compress(b" " * 20_000_000))


def test_size_limits(read, monkeypatch):
    with zipfile.ZipFile("b.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("b.slf", b" " * 20_000_000)
    with pytest.raises(FstsluError, match="500 times its size"):
        read("b.zip")
    with pytest.raises(FstsluError, match="more than 1,000,000 lines"):
        read("b.slf", "#\n" * 1_000_001)
    with pytest.raises(FstsluError, match="truncated"):
        read("b.slf", "N=999999999999 L=999999999999\n")
    monkeypatch.setattr(records, "MAX_RECORD_SIZE", 100)
    with pytest.raises(FstsluError, match="longer than 100 characters"):
        read("a.slf")


PARTS = b"= , . - 0 1 7 -1 1e999 -inf nan 99999999999999999999 \\ \" ' # _ \0 \xff".split()
PARTS += [b" ", b"\t", b"\n", b"\n\n", b"base=0\n", b"start=1\n", b"end=0\n", b" p=0", b"lmscale=0\n"]
PARTS += [b"\xff\xff\xff\x7f", *(character.encode() for character in "²\xa0\ufeff")]


def damaged(data, random):
    for _ in range(random.randint(1, 3)):
        at, lines = random.randrange(len(data) + 1), data.splitlines(keepends=True)
        part = random.choice(PARTS)
        data = random.choice(
            [
                data[:at],
                data[:at] + part + data[at:],
                data[:at] + part + data[at + len(part) :],
                data[:at] + data[at + random.randint(1, 6) :],
                b"".join(random.sample(lines, len(lines))),
                b"".join(random.choices(lines, k=len(lines))),
            ]
        )
    return data


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    "name",
    [
        "a.slf",
        "a.ark",
        "a.mesh",
        "a.ctm",
        "a.nbest",
        "u1.fst.txt",
        "b.jsonl",
        "b.fst",
        "c.fst",
        "b.slf.gz",
        "b.zip",
    ],
)
def test_damage_causes_no_other_error(read, name, rounds=300):
    for written in "b.jsonl", "b.fst", "b.slf.gz":
        write_lattices([read("a.slf")], written)
    pywrapfst.convert(pywrapfst.Fst.read("b.fst"), "const").write("c.fst")
    with zipfile.ZipFile("b.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("a.slf"), Path("a.slf").read_text(), zipfile.ZIP_DEFLATED)
    data, random = Path(name).read_bytes(), Random(name)
    for _ in range(rounds):
        Path(name).write_bytes(damaged(data, random))
        with suppress(FstsluError):
            for lattice in read_lattices(name):
                assert lattice.strings(2)
                WordView(lattice).best()
