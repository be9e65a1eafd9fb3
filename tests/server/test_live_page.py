"""The live page in headless Chromium, typed into through its debugging protocol."""

import json
import subprocess
import time
from itertools import count

import pytest
from support import chromium_command


class Browser:
    def __init__(self, process):
        self.process, self.numbers, self.session = process, count(1), {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)

    def call(self, method, **params):
        message = {"id": next(self.numbers), "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        while True:
            reply = json.loads(b"".join(iter(self.read_byte, b"\0")))
            if reply.get("id") == message["id"]:
                return reply.get("result", {})

    def read_byte(self):
        byte = self.process.stdout.read(1)
        assert byte, "Chromium has gone"
        return byte

    def wait_for(self, expression):
        for _ in range(600):
            if self.call("Runtime.evaluate", expression=expression).get("result", {}).get("value") is True:
                return
            time.sleep(0.05)
        pytest.fail(f"never true: {expression}")

    def wait_for_text(self, selector, text):
        self.wait_for(f"document.querySelector({selector!r}).textContent.includes({text!r})")

    def type(self, field, text):
        self.wait_for(
            f"(it => (it.focus(), it.select(), it.checkVisibility()))(document.getElementById({field!r}))"
        )
        self.call("Input.insertText", text=text)


@pytest.fixture
def browser(tmp_path):
    # Chromium speaks the protocol on descriptors 3 and 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null', "sh", *chromium_command(tmp_path)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, "--remote-debugging-pipe"], bufsize=0, **pipes) as process:
        try:
            yield Browser(process)
        finally:
            process.terminate()


def test_typing_shows_the_parse(guarded, browser):
    browser.call("Page.navigate", url=f"http://127.0.0.1:{guarded.port}/")
    browser.type("sentence", "will it rain in Oslo")
    browser.wait_for_text("#problem", "token")
    browser.type("token", "s3+cret")
    browser.wait_for_text("header .intent", "get_weather")
    browser.type("sentence", "a room in Lyon for two nights")
    browser.wait_for_text("header .intent", "book_hotel")
    browser.wait_for("document.querySelectorAll('.arc').length > 0")
    browser.type("sentence", '{"sausage": 3}')
    browser.wait_for_text("#problem", "must be a list")
    browser.wait_for("performance.getEntriesByType('resource').every((it) => it.name.startsWith(origin))")


def test_without_a_token_its_own_page_is_let_in(server, browser):
    browser.call("Page.navigate", url=f"http://127.0.0.1:{server.port}/")
    browser.type("sentence", '{"nbest": [{"text": "will it rain in Oslo"}, {"text": "will it train"}]}')
    browser.wait_for_text("header .intent", "get_weather")
