"""Who may use the server."""

import hmac
import re
from functools import lru_cache
from urllib.parse import unquote_to_bytes

from starlette.types import ASGIApp, Receive, Scope, Send

from fstslu.server.addresses import is_loopback
from fstslu.server.bodies import refusal

# These say nothing about the model, and probes and browsers come without a token.
OPEN_PATHS = frozenset({"/", "/health", "/version", "/openapi.json"})
_HOST = re.compile(rb"(?:\[([0-9a-fA-F:.]+)\]|([\w.-]+))(?::\d*)?")


class TokenGuard:
    """Admits requests that carry the token, as `Authorization: Bearer` or as Rasa's `?token=`."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.encode(errors="surrogateescape")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http" and scope["path"] not in OPEN_PATHS and not self._admits(scope):
            app = refusal(401, "the token is missing or wrong", {"WWW-Authenticate": "Bearer"})
        await app(scope, receive, send)

    def _admits(self, scope: Scope) -> bool:
        scheme, _, given = dict(scope["headers"]).get(b"authorization", b"").partition(b" ")
        if scheme.lower() == b"bearer" and hmac.compare_digest(given.strip(), self._token):
            return True
        pairs = (pair.partition(b"=") for pair in scope["query_string"].split(b"&"))
        given = next((value for key, _, value in pairs if key == b"token"), b"")
        return hmac.compare_digest(unquote_to_bytes(given), self._token)


class LocalGuard:
    """Keeps other web sites out of a server on loopback.

    A site can point its own name at 127.0.0.1 and then read the answers, but its name stays in `Host`.
    Without that trick it can still send requests, which carry its `Origin`.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http":
            headers = dict(scope["headers"])
            # Only HTTP/1.0 may leave out the host. Health probes speak it, and browsers do not.
            host, origin = headers.get(b"host", b"localhost"), headers.get(b"origin")
            if not _is_local(host):
                app = refusal(403, "without a token, the server answers only as localhost or 127.0.0.1")
            elif origin is not None and origin.partition(b"://")[2] != host:
                app = refusal(403, "without a token, the server does not answer other web sites")
        await app(scope, receive, send)


@lru_cache(maxsize=16)
def _is_local(host: bytes) -> bool:
    found = _HOST.fullmatch(host)
    return found is not None and is_loopback((found[1] or found[2]).decode())
