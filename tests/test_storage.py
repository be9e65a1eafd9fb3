import io
import json
import zipfile
from random import Random

import numpy as np
import pytest

import fstslu
from fstslu import FstsluError


@pytest.fixture
def path(travel_crf, tmp_path):
    travel_crf.save(tmp_path / "model.fstslu")
    return tmp_path / "model.fstslu"


def rewrite(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    members[name] = change(members[name])
    with zipfile.ZipFile(path, "w") as archive:
        for member, data in members.items():
            archive.writestr(member, data)


def npy(values):
    np.save(buffer := io.BytesIO(), values)
    return buffer.getvalue()


def test_a_loaded_model_parses_as_the_saved_one(travel_crf, travel_test, path):
    texts = [line.text for line in travel_test]
    assert fstslu.load(path).parse_batch(texts) == travel_crf.parse_batch(texts)


def test_a_newer_file_asks_for_an_upgrade(path):
    rewrite(path, "fstslu.json", lambda data: json.dumps({**json.loads(data), "format": 99}))
    with pytest.raises(FstsluError, match=r"format 99.*upgrade"):
        fstslu.load(path)


def test_a_cut_file_is_called_damaged(path):
    whole = path.read_bytes()
    for size in [0, *Random(0).sample(range(len(whole)), 10)]:
        path.write_bytes(whole[:size])
        with pytest.raises(FstsluError, match=r"model\.fstslu: .*damaged"):
            fstslu.load(path)


@pytest.mark.parametrize("values", [np.array([print], object), np.full(3, 1 << 30, np.int32)])
def test_pickles_and_wrong_arrays_are_refused(path, values):
    rewrite(path, "0.npy", lambda _: npy(values))
    with pytest.raises(FstsluError, match="damaged"):
        fstslu.load(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FstsluError, match=r"absent: cannot read"):
        fstslu.load(tmp_path / "absent")
