"""Parsing off the event loop, so that the server answers while the model works."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from functools import partial
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

from fstslu.batch import Answer, Request, answer_in_batches, runs
from fstslu.errors import FstsluError
from fstslu.model import Model

Result = TypeVar("Result")
Log = Callable[[list[Answer]], None]
Disconnect = Callable[[], Awaitable[None]]
"""Returns once the client has gone."""
_Waiting = tuple[Request, "asyncio.Future[Answer | None]"]

_SHORT_TEXT = 500
# Small enough that the loop has other connections to serve while a kernel runs without the GIL.
_GATHERED = 24
# The threads for work up to each size. Each further one takes a turn at the GIL before the loop does.
_THREADS = {2_000: 1, 20_000: 1, math.inf: 2}
_AN_INPUT, _AN_ARC, _SHARE = 20, 20, 10_000


def size_of(request: Request, nbest: int = 1) -> int:
    """An estimate of the work, as the characters of plain text that take as long to parse."""
    words = request.words
    length = len(words) if isinstance(words, str) else _AN_ARC * len(words.graph.costs)
    return (_AN_INPUT + length) * nbest + sum(map(len, (request.lists or {}).values()))


class Engine:
    """Short texts that arrive together share a call and a thread. Other work queues with work of its size."""

    def __init__(self, model: Model, now: datetime | None = None, log: Log | None = None) -> None:
        self.model, self.now, self._log = model, now, log
        self._pools = {size: ThreadPoolExecutor(count, "fstslu-heavy") for size, count in _THREADS.items()}
        self._waiting: SimpleQueue[_Waiting] = SimpleQueue()
        Thread(target=self._gather, name="fstslu-light", daemon=True).start()

    async def answer(self, request: Request, nbest: int = 1, disconnect: Disconnect | None = None) -> Answer:
        """One request's answer."""
        words = request.words
        if nbest == 1 and isinstance(words, str) and len(words) <= _SHORT_TEXT and not request.lists:
            future = asyncio.get_running_loop().create_future()
            self._waiting.put((request, future))
            if answer := await future:
                if self._log:
                    self._log([answer])
                return answer
        return (await self.answer_all([request], nbest, disconnect))[0]

    async def answer_all(
        self, requests: list[Request], nbest: int = 1, disconnect: Disconnect | None = None
    ) -> list[Answer]:
        """A batch's answers, in order. It queues one share at a time, so that batches take turns."""
        weight = partial(size_of, nbest=nbest)
        size, answers = sum(map(weight, requests)), []
        for share in runs(requests, _SHARE, weight=weight):
            answers += await self.run(partial(self._answers, share, nbest), size, disconnect)
        if self._log:
            self._log(answers)
        return answers

    async def run(
        self, work: Callable[[], Result], size: int, disconnect: Disconnect | None = None
    ) -> Result:
        """Do work of this `size_of`. If the client goes before it has begun, it is dropped."""
        pool = next(pool for largest, pool in self._pools.items() if size <= largest)
        done = asyncio.get_running_loop().run_in_executor(pool, work)
        if disconnect is None:
            return await done
        gone: asyncio.Future[Any] = asyncio.ensure_future(disconnect())
        try:
            await asyncio.wait([done, gone], return_when=asyncio.FIRST_COMPLETED)
            if gone.done():
                raise FstsluError("the connection closed before the answer was ready")
            return done.result()
        finally:
            done.cancel()
            gone.cancel()

    def _answers(self, requests: list[Request], nbest: int) -> list[Answer]:
        batches = answer_in_batches(self.model, requests, now=self.now, nbest=nbest)
        return [answer for batch in batches for answer in batch]

    def _gather(self) -> None:
        while True:
            taken = [self._waiting.get()]
            taken += [self._waiting.get() for _ in range(min(_GATHERED - 1, self._waiting.qsize()))]
            self._answer_together(taken)

    def _answer_together(self, waiting: list[_Waiting]) -> None:
        answers: list[Answer] | list[None]
        try:
            answers = self._answers([request for request, _ in waiting], 1)
        except Exception:
            # Each is then tried alone, so that an error reaches only the client that caused it.
            answers = [None] * len(waiting)

        def deliver() -> None:
            for (_, future), answer in zip(waiting, answers, strict=True):
                if not future.cancelled():
                    future.set_result(answer)

        with suppress(RuntimeError):  # The loop has closed.
            waiting[0][1].get_loop().call_soon_threadsafe(deliver)
