"""The model as a Wyoming intent service, which Home Assistant uses as a conversation agent."""

import asyncio
import socket
from contextlib import suppress
from importlib.metadata import version
from typing import Any

from wyoming.asr import Transcript
from wyoming.error import Error
from wyoming.event import Event, async_write_event
from wyoming.info import Attribution, Describe, Info, IntentModel, IntentProgram
from wyoming.intent import Entity, Intent, NotRecognized, Recognize
from wyoming.ping import Ping, Pong

from fstslu.batch import read_request
from fstslu.corpus.formats.jsonl import read_string
from fstslu.errors import FstsluError
from fstslu.server.bodies import decode_body
from fstslu.server.engine import Engine


class WyomingService:
    """Answers each connection's events in turn."""

    def __init__(self, engine: Engine, listener: socket.socket, name: str, max_body: int) -> None:
        self._engine, self._listener, self._max_body = engine, listener, max_body
        self._info = _info(name, engine.model.language)
        self._connections: set[asyncio.Task[Any]] = set()
        self._idle: set[asyncio.StreamWriter] = set()
        self._is_stopping = False

    async def start(self) -> None:
        """Begin to accept connections."""
        self._server = await asyncio.start_server(self._converse, sock=self._listener, limit=self._max_body)

    async def stop(self) -> None:
        """Answer the events that have begun to arrive, and close."""
        self._is_stopping = True
        self._server.close()
        for writer in self._idle:
            writer.close()
        if self._connections:
            await asyncio.wait(self._connections)

    async def _converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.current_task()
        assert task
        self._connections.add(task)
        try:
            with suppress(OSError, asyncio.IncompleteReadError):
                await self._answer_events(reader, writer)
        finally:
            self._connections.discard(task)
            self._idle.discard(writer)
            writer.close()

    async def _answer_events(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # A client that has gone may have left many events in the buffer.
        while not (self._is_stopping or writer.is_closing()):
            self._idle.add(writer)
            first = await reader.readexactly(1)
            self._idle.discard(writer)
            try:
                event = await self._read_event(first, reader)
            except FstsluError as error:
                # Where the next event starts is now unknown.
                await _send(Error(str(error), "bad-event").event(), writer)
                return
            if reply := await self._reply(event):
                await _send(reply, writer)

    async def _read_event(self, first: bytes, reader: asyncio.StreamReader) -> Event:
        """The package's own reader trusts an event's types, and takes any length that it declares."""
        too_large = f"the event is larger than the limit of {self._max_body:,} bytes"
        try:
            line = first + await reader.readuntil(b"\n")
        except asyncio.LimitOverrunError:
            raise FstsluError(too_large) from None
        header = decode_body(line)
        kind, data = read_string(header, "type", ""), header.get("data") or {}
        lengths = [header.get(key) or 0 for key in ("data_length", "payload_length")]
        if type(data) is not dict or not all(type(it) is int and it >= 0 for it in lengths):
            raise FstsluError("an event's data must be an object, and its lengths whole numbers")
        if len(line) + sum(lengths) > self._max_body:
            raise FstsluError(too_large)
        more, _ = [await reader.readexactly(length) for length in lengths]
        return Event(kind, data | decode_body(more) if more else data)

    async def _reply(self, event: Event) -> Event | None:
        if Describe.is_type(event.type):
            return self._info
        if Ping.is_type(event.type):
            return Pong(event.data.get("text")).event()
        # The protocol describes `recognize`, and Home Assistant sends `transcript`.
        if not (Recognize.is_type(event.type) or Transcript.is_type(event.type)):
            return None
        # No reply has a `text`: Home Assistant would run it as a template.
        try:
            request = read_request({key: event.data.get(key) for key in ("text", "context")}, "")
            (parse,) = (await self._engine.answer(request)).readings
        except FstsluError:
            return NotRecognized().event()
        if parse.intent is None:
            return NotRecognized().event()
        return Intent(parse.intent, [Entity(it.name, it.value) for it in parse.concepts]).event()


async def _send(event: Event, writer: asyncio.StreamWriter) -> None:
    # uvloop raises a RuntimeError on writing to a client that has left.
    if not writer.is_closing():
        await async_write_event(event, writer)


def _info(name: str, language: str) -> Event:
    shared: dict[str, Any] = {
        "attribution": Attribution("fstslu", ""),
        "installed": True,
        "version": version("fstslu"),
    }
    model = IntentModel(name=name, description=name, languages=[language], **shared)
    return Info(intent=[IntentProgram(name="fstslu", description="fstslu", models=[model], **shared)]).event()
