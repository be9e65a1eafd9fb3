"""One utterance in every format: "to Lyon" at 0.75 against "two lions" at 0.25."""

import math
from pathlib import Path

import pytest

from fstslu import read_lattices

SAMPLES = {
    "a.slf": """\
VERSION=1.0
UTTERANCE=u1
lmscale=10
N=4 L=4
I=0 t=0.00
I=1 t=0.20
I=2 t=0.25
I=3 t=0.70
J=0 S=0 E=1 W=to a=-10.0 l=-1.0
J=1 S=0 E=2 W=two a=-20.0 l=-1.098612
J=2 S=1 E=3 W=Lyon a=-30.0 l=-2
J=3 S=2 E=3 W=lions a=-20.0 l=-3
""",
    "a.ark": "u1\n0 1 1 1,10,5_5\n0 2 2 1.098612,20,6_6_6\n1 3 3 2,30,7_7_7_7_7\n2 3 4 3,20,8_8_8_8\n3\n\n",
    "a.mesh": "name u1\nnumaligns 2\nposterior 2\nalign 0 to 1.5 two 0.5\nalign 1 Lyon 2\n",
    "a.ctm": "u1 1 0.00 0.20 to 0.75\nu1 1 0.30 0.40 Lyon 1.0\n",
    "a.nbest": "u1\t-1.0\tto Lyon\nu1\t-2.098612\ttwo lions\n",
    "u1.fst.txt": "0 1 to to 1\n0 2 two two 2.098612\n1 3 Lyon Lyon\n2 3 lions lions\n3\n",
}


@pytest.fixture(autouse=True)
def samples(tmp_path, monkeypatch):
    """The samples' texts by name. They are also in the current folder, with Kaldi's table."""
    monkeypatch.chdir(tmp_path)
    for name, text in SAMPLES.items():
        Path(name).write_text(text)
    Path("words.txt").write_text("<eps> 0\nto 1\ntwo 2\nLyon 3\nlions 4\n#0 5\n")
    return SAMPLES


@pytest.fixture
def read():
    """Read a file's only lattice, after writing the file if a text is given."""

    def read(name, text=None, **options):
        if text is not None:
            Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
        (lattice,) = read_lattices(name, **options)
        return lattice

    return read


@pytest.fixture
def shares():
    """The posterior of each text of a lattice."""

    def shares(lattice):
        strings = lattice.strings(20)
        return {lattice.spell(labels)[0]: round(math.exp(-cost), 3) for labels, cost in strings}

    return shares
