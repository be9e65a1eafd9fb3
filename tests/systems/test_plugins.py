import math
from itertools import product

import numpy as np
import pytest
from support import line

import fstslu
from fstslu import systems
from fstslu.features.tagset import TagSet
from fstslu.systems.emissions import emission_lattice

CORPUS = [line("go to [Lyon](city)", "go"), line("stay [two](nights) nights", "stay")]
SOURCE = """
import numpy as np
from fstslu.systems.emissions import emission_lattice

class Flat:
    name = "flat"
    def __init__(self, labels): self.labels = labels
    train = classmethod(lambda cls, frontend, *_: cls(frontend.labels))
    from_state = classmethod(lambda cls, _, frontend: cls(frontend.labels))
    def state(self): return {}
    def lattice(self, words, setting, beam):
        scores = lambda said: (-np.arange(3.0), np.zeros((len(said), self.labels.tag_count)))
        return emission_lattice(words, self.labels, scores, beam)
"""


@pytest.fixture(autouse=True)
def registry(monkeypatch):
    monkeypatch.setattr(systems, "_registered", {})


@pytest.mark.parametrize("seed", range(5))
def test_emission_posteriors_are_those_of_brute_force(seed):
    random, labels = (
        np.random.default_rng(seed),
        TagSet(["a", "b", None], ["x", "y"], [[0, 1], [1], [], [0, 1]]),
    )
    intents, tags = random.normal(size=3), random.normal(size=(4, 5))
    expected = {}
    for share, allowed in zip(np.exp(intents) / np.exp(intents).sum(), labels.allowed, strict=False):
        choices = [0, *(2 * it + part for it in allowed for part in (1, 2))]
        paths = {
            path: math.exp(tags[range(4), path].sum())
            for path in product(choices, repeat=4)
            if all(
                tag % 2 or not tag or before in (tag, tag - 1)
                for before, tag in zip((0, *path), path, strict=False)
            )
        }
        for path, mass in paths.items():
            for first in (at for at in range(4) if path[at] % 2):
                last = next((at for at in range(first + 1, 4) if path[at] != path[first] + 1), 4)
                key = labels.concepts[path[first] // 2], tuple(range(first + 1, last + 1))
                expected[key] = expected.get(key, 0.0) + share * mass / sum(paths.values())
    lattice = emission_lattice(
        fstslu.WordLattice.from_text("p q r s"), labels, lambda _: (intents, tags), 30.0
    )
    assert {span[:2]: it for span, it in lattice.span_posteriors().items()} == pytest.approx(
        expected, abs=1e-5
    )
    assert lattice.lost_mass < 1e-5


def test_an_installed_package_registers_a_system(tmp_path, monkeypatch):
    (tmp_path / "flat_system.py").write_text(SOURCE)
    (info := tmp_path / "flat_system-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: flat-system\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[fstslu.systems]\nflat = flat_system:Flat\n")
    monkeypatch.syspath_prepend(tmp_path)
    fstslu.train(CORPUS, system="flat").with_threshold(0).save(path := tmp_path / "model")
    systems._registered.clear()
    assert [it.intent for it in fstslu.load(path).parse_batch(["go to Nice", ""])] == ["go", None]
    systems._registered.clear()
    (info / "entry_points.txt").unlink()
    with pytest.raises(fstslu.FstsluError, match="no system has the name 'flat'; install"):
        fstslu.load(path)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [({"name": "My System"}, "needs a `name`"), ({"name": "crf"}, "taken"), ({"state": 1}, "lacks state")],
)
def test_a_faulty_class_is_refused(fields, cause):
    exec(SOURCE, namespace := {})
    with pytest.raises(fstslu.FstsluError, match=cause):
        fstslu.train(CORPUS, system=type("Faulty", (namespace["Flat"],), fields))
