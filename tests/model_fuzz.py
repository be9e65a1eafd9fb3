"""Damage model files at random, then load and use them. Prints each failure but an `FstsluError`.

    python tests/model_fuzz.py CASES [FIRST_SEED]

It is a program of its own because a crash or a hang ends the process. Its last line names the case.
"""

import faulthandler
import json
import sys
import tempfile
import traceback
import warnings
import zipfile
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from random import Random

import numpy as np
import pynini
from support import line

import fstslu
from fstslu._io.storage import load_state, save_state

SECONDS_A_CASE = 30
GRAMMAR = """list <city> = Lyon{=LYS} | "New York";
public <go> = go to <city> {city} [for 1..9 {nights} nights] [<date> {day}] [code <code> {code}];
public <play> = play <ANY> {title} (loudly {volume=9} | softly);"""
TEXTS = ["go to new york for two nights tomorrow code ab", "fly to lion for 3 nights", "play it loudly"]
HEARD = fstslu.from_nbest([{"text": text} for text in ("go two lion", "go to lyon for two nights", "bye")])
ODD_VALUES = [None, True, -1, 0, 1, 7, 40, 2**31, 10**30, 0.5, -1e300, 1e300, float("nan")]
ODD_VALUES += ["", "x", "\ud800", [], [[]], [None], [0, 1], ["x"], {}, {"x": 1}]


def sound_models(folder):
    """Each system, the combinations, a grammar, and a model that learned from a recogniser."""
    lines = [
        line(f"{verb} to [{city}](city) for [{count}](nights) nights", verb, nights=value, city=city.upper())
        for verb in ("go", "fly")
        for city in ("lyon", "new york", "oslo")
        for count, value in (("two", 2), ("five", 5))
    ] + [line("good bye", "leave")] * 3
    corpus = [fstslu.Utterance(it.text, it.intent, it.concepts, id=n) for n, it in enumerate(lines * 3)]
    heard = [{"id": it.id, "nbest": [{"text": it.text.replace("lyon", "lion")}]} for it in corpus]
    (folder / "heard.jsonl").write_text("\n".join(map(json.dumps, heard)))
    (folder / "go.gram").write_text(GRAMMAR)
    rules = {"grammars": [folder / "go.gram"], "classes": {"code": pynini.cross("ab", "AB")}}
    options = {name: {"system": name} for name in ("crf", "semicrf", "logpos", "svm", "sfst", "mt")}
    options |= {
        "grammar": {"system": "grammar", **rules},
        "both": rules,
        "vote": {"system": "crf,sfst"},
        "rover": {"system": "crf,svm", "combine": "rover", "strategy": "one-pass-b"},
        "asr": {"asr": [folder / "heard.jsonl"]},
    }
    for name, given in options.items():
        use(model := fstslu.train(corpus, **given))
        model.save(folder / name)
        yield folder / name


def use(model):
    for words in (*TEXTS, HEARD):
        json.dumps(model.parse(words).to_dict(), allow_nan=False)
    model.nbest(TEXTS[0], 2)
    repr(model)


def fields(node, keys=()):
    """Every (name, container, key). A list's items share a name, so that long lists get no more turns."""
    for key in node if isinstance(node, dict) else range(len(node)):
        name = (*keys, key if isinstance(node, dict) or len(node) < 8 else "*")
        yield name, node, key
        if isinstance(node[key], dict | list):
            yield from fields(node[key], name)


def changed_array(values, random):
    values, kind = values.copy(), random.randrange(10)
    if kind == 0 or not values.size:
        shapes = [values[:-1], values[:0], values[..., :-1], values.T, values[None], values.astype(float)]
        return random.choice([*shapes, np.concatenate([values, values])])
    if kind == 1:
        return random.choice([values[::-1], np.roll(values, 1), np.sort(values, axis=0)])
    if values.dtype.kind == "f":
        most = np.finfo(values.dtype).max
        odd = [0, -1, 1e-38, 100, -100, 1e4, -1e4, most, -most, np.inf, np.nan]
    else:
        limits = np.iinfo(np.uint8 if values.dtype == bool else values.dtype)
        odd = [
            0,
            1,
            -1,
            limits.min,
            limits.max,
            values.max(),
            int(values.max()) + 1,
            random.choice(values.flat),
        ]
    count = random.choice([1, 1, 5, values.size])
    places = np.random.default_rng(random.getrandbits(32)).permutation(values.size)[:count]
    values.flat[places] = np.array(random.choice(odd)).astype(values.dtype)
    return values


def change_a_field(data, random):
    by_name = defaultdict(list)
    for name, node, key in fields(data):
        by_name[name].append((node, key))
    # Arrays are few beside the JSON's fields, and they are what the kernels trust.
    arrays = [name for name, ((node, key), *_) in by_name.items() if isinstance(node[key], np.ndarray)]
    name = random.choice(arrays if arrays and random.random() < 0.4 else list(by_name))
    node, key = random.choice(by_name[name])
    old = node[key]
    if random.random() < 0.1:
        del node[key]
    elif isinstance(old, np.ndarray) and random.random() < 0.95:
        node[key] = changed_array(old, random)
    elif isinstance(old, list) and random.random() < 0.5:
        node[key] = random.choice([old[1:], old[:-1], old[::-1], old * 2])
    elif type(old) is int and random.random() < 0.5:
        node[key] = old + random.choice([-1, 1])
    else:
        node[key] = random.choice(ODD_VALUES)
    return ".".join(map(str, name))


def changed_bytes(data, random):
    at = random.randrange(len(data))
    return data[:at] + random.randbytes(random.randint(0, 3)) + data[at + random.randint(1, 3) :]


def damage(source, target, random):
    """Write a damaged copy, and say what was changed."""
    kind = random.randrange(20)
    if kind > 2:
        state = load_state(source, lambda state, _: state)
        name = change_a_field(state, random)
        # The writer passes over a list that starts with plain data, and then cannot write its arrays.
        with suppress(TypeError):
            save_state(state, target)
        return name
    if kind == 0:
        target.write_bytes(changed_bytes(source.read_bytes(), random))
        return "bytes"
    with zipfile.ZipFile(source) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    if kind == 1:
        name = random.choice(list(members))
        members[name] = changed_bytes(members[name][:128], random) + members[name][128:]
    else:
        manifest = json.loads(members["fstslu.json"])
        model = manifest.pop("model")
        name = change_a_field(manifest, random)
        members["fstslu.json"] = json.dumps({**manifest, "model": model})
    with zipfile.ZipFile(target, "w") as archive:
        for member, data in members.items():
            archive.writestr(member, data)
    return name


def main(cases, first=0):
    faulthandler.enable()
    warnings.simplefilter("ignore")
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        sources, target = list(sound_models(Path(folder))), Path(folder, "damaged")
        for seed in range(first, first + cases):
            source = sources[seed % len(sources)]
            case = f"seed {seed}, {source.name}, {damage(source, target, Random(seed))}"
            print(case, file=sys.stderr, flush=True)
            faulthandler.dump_traceback_later(SECONDS_A_CASE, exit=True)
            try:
                use(fstslu.load(target))
            except fstslu.FstsluError:
                pass
            except Exception as error:
                failures += 1
                where = traceback.extract_tb(error.__traceback__)[-1]
                print(f"{case}: {Path(where.filename).name}:{where.lineno} {error!r:.80}", flush=True)
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
