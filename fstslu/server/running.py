"""The server's life, from warming up to the last answer."""

import asyncio
import gc
import signal
import socket
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING

import uvicorn
from starlette.types import ASGIApp

from fstslu.errors import FstsluWarning
from fstslu.lattice import from_sausage
from fstslu.model import Model
from fstslu.server.limits import STOP_SECONDS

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
    """Serve until SIGINT or SIGTERM, then finish the open requests and return."""

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            if wyoming:
                await wyoming.start()
            on_ready()

        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            await asyncio.gather(super().shutdown(sockets), *([wyoming.stop()] if wyoming else []))

    config = uvicorn.Config(
        app,
        # An access log would hold `?token=`.
        access_log=False,
        log_level="error",
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=STOP_SECONDS,
    )
    server = Server(config)
    # These warnings quote a request, and Python would remember each distinct one for ever.
    warnings.simplefilter("ignore", FstsluWarning)
    # uvicorn raises the signal again once it has stopped, which would turn a clean stop into a failure.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: setattr(server, "should_exit", True))
    server.run([listener])
