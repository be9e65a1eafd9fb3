"""Rewrite a public corpus, as its publisher ships it, in fstslu's JSON Lines format.

OUT_DIR gets a file for each split, and train.303.jsonl, a fixed random sample of the training lines.
"""

import argparse
import json
import math
import random
import re
import zlib
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

SAMPLE_SIZE = 303


def concept(name, text, start, end, **extra):
    return {"name": name, "text": text[start:end], "start": start, "end": end, **extra}


def from_tags(words, tags):
    """One utterance from BIO tags. An I tag that continues nothing opens a concept."""
    text, spans, at, previous = " ".join(words), [], 0, "O"
    for word, tag in zip(words, tags, strict=True):
        if tag[0] == "I" and previous[2:] == tag[2:]:
            spans[-1][2] = at + len(word)
        elif tag != "O":
            spans.append([tag[2:], at, at + len(word)])
        at, previous = at + len(word) + 1, tag
    return {"text": text, "concepts": [concept(n, text, a, b) for n, a, b in spans]}


def bio(source):
    """Folders train, dev and test, each with seq.in, seq.out and label."""
    for split in ("train", "dev", "test"):
        files = [(source / split / f).read_text("utf-8").splitlines() for f in ("seq.in", "seq.out", "label")]
        for i, (words, tags, intent) in enumerate(zip(*files, strict=True)):
            yield split, {"id": f"{split}-{i}", "intent": intent, **from_tags(words.split(), tags.split())}


def massive(source):
    """One locale's file, such as en-US.jsonl. Spans are found in `utt`, whatever the annotation's spaces."""
    for line in source.read_text("utf-8").splitlines():
        row = json.loads(line)
        text, concepts, seen = row["utt"], [], ""
        solid = [i for i, c in enumerate(text) if not c.isspace()]
        for name, value, plain in re.findall(r"\[(\w+) : ([^\]]+)\]|(.)", row["annot_utt"]):
            piece = "".join((value or plain).split())
            if name and piece and len(seen + piece) <= len(solid):
                concepts.append(concept(name, text, solid[len(seen)], solid[len(seen + piece) - 1] + 1))
            seen += piece
        if seen.lower() == "".join(text.split()).lower():
            yield (
                row["partition"],
                {"id": row["id"], "intent": row["intent"], "text": text, "concepts": concepts},
            )


DSTC2_SPELLINGS = {
    "addr": "address|addre?s?",
    "phone": "(?:tele)?phone(?: number)?|number",
    "postcode": "post(?:al)? ?code|zip code",
    "pricerange": "price(?: range)?",
    "food": "(?:type|kind) of food|food type|food|cuisine",
    "area": "area|part of town",
    "centre": "centre|center",
    "moderate": "moderate(?:ly)?",
    "seafood": "sea ?food",
    "asian oriental": "asian oriental|pan asian|asian|oriental",
    "barbeque": "barbe[qc]ue",
    "north american": "(?:north )?american",
    "steakhouse": "steak ?house",
    "belgian": "belgi(?:an|um)",
}


def dstc2_concepts(text, acts):
    """Spans for DSTC2's unaligned labels, or None where a value is not in the transcript."""
    found = {}
    for act in acts:
        for slot, value in act["slots"]:
            if value == "dontcare":
                continue
            match = re.search(rf"\b(?:{DSTC2_SPELLINGS.get(value, re.escape(value))})\b", text)
            if not match:
                return None
            found[match.span()] = concept(
                "request" if slot == "slot" else slot, text, *match.span(), value=value
            )
    spans = sorted(found)
    return None if any(a[1] > b[0] for a, b in pairwise(spans)) else [found[s] for s in spans]


def dstc2_sausage(network):
    for slot in network:
        mass = defaultdict(float)
        for arc in slot["arcs"]:
            mass["" if arc["word"] in ("!null", "<s>", "</s>") else arc["word"]] += math.exp(arc["score"])
        kept = [
            [w, round(min(p, 1.0), 4)] for w, p in sorted(mass.items(), key=lambda x: -x[1]) if p >= 0.001
        ]
        if any(word for word, _ in kept):
            yield kept


def dstc2(source):
    """The folder with data/ and scripts/. Its dev set becomes test, and one in seven callers dev."""
    for part in ("train", "dev"):
        for call in (source / f"scripts/config/dstc2_{part}.flist").read_text("utf-8").split():
            log, label = (
                json.loads((source / "data" / call / f"{f}.json").read_text("utf-8"))
                for f in ("log", "label")
            )
            split = (
                "test" if part == "dev" else "train" if zlib.crc32(log["caller-id"].encode()) % 7 else "dev"
            )
            for i, (turn, truth) in enumerate(zip(log["turns"], label["turns"], strict=True)):
                text, acts, heard = truth["transcription"], truth["semantics"]["json"], turn["input"]
                if (concepts := dstc2_concepts(text, acts)) is None:
                    continue
                key = {"id": f"{log['session-id'][5:]}-{i}"}
                intent = "+".join(sorted({a["act"] for a in acts})) or "null"
                yield split, {**key, "intent": intent, "text": text, "concepts": concepts}
                for system in ("live", "batch"):
                    nbest = [
                        {"text": h["asr-hyp"], "score": round(h["score"], 3)}
                        for h in heard[system]["asr-hyps"]
                    ]
                    yield f"{split}.{system}-nbest", {**key, "nbest": nbest}
                yield (
                    f"{split}.batch-sausage",
                    {**key, "sausage": list(dstc2_sausage(heard["batch"]["cnet"]))},
                )


def nlupp_value(value):
    if isinstance(value, dict) and "hour" in value:
        return "{hour:02}:{minute:02}".format(**value)
    if isinstance(value, dict) and {"year", "month", "day"} <= value.keys():
        return "{year:04}-{month:02}-{day:02}".format(**value)
    return None if isinstance(value, (dict, list)) else value


def nlupp(source):
    """One domain's 20 folds: 0-11 train, 12-14 dev, 15-19 test. Intents and periods' values are left out."""
    for fold in range(20):
        for i, row in enumerate(json.loads((source / f"fold{fold}.json").read_text("utf-8"))):
            concepts = []
            for name, slot in sorted(
                row.get("slots", {}).items(),
                key=lambda s: (s[1]["span"][0], -s[1]["span"][1], s[0] == "number"),
            ):
                if not concepts or concepts[-1]["end"] <= slot["span"][0]:
                    value = nlupp_value(slot.get("value"))
                    concepts.append(
                        concept(
                            name, row["text"], *slot["span"], **({} if value is None else {"value": value})
                        )
                    )
            split = "train" if fold < 12 else "dev" if fold < 15 else "test"
            yield split, {"id": f"{fold}-{i}", "text": row["text"], "concepts": concepts}


def clinc(source):
    """data_full.json. Out-of-scope sentences go to files of their own, with a null intent."""
    for part, rows in json.loads(source.read_text("utf-8")).items():
        split = part.removeprefix("oos_").replace("val", "dev") + (
            ".out-of-scope" if part.startswith("oos") else ""
        )
        for i, (text, intent) in enumerate(rows):
            yield (
                split,
                {
                    "id": f"{part}-{i}",
                    "intent": None if intent == "oos" else intent,
                    "text": text,
                    "concepts": [],
                },
            )


def intents(source):
    """A folder of jianguoz/Few-Shot-Intent-Detection. Its `id-oos` lines are near the domain."""
    names = {
        "train": "train",
        "train_5": "train.5-shot",
        "train_10": "train.10-shot",
        "valid": "dev",
        "test": "test",
    }
    for prefix, suffix in (("", ""), ("id-oos/", ".near-scope"), ("ood-oos/", ".out-of-scope")):
        for folder, split in names.items():
            if (files := source / f"{prefix}{folder}").exists() and not (prefix and split == "train"):
                lines = zip(
                    *((files / f).read_text("utf-8").splitlines() for f in ("seq.in", "label")), strict=True
                )
                for i, (text, intent) in enumerate(lines):
                    yield (
                        split + suffix,
                        {
                            "id": f"{split}{suffix}-{i}",
                            "intent": None if prefix else intent,
                            "text": text,
                            "concepts": [],
                        },
                    )


def write(rows, out):
    files = defaultdict(list)
    for name, row in rows:
        files[name].append(json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n")
    if len(files.get("train", ())) > SAMPLE_SIZE:
        files[f"train.{SAMPLE_SIZE}"] = random.Random(0).sample(files["train"], SAMPLE_SIZE)
    out.mkdir(parents=True, exist_ok=True)
    for name, lines in files.items():
        (out / f"{name}.jsonl").write_text("".join(lines), "utf-8")


def main():
    readers = {reader.__name__: reader for reader in (bio, massive, dstc2, nlupp, clinc, intents)}
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="SOURCE for each kind:\n"
        + "\n".join(f"  {name}: {it.__doc__}" for name, it in readers.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("kind", choices=readers)
    parser.add_argument("source", type=Path, metavar="SOURCE")
    parser.add_argument("out", type=Path, metavar="OUT_DIR")
    arguments = parser.parse_args()
    write(readers[arguments.kind](arguments.source), arguments.out)


if __name__ == "__main__":
    main()
