"""Model files survive kills, full disks and races, and damaged ones are refused."""

import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import fstslu

FSTSLU = [sys.executable, "-m", "fstslu"]
# Trains in a fork that is killed at its first call to the file system, then at its second, and so on.
# After each, prints the intent of the model that the file holds.
KILLER = """
import itertools, os, pathlib, signal, sys
import fstslu

def train():
    fstslu.train(grammars=["new.gram"]).save("model")

def die(frame, event, function):
    is_step = event == "c_call" and getattr(function, "__module__", None) in ("posix", "io", "_io")
    is_step = is_step or (event == "c_call" and function.__name__ in ("write", "flush"))
    if is_step and next(steps) == last_step:
        os.kill(os.getpid(), signal.SIGKILL)

previous = pathlib.Path("model").read_bytes()
train()
for last_step in itertools.count():
    pathlib.Path("model").write_bytes(previous)
    if not os.fork():
        steps = itertools.count()
        sys.setprofile(die)
        train()
        os._exit(0)
    if not os.WIFSIGNALED(os.wait()[1]):
        break
    print(*fstslu.load("model").intents, flush=True)
"""


def previous_model(folder):
    for name in ("old", "new"):
        (folder / f"{name}.gram").write_text(f"public <{name}> = hello;")
    fstslu.train(grammars=[folder / "old.gram"]).save(folder / "model")
    return (folder / "model").read_bytes()


def test_training_killed_at_any_step_leaves_a_whole_model(tmp_path):
    previous_model(tmp_path)
    killed = subprocess.run([sys.executable, "-c", KILLER], cwd=tmp_path, capture_output=True, text=True)
    assert killed.returncode == 0, killed.stderr
    found = killed.stdout.split()
    assert found.count("old") > 20
    assert found == ["old"] * found.count("old") + ["new"] * found.count("new")


def test_a_full_disk_leaves_the_previous_model(tmp_path):
    previous = previous_model(tmp_path)
    result = subprocess.run(
        [*FSTSLU, "train", "--grammar", "new.gram", "-o", "model"],
        cwd=tmp_path,
        # Writes then fail part of the way through, as on a full disk.
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr) == (1, "error: model: cannot write the file: File too large\n")
    assert (tmp_path / "model").read_bytes() == previous
    assert sorted(os.listdir(tmp_path)) == ["model", "new.gram", "old.gram"]


def test_two_first_users_of_the_built_in_model_both_succeed(tmp_path, monkeypatch):
    monkeypatch.setenv("FSTSLU_CACHE", str(tmp_path / "cache"))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    both = [subprocess.Popen([*FSTSLU, "parse", "a room for two"], **pipes) for _ in range(2)]
    for process in both:
        output, messages = process.communicate()
        assert process.returncode == 0, messages
        assert "cannot cache" not in messages
        assert json.loads(output)["intent"] == "book_hotel"
    (cached,) = (tmp_path / "cache").glob("*travel*")
    assert "book_hotel" in fstslu.load(cached).intents


def test_damaged_models_give_only_our_error():
    fuzz = [sys.executable, Path(__file__).with_name("model_fuzz.py"), "330"]
    result = subprocess.run(fuzz, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, ""), result.stderr[-3000:]
