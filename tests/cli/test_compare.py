import json
from pathlib import Path

import pytest

from fstslu import FstsluError, read_corpus
from fstslu.cli.inputs import recognised_by_split

TRAVEL = Path(__file__).parents[2] / "data" / "travel.train.jsonl"
ROWS = [json.loads(line) for line in TRAVEL.read_text(encoding="utf-8").splitlines()]
SPLITS = {"train": ROWS[::5], "dev": ROWS[1::20], "test": ROWS[2::20]}


@pytest.fixture
def files(write):
    train, dev, test = (write(f"{name}.jsonl", *rows) for name, rows in SPLITS.items())
    return [train, "--dev", dev, "--test", test]


def heard(*identifiers):
    return [{"id": identifier, "text": f"heard {identifier}"} for identifier in identifiers]


def test_the_vote_scores_as_train_and_eval_do(run, files, write):
    clipped = ({"id": it["id"], "nbest": [{"text": it["text"][:-3], "score": 0}]} for it in SPLITS["test"])
    asr, systems = write("asr.jsonl", *clipped), ["--system", "crf,logpos"]
    (report,) = run("compare", *files, *systems, "--asr", asr, "--json", "--html", "page.html").rows
    assert [(it["split"], it["asr"]) for it in report["results"]] == [
        ("dev", None),
        ("test", None),
        ("test", asr),
    ]
    run("train", *files[:3], *systems, "-o", "model")
    (scores,) = run("eval", "-m", "model", "test.jsonl", "--asr", asr, "--json").rows
    assert report["results"][2]["combinations"]["vote"]["value_errors"] == scores["value_errors"]
    assert "Scores: test, asr.jsonl" in Path("page.html").read_text(encoding="utf-8")


def test_cross_validation_with_a_grammar_and_a_curve(run, files):
    grammar = TRAVEL.parents[1] / "grammars" / "travel" / "en.gram"
    options = ["--system", "crf", "--strategy", "one-pass-a,two-pass-a", "--folds", "2", "--curve", "10"]
    options += ["--grammar", grammar, "--sample", "40", "--json", "--html", "page.html"]
    (report,) = run("compare", files[0], *options).rows
    names = ["crf one-pass-a", "crf two-pass-a"]
    assert [(it["added"], it["name"]) for it in report["results"]] == [
        (n, it) for n in (0, 40) for it in names
    ]
    few, _, few_with_samples, _, whole, *_ = (it["word_f1"] for it in report["curve"])
    assert few < min(few_with_samples, whole)
    assert "Learning curve: Word F1" in Path("page.html").read_text(encoding="utf-8")


def test_one_massive_file_gives_all_three_splits(run, write):
    def row(partition, city):
        return {"partition": partition, "intent": "go", "annot_utt": f"to [city : {city}]"}

    rows = [row("train", "rome"), row("train", "oslo"), row("dev", "rome"), row("test", "new york")]
    lines = run("compare", write("en.jsonl", *rows), "--system", "crf").lines
    assert {"Sentences 2 1 1", "Unknown words 0 0 2", "Scores: test, transcripts"} <= set(lines)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "train.jsonl: there is no 'dev' partition; the file has no partitions; give --dev FILE"),
        (["--html", "train.jsonl"], "train.jsonl: the page would overwrite this input"),
        (["--folds", "2", "--test", "test.jsonl"], "takes no --test"),
        (["--sample", "9"], "--sample needs a grammar"),
        (["--curve", "ten"], "--curve takes numbers"),
        (["--strategy", "two-pass-a,three"], "unknown strategy 'three'"),
        (["--dev", "-", "--test", "-"], "standard input can be only one of"),
        (["--system", "crf,svm", "--tags", "crf,mt"], "two of crf, svm, not 'crf,mt'"),
    ],
)
def test_bad_arguments_fail_before_training(run, files, options, message):
    assert message in run("compare", files[0], *options).error


@pytest.mark.parametrize(
    ("dev", "test", "output", "joined"),
    [
        ("ab", "cd", "dzcba", {"dev": "ab", "test": "cd"}),
        ("ab", "cd", "dc", {"test": "cd"}),
        ("12", "123", "123", {"test": "123"}),
        ("ab", "cd", "abc", "test.jsonl:2: .* no hypothesis for id 'd'"),
        ("ab", "cd", "z", "asr.jsonl: none of its ids"),
        ("12", "12", "12", "asr.jsonl: dev and test share ids"),
        ("ab", "cd", [None], 'asr.jsonl:1: there is no "id"'),
    ],
)
def test_recogniser_output_finds_its_split(write, dev, test, output, joined):
    splits = {
        name: read_corpus(write(f"{name}.jsonl", *heard(*ids)))
        for name, ids in [("dev", dev), ("test", test)]
    }
    asr = write("asr.jsonl", *heard(*output))
    if isinstance(joined, str):
        with pytest.raises(FstsluError, match=joined):
            recognised_by_split(splits, asr)
    else:
        found = recognised_by_split(splits, asr)
        assert {name: "".join(it.id for it in requests) for name, requests in found.items()} == joined
