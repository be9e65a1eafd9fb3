"""The baseline: CRFsuite for concepts and a scikit-learn SVM for the intent.

Prints a parse for each line of TEST, for `fstslu score`. Of an n-best list it parses the first guess.
Needs the `benchmarks` extra.
"""

import argparse
import json
import re
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import pycrfsuite
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from timings import read_rows

TOKEN = re.compile(r"[\u3040-\u9fff]|[^\s\u3040-\u9fff,?!]+|[,?!]")
LBFGS = ("lbfgs", {"c1": 0.0, "c2": 0.03, "max_iterations": 100})
PERCEPTRON = ("ap", {"max_iterations": 15})


def features(words):
    padded, out = ["<s>", "<s>", *words, "</s>", "</s>"], []
    for i, word in enumerate(words):
        active = ["bias", f"left={padded[i + 1]}|{word}", f"right={word}|{padded[i + 3]}"]
        active += [f"w{k}={padded[i + 2 + k]}" for k in (-2, -1, 0, 1, 2)]
        active += [f"p{k}={word[:k]}" for k in (2, 3, 4)] + [f"s{k}={word[-k:]}" for k in (2, 3, 4)]
        if word.isdigit():
            active.append(f"digits{len(word)}")
        out.append(active)
    return out


def words_of(text):
    return TOKEN.findall(text.lower())


def tags_of(row):
    tags = []
    for token in TOKEN.finditer(row["text"]):
        inside = [c for c in row["concepts"] if c["start"] < token.end() and token.start() < c["end"]]
        if inside:
            tags.append(("B-" if token.start() <= inside[0]["start"] else "I-") + inside[0]["name"])
        else:
            tags.append("O")
    return tags


def train_tagger(rows, algorithm=LBFGS):
    trainer = pycrfsuite.Trainer(algorithm[0], algorithm[1], verbose=False)
    for row in rows:
        trainer.append(features(words_of(row["text"])), tags_of(row))
    tagger = pycrfsuite.Tagger()
    with tempfile.NamedTemporaryFile() as file:
        trainer.train(file.name)
        tagger.open(file.name)
    return tagger


class Baseline:
    def __init__(self, rows, algorithm=LBFGS):
        self.tagger, self.classifier = train_tagger(rows, algorithm), None
        if len({row.get("intent") for row in rows}) > 1:
            vectorizer = TfidfVectorizer(ngram_range=(1, 2), token_pattern=TOKEN.pattern, sublinear_tf=True)
            self.classifier = make_pipeline(vectorizer, LinearSVC()).fit(
                [r["text"] for r in rows], [r["intent"] for r in rows]
            )
        self.values = defaultdict(Counter)
        for c in (c for row in rows for c in row["concepts"] if "value" in c):
            self.values[c["name"], c["text"]][c["value"]] += 1

    def parse(self, text):
        concepts, previous = [], "O"
        for token, tag in zip(TOKEN.finditer(text), self.tagger.tag(features(words_of(text))), strict=True):
            if tag[0] == "I" and previous[2:] == tag[2:]:
                concepts[-1]["end"] = token.end()
            elif tag != "O":
                concepts.append({"name": tag[2:], "start": token.start(), "end": token.end()})
            previous = tag
        for c in concepts:
            c["text"] = text[c["start"] : c["end"]]
            seen = self.values.get((c["name"], c["text"]))
            c["value"] = seen.most_common(1)[0][0] if seen else c["text"]
        intent = str(self.classifier.predict([text])[0]) if self.classifier else None
        return {"text": text, "intent": intent, "concepts": concepts}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, metavar="TRAIN")
    parser.add_argument("test", type=Path, metavar="TEST")
    arguments = parser.parse_args()
    training, test = read_rows(arguments.train), read_rows(arguments.test)
    baseline = Baseline(training)
    for row in test:
        text = row["nbest"][0]["text"] if "nbest" in row else row["text"]
        print(json.dumps({"id": row["id"], **baseline.parse(text)}, ensure_ascii=False))


if __name__ == "__main__":
    main()
