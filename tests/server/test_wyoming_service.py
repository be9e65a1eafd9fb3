import asyncio
import json
import socket

import pytest
from wyoming.asr import Transcript
from wyoming.client import AsyncTcpClient
from wyoming.event import Event
from wyoming.info import Describe, Info
from wyoming.intent import Entity, Intent, Recognize
from wyoming.ping import Ping


def reply(server, *events):
    async def converse():
        async with AsyncTcpClient("127.0.0.1", server.wyoming_port) as client:
            for event in events:
                await client.write_event(event)
            return await asyncio.wait_for(client.read_event(), 30)

    return asyncio.run(converse())


def test_it_lists_an_installed_intent_program(server):
    (program,) = Info.from_event(reply(server, Describe().event())).intent
    assert program.installed and program.models[0].installed and program.models[0].languages == ["en"]


@pytest.mark.parametrize("kind", [Transcript, Recognize])
def test_an_intent(server, kind):
    event = kind("a room in Lyon for two nights", context={"conversation_id": None}).event()
    intent = Intent.from_event(reply(server, event))
    assert intent == Intent("book_hotel", [Entity("city", "Lyon"), Entity("nights", 2)])


@pytest.mark.parametrize("text", ["{{ 1 + 1 }} uh never mind", None, "a" * 10_001], ids=range(3))
def test_not_recognized_repeats_no_words(server, text):
    assert reply(server, Transcript(text).event()) == Event("not-recognized")


def test_other_events_are_skipped(server):
    assert reply(server, Event("audio-chunk", {"rate": 1}, b"\n\0"), Ping("a").event()).data == {"text": "a"}


@pytest.mark.parametrize(
    "sent",
    [
        b"POST / HTTP/1.1\r\n",
        b"{}\n",
        b'{"type": "transcript", "data": [1]}\n',
        b'{"type": "transcript", "data_length": "3"}\n',
        b'{"type": "transcript", "data_length": 2}\n[]',
        b'{"type": "transcript", "payload_length": 2000000}\n',
    ],
)
def test_a_broken_event_ends_the_connection(server, sent):
    with socket.create_connection(("127.0.0.1", server.wyoming_port), 30) as client:
        client.sendall(sent)
        assert json.loads(client.makefile("rb").readlines()[0])["type"] == "error"
