"""The real command in a new process, on a free port of loopback."""

import http.client
import json
import re
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

import fstslu

GRAMMAR = Path(__file__).parents[2] / "grammars" / "travel" / "en.gram"


class Server:
    def __init__(self, process):
        self.process = process
        ready = next((line for line in process.stderr if line.startswith("Serving")), None)
        assert ready, "the server did not start"
        self.port, *others = map(int, re.findall(r"://127\.0\.0\.1:(\d+)", ready))
        self.wyoming_port = others[0] if others else None

    def connect(self):
        return closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60))

    def ask(self, path, body=None, **headers):
        """The status, and the answer's JSON or else its text."""
        sent = json.dumps(body).encode() if isinstance(body, dict | list) else body
        with self.connect() as connection:
            connection.request("GET" if body is None else "POST", path, sent, headers)
            response = connection.getresponse()
            text = response.read().decode()
        return response.status, json.loads(text) if "json" in response.getheader("Content-Type") else text

    def stop(self):
        """The exit status, the output, and the messages since it was ready."""
        self.process.terminate()
        output, messages = self.process.communicate(timeout=60)
        return self.process.returncode, output, messages


@pytest.fixture(scope="session")
def served(travel_corpus):
    return fstslu.train(travel_corpus, grammars=[GRAMMAR])


@pytest.fixture(scope="session")
def serving(served, tmp_path_factory):
    path = tmp_path_factory.mktemp("served") / "travel.fstslu"
    served.save(path)

    @contextmanager
    def start(*options, patch=None):
        """`patch` is Python that runs before the command."""
        program = ["-c", f"{patch}\nimport fstslu.cli\nfstslu.cli.main()"] if patch else ["-m", "fstslu"]
        command = [sys.executable, *program, "serve", "-m", path, "--port", "0", *options]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, text=True, **pipes) as process:
            try:
                yield Server(process)
            finally:
                process.kill()

    return start


@pytest.fixture(scope="session")
def server(serving):
    with serving("--wyoming", "tcp://127.0.0.1:0") as started:
        yield started
        status, output, messages = started.stop()
    # Whatever the tests sent, none of it was logged and nothing crashed.
    assert (status, output) == (0, "")
    assert [line for line in messages.splitlines() if "compiling kernels" not in line] == []


@pytest.fixture(scope="session")
def guarded(serving):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FSTSLU_TOKEN", "s3+cret")
        with serving("--max-body", "2000") as started:
            patch.undo()
            yield started
