import json
import select
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import pytest


def test_a_heavy_request_blocks_neither_health_nor_a_short_text(server):
    with server.connect() as heavy:
        heavy.request("POST", "/parse?nbest=30", json.dumps([{"text": "Lyon or Oslo for two or so"}] * 150))
        for _ in range(3):
            assert server.ask("/health")[0] == server.ask("/parse", {"text": "a room"})[0] == 200
        assert not select.select([heavy.sock], [], [], 0)[0]
        assert heavy.getresponse().status == 200


def test_open_requests_are_finished_on_stopping(serving):
    body = b'{"text": "will it rain in Oslo"}'
    with serving("--log-parses", "--wyoming", "tcp://127.0.0.1:0") as server, server.connect() as client:
        address = "127.0.0.1", server.wyoming_port
        with socket.create_connection(address, 30) as voice, socket.create_connection(address, 30) as idle:
            voice.sendall(b'{"type": "transcript", "data_length": %d}\n' % len(body))
            client.request("POST", "/parse", body[:5], {"Content-Length": len(body)})
            server.ask("/health")
            server.process.terminate()
            assert idle.recv(1) == b""
            time.sleep(0.3)
            client.send(body[5:])
            assert json.load(client.getresponse())["intent"] == "get_weather"
            voice.sendall(body)
            assert b"get_weather" in voice.makefile("rb").read()
        output, messages = server.process.communicate(timeout=20)
    assert (server.process.returncode, messages) == (0, "")
    assert [json.loads(line)["text"] for line in output.splitlines()] == ["will it rain in Oslo"] * 2


# A long text is announced on standard output, and then waits for a file to exist.
HELD = """
import os, time, fstslu.model, fstslu.server
fstslu.server.STOP_SECONDS = {seconds}
def parse_batch(model, texts, parse=fstslu.model.Model.parse_batch, **settings):
    if texts == ["too much"]:
        raise MemoryError
    if len(str(texts[0])) >= 9000:
        os.write(1, b"begun\\n")
        while not os.path.exists({release!r}):
            time.sleep(0.01)
        texts = ["a room"] * len(texts)
    return parse(model, texts, **settings)
fstslu.model.Model.parse_batch = parse_batch
"""
LONG = json.dumps([{"text": "a" * 9000}] * 100)


@pytest.fixture
def held(serving, tmp_path):
    """A server whose clients have filled its threads with long texts, which wait for `release` to exist."""

    @contextmanager
    def start(seconds=30):
        release = tmp_path / "release"
        with (
            serving(patch=HELD.format(seconds=seconds, release=str(release))) as server,
            ExitStack() as stack,
        ):
            clients = [stack.enter_context(server.connect()) for _ in range(4)]
            for client in clients:
                client.request("POST", "/parse", LONG)
            assert [server.process.stdout.readline() for _ in range(2)] == ["begun\n"] * 2
            yield server, clients, release

    return start


def test_short_requests_are_answered_and_abandoned_work_stops(held):
    with held() as (server, clients, release):
        for path, body in [
            ("/model/parse", {"text": "or so"}),
            ("/parse?nbest=3", {"text": "a room"}),
            ("/parse", {"text": "weather in Zork", "lists": {"city": [f"Zork {at}" for at in range(300)]}}),
            ("/parse", {"sausage": [[["two", 0.7], ["to", 0.3]]]}),
            ("/parse", [{"text": "a room"}] * 3),
            ("/inspect", {"text": "a room"}),
        ]:
            assert server.ask(path, body)[0] == 200
        assert server.ask("/parse", {"text": "too much"}) == (503, {"error": "the server is out of memory"})
        for client in clients:
            client.close()
        server.ask("/parse?nbest=2", {"text": "a room"})
        release.touch()
        # This queues behind whatever long work is left.
        assert server.ask("/parse", [{"text": "a room " * 20}] * 200)[0] == 200
        assert server.stop() == (0, "", "")


@pytest.mark.parametrize("ending", ["clients leave", "time runs out", "second ctrl-c"])
def test_stopping_does_not_wait_for_a_parse_that_is_under_way(held, ending):
    with held(0.2 if ending == "time runs out" else 600) as (server, clients, _):
        server.process.terminate()
        if ending == "clients leave":
            for client in clients:
                client.close()
        elif ending == "second ctrl-c":
            time.sleep(0.3)
            server.process.send_signal(signal.SIGINT)
        messages = server.process.communicate(timeout=30)[1]
    assert (server.process.returncode, messages) == (0, "")


def failure(*options, hidden="nothing"):
    program = f"import sys, fstslu.cli; sys.modules[{hidden!r}] = None; fstslu.cli.main()"
    command = [sys.executable, "-c", program, "serve", "--port", "0", *options]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    return line


def test_a_missing_extra_is_named():
    assert failure(hidden="fastapi") == "error: serving needs fastapi: pip install 'fstslu[server]'"
    assert "fstslu[wyoming]" in failure("--wyoming", "tcp://127.0.0.1:0", hidden="wyoming")


def test_a_port_in_use(server):
    assert failure("--port", str(server.port)).endswith(f"port {server.port}: Address already in use")


@pytest.mark.parametrize(
    ("option", "value", "cause"), [("--token", "", "token"), ("--wyoming", "1", "tcp://")]
)
def test_bad_options(option, value, cause):
    assert cause in failure(option, value)


def test_an_empty_token_in_the_environment_does_not_open_the_server(monkeypatch):
    monkeypatch.setenv("FSTSLU_TOKEN", "")
    assert "token" in failure(hidden="fastapi")
