"""Parsing off the event loop, so that the server answers while the model works."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

from fstslu.answering.batches import Answer, answer_in_batches
from fstslu.answering.requests import Request
from fstslu.model import Model

Result = TypeVar("Result")
Log = Callable[[list[Answer]], None]
_Waiting = tuple[Request, "asyncio.Future[Answer | None]"]

_SHORT_TEXT = 500
# Small enough that the loop has other connections to serve while a kernel runs without the GIL.
_GATHERED = 24
# Each further thread takes a turn at the GIL before the loop gets it back.
_HEAVY_THREADS = 2


class Engine:
    """Short texts that arrive together share a call on a thread of their own. All else waits for others."""

    def __init__(self, model: Model, now: datetime | None = None, log: Log | None = None) -> None:
        self.model, self.now, self._log = model, now, log
        self._heavy = ThreadPoolExecutor(_HEAVY_THREADS, "fstslu-heavy")
        self._waiting: SimpleQueue[_Waiting | None] = SimpleQueue()
        Thread(target=self._gather, name="fstslu-light", daemon=True).start()

    async def answer(self, request: Request, nbest: int = 1) -> Answer:
        """One request's answer."""
        words, answer = request.words, None
        if nbest == 1 and isinstance(words, str) and len(words) <= _SHORT_TEXT and not request.lists:
            future = asyncio.get_running_loop().create_future()
            self._waiting.put((request, future))
            answer = await future
        answer = answer or (await self.run(self._answers, [request], nbest))[0]
        if self._log:
            self._log([answer])
        return answer

    async def answer_all(self, requests: list[Request], nbest: int = 1) -> list[Answer]:
        """A batch's answers, in order."""
        answers = await self.run(self._answers, requests, nbest)
        if self._log:
            self._log(answers)
        return answers

    async def run(self, work: Callable[..., Result], *arguments: Any) -> Result:
        """Do something that may take long."""
        return await asyncio.get_running_loop().run_in_executor(self._heavy, work, *arguments)

    def close(self) -> None:
        """End the threads, and drop the work that has not begun."""
        self._waiting.put(None)
        self._heavy.shutdown(wait=False, cancel_futures=True)

    def _answers(self, requests: list[Request], nbest: int) -> list[Answer]:
        batches = answer_in_batches(self.model, requests, now=self.now, nbest=nbest)
        return [answer for batch in batches for answer in batch]

    def _gather(self) -> None:
        while True:
            taken = [self._waiting.get()]
            taken += [self._waiting.get() for _ in range(min(_GATHERED - 1, self._waiting.qsize()))]
            if waiting := [it for it in taken if it]:
                self._answer_together(waiting)
            if len(waiting) < len(taken):
                return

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
