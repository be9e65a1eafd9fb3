"""The server's life, from warming up to the last answer."""

import asyncio
import gc
import os
import signal
import socket
import time
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING

import uvicorn
from starlette.types import ASGIApp

from fstslu.errors import FstsluWarning
from fstslu.lattice import from_sausage
from fstslu.model import Model
from fstslu.server import STOP_SECONDS

if TYPE_CHECKING:
    from fstslu.server.wyoming_service import WyomingService


def warm_up(model: Model) -> None:
    """Load or compile the kernels, so that the first client does not wait for them."""
    model.parse("one two")
    model.nbest("one two", 2)
    model.parse(from_sausage([[["one", 0.6], ["two", 0.4]]]))
    # What is loaded stays, so the collector need not pause a request to search it.
    gc.freeze()


def run(
    app: ASGIApp, listener: socket.socket, wyoming: "WyomingService | None", on_ready: Callable[[], None]
) -> None:
    """Serve until SIGINT or SIGTERM, give the open requests time to finish, and end the process."""

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            if wyoming:
                await wyoming.start()
            on_ready()

        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            closed = asyncio.gather(super().shutdown(sockets), *([wyoming.stop()] if wyoming else []))
            deadline = time.monotonic() + STOP_SECONDS
            while not (closed.done() or self.force_exit) and time.monotonic() < deadline:
                await asyncio.wait([closed], timeout=0.1)
            # An ordinary exit waits for any parse under way, and logs a traceback for each open request.
            os._exit(0)

    config = uvicorn.Config(
        app,
        # An access log would hold `?token=`.
        access_log=False,
        log_level="error",
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
    )
    server = Server(config)
    # These warnings quote a request, and Python would remember each distinct one for ever.
    warnings.simplefilter("ignore", FstsluWarning)
    # uvicorn takes over the signals only once its loop runs.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: setattr(server, "should_exit", True))
    server.run([listener])
