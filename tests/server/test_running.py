import json
import select
import socket
import subprocess
import sys
import time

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
