from pathlib import Path

import pytest

from fstslu import FstsluError, from_nbest, from_sausage, read_lattices, write_lattices
from fstslu.lattice.formats import EXTENSIONS
from fstslu.lattice.views import WordView

NAMES = [f"out{extensions[0]}" for extensions in EXTENSIONS.values()]


def best(lattice):
    return WordView(lattice).best()["text"]


@pytest.mark.parametrize("name", [*NAMES, "out.slf.gz", "out.ark.gz", "out.fst.gz"])
def test_a_round_trip_keeps_the_best_path(samples, read, name):
    texts = ["", "1 2", "didn't 'em </script> a=b\\c \"x\" café 7:30", "#1 N=3"]
    for lattice in [*map(read, samples), *(from_nbest([{"text": text}]) for text in texts), from_nbest([])]:
        write_lattices([lattice], name)
        assert best(read(name)) == best(lattice).replace("#1 ", "" if ".ark" in name else "#1 ")


@pytest.mark.parametrize("name", ["out.slf", "out.ark", "out.fst", "out.fst.txt", "out.nbest", "out.jsonl"])
def test_a_round_trip_keeps_the_posteriors(read, shares, name):
    lattice = from_sausage([[["isn't", 0.6], ["", 0.4]], [["New York", 0.9], ["wi-fi", 0.1]]])
    write_lattices([lattice], name)
    assert shares(read(name)) == shares(lattice)


@pytest.mark.parametrize("name", ["out.slf", "out.ctm"])
def test_a_round_trip_keeps_the_times(read, name):
    for lattice in read("a.ctm"), read("a.slf"):
        write_lattices([lattice], name)
        before, after = (
            [word[-2:] for word in it.words if word.word == "lyon"] for it in (lattice, read(name))
        )
        assert before == after


def test_kaldis_own_table_is_left_alone(read):
    before = Path("words.txt").read_text()
    write_lattices([from_nbest([{"text": "other words"}])], "out.ark")
    assert (best(read("out.ark")), Path("words.txt").read_text()) == ("other words", before)


def test_a_folder_gets_a_file_for_each_id(read):
    lattices = [read("a.slf").named(name) for name in ("../up", "u", "U", None)]
    write_lattices(lattices, "out/", "slf")
    assert {path.name for path in Path("out").iterdir()} == {"_._up.slf", "u.slf", "U-3.slf", "4.slf"}
    assert {lattice.id for lattice in read_lattices("out")} == {"../up", "u", "U", "4"}
    with pytest.raises(FstsluError, match="holds one lattice"):
        write_lattices(lattices, "out.fst")
