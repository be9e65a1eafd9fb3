"""The timed steps of speed.py, in seconds. Each is meant to run in a new process, so no cache is warm."""

import importlib.util
import json
import time
from collections.abc import Callable
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

# Enough to run every code path once, with none of the words that are timed.
WARM_UP = "zzwarm zzup"
BASELINE = Path(__file__).with_name("crfsuite_baseline.py")


def train_fstslu(corpus_path: Path, system: str, language: str, model_path: Path) -> float:
    import fstslu

    corpus = fstslu.read_corpus(corpus_path)
    fstslu.train(
        corpus[:: max(len(corpus) // 50, 1)], system=system, language=language
    )  # Imports, and loads the kernels.
    started = time.perf_counter()
    model = fstslu.train(corpus, system=system, language=language)
    seconds = time.perf_counter() - started
    model.save(model_path)
    return seconds


def train_baseline(corpus_path: Path, baseline_path: Path, algorithm: str, model_path: Path) -> float:
    baseline = import_file(baseline_path)
    # The baseline writes its tagger to a temporary file; keep it, to weigh it and to load it again.
    baseline.tempfile = SimpleNamespace(NamedTemporaryFile=lambda: model_path.open("wb"))
    rows = read_rows(corpus_path)
    return _seconds(lambda: baseline.Baseline(rows, getattr(baseline, algorithm)))


def parse_singly(model_path: Path, texts: list[str]) -> float:
    model = _fresh_model(model_path)
    return _seconds(lambda: [model.parse(text) for text in texts]) / len(texts)


def parse_as_batch(model_path: Path, texts: list[str]) -> float:
    model = _fresh_model(model_path)
    return _seconds(lambda: model.parse_batch(texts)) / len(texts)


def tag_with_baseline(baseline_path: Path, model_path: Path, texts: list[str]) -> float:
    """Features and `tag()` alone: no tokenising, intent, offsets or confidences."""
    baseline = import_file(baseline_path)
    tagger = baseline.pycrfsuite.Tagger()
    tagger.open(str(model_path))
    tagger.tag(baseline.features(WARM_UP.split()))
    sentences = [baseline.words_of(text) for text in texts]
    return _seconds(lambda: [tagger.tag(baseline.features(words)) for words in sentences]) / len(texts)


def read_rows(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def _fresh_model(path: Path) -> Any:
    import fstslu

    model = fstslu.load(path)
    model.parse(WARM_UP)
    model.parse_batch([WARM_UP, WARM_UP])
    return model


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def import_file(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(path.stem, path)
    if spec is None or spec.loader is None:
        raise SystemExit(f"{path} is not a Python file")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
