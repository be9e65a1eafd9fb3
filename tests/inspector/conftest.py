from pathlib import Path

import pytest

import fstslu

GRAMMAR = Path(__file__).parents[2] / "grammars" / "travel" / "en.gram"


@pytest.fixture(scope="session")
def voting(travel_corpus):
    corpus, dev = travel_corpus[::2], travel_corpus[1::10]
    return fstslu.train(corpus, dev=dev, grammars=[GRAMMAR], system="semicrf,crf,logpos,sfst")
