import os
from pathlib import Path

import pytest
from hypothesis import settings

import fstslu

DATA = Path(__file__).parents[1] / "data"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _cache_of_our_own(tmp_path_factory):
    os.environ["FSTSLU_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def travel_corpus():
    return fstslu.read_corpus(DATA / "travel.train.jsonl")


@pytest.fixture(scope="session")
def travel_test():
    return fstslu.read_corpus(DATA / "travel.test.jsonl")


@pytest.fixture(scope="session")
def travel_crf(travel_corpus):
    return fstslu.train(travel_corpus, system="crf")


@pytest.fixture(scope="session")
def cafe_model():
    samples = Path(__file__).with_name("samples")
    return fstslu.train(fstslu.read_corpus(samples / "cafe.train.jsonl"), grammars=[samples / "cafe.gram"])
