"""Bulk runs: bad lines, several jobs, and a Dask cluster."""

import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from fstslu._io.files import MAX_LINE_CHARACTERS

DATA = Path(__file__).parents[2] / "data"
NOW = ["--now", "2027-01-02T09:00"]


@pytest.fixture(scope="module")
def cluster():
    from distributed import LocalCluster

    loopback = {"dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with LocalCluster(
        n_workers=2, threads_per_worker=1, processes=True, host="127.0.0.1", scheduler_port=0, **loopback
    ) as cluster:
        yield cluster


@pytest.fixture(params=["jobs", "dask"])
def elsewhere(request):
    if request.param == "jobs":
        return ["--jobs", "2"]
    return ["--dask", request.getfixturevalue("cluster").scheduler_address]


def test_each_bad_line_gets_an_error_line_and_the_rest_are_parsed(run, model):
    bad = {
        b'{"text": ': "broken JSON",
        b'{"text": "caf\xe9"}': "not UTF-8",
        b'{"text": 7}': 'needs a "text"',
        b'{"id": "late", "text": "a", "now": "soon"}': '"now" must be',
        b'{"id": 9, "text": "a", "lists": {"city": [{"text": "a", "valeu": 1}]}}': "may have only",
        b'{"text": "%s"}' % (b"room " * 3000): "limit is 10,000",
        b"x" * (MAX_LINE_CHARACTERS + 5): "longer than",
    }
    Path("in.jsonl").write_bytes(b"".join(line + b'\n{"text": "a room"}\n' for line in bad))
    result = run("parse", "-m", model, "-i", "in.jsonl")
    errors = result.rows[::2]
    assert result.status == 3
    assert [row["text"] for row in result.rows[1::2]] == ["a room"] * len(bad)
    assert [row.get("id") for row in errors] == [None, None, None, "late", 9, None, None]
    for number, row, cause in zip(range(1, 99, 2), errors, bad.values(), strict=False):
        assert row["line"] == number
        assert row["error"].startswith(f"in.jsonl:{number}: ") and cause in row["error"]
    assert result.messages.splitlines() == [f"error: {row['error']}" for row in errors]


def test_a_terminal_also_goes_on_after_a_bad_text(run_in_terminal, model, write):
    result = run_in_terminal("parse", "-m", model, "-i", write("in.txt", "room " * 3000, "a room"))
    assert result.status == 3
    assert result.lines[0].startswith("error: in.txt:1: ") and result.lines[1] == "a room"


def test_workers_give_the_same_lines_in_the_same_order(run, model, write, travel_test, elsewhere):
    rows = [{"id": number, "text": line.text} for number, line in enumerate(travel_test * 20)]
    rows[700], rows[1900] = "{broken", {"nbest": [{"text": "a room"}, {"text": "a broom"}]}
    command = ["parse", "-m", model, "-i", write("in.jsonl", *rows), *NOW]
    alone = run(*command)
    assert (alone.status, len(alone.rows)) == (3, len(rows))
    assert run(*command, *elsewhere) == alone


def test_workers_give_the_same_scores(run, model, write, travel_test, elsewhere):
    heard = write("asr.jsonl", *({"id": it.id, "nbest": [{"text": it.text}]} for it in travel_test))
    command = ["eval", "-m", model, DATA / "travel.test.jsonl", "--asr", heard, "--json", *NOW]
    alone = run(*command)
    assert alone.status == 0
    assert run(*command, *elsewhere) == alone


@pytest.mark.parametrize("how", [["--folds", "2"], ["--dev", "few.jsonl", "--test", "few.jsonl"]])
def test_a_cluster_gives_the_same_comparison(run, write, travel_corpus, cluster, how):
    few = write("few.jsonl", *(line.to_dict() for line in travel_corpus[::10]))
    command = ["compare", few, "--system", "crf", "--json", *how, *NOW]
    before = cluster.scheduler.n_tasks
    found = run(*command, "--dask", cluster.scheduler_address)
    assert found.status == 0 and cluster.scheduler.n_tasks > before
    assert found.rows == run(*command).rows


def test_a_cluster_that_does_not_answer_is_named(run, model, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "0.2s")
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        assert run("parse", "-m", model, "hi", "--dask", address).error.startswith(f"{address}: cannot use")


@pytest.mark.parametrize("ending", ["ctrl-c", "closed pipe"])
def test_jobs_stop_quietly(model, write, ending):
    command = ["parse", "-m", model, "-i", write("in.txt", *["a room"] * 50_000), "--jobs", "2"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-m", "fstslu", *command], **pipes, process_group=0) as process:
        assert json.loads(process.stdout.readline())["text"] == "a room"
        if ending == "ctrl-c":
            os.killpg(process.pid, signal.SIGINT)
        else:
            process.stdout.close()
        messages = process.communicate()[1]
    assert (process.returncode, messages) == (130 if ending == "ctrl-c" else 1, "")


def test_sigterm_stops_the_jobs_and_removes_their_folder(model, write, start, tmp_path, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    with start("parse", "-m", model, "-i", write("in.txt", *["a room"] * 50_000), "--jobs", "2") as process:
        process.stdout.readline()
        assert any(temporary.iterdir())
        process.terminate()
        # The pipes close only once the workers have gone too.
        messages = process.communicate(timeout=60)[1]
    assert (process.returncode, messages, list(temporary.iterdir())) == (143, "", [])
