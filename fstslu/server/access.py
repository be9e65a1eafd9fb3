"""Where the server listens, and who may use it."""

import hmac
import ipaddress
import re
import socket
from functools import lru_cache
from urllib.parse import unquote_to_bytes, urlsplit

from starlette.types import ASGIApp, Receive, Scope, Send

from fstslu.errors import FstsluError
from fstslu.server.bodies import refusal

# These say nothing about the model, and probes and browsers come without a token.
OPEN_PATHS = frozenset({"/", "/health", "/version", "/openapi.json"})
_HOST = re.compile(rb"(?:\[([0-9a-fA-F:.]+)\]|([\w.-]+))(?::\d*)?")


def listen(host: str, port: int) -> socket.socket:
    """A listening socket. Port 0 takes any that is free."""
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        # `localhost` names both families, and more clients try IPv4.
        family, _, _, _, address = min(found, key=lambda it: it[0])
        listener = socket.create_server(address, family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise FstsluError(f"cannot listen on {host}, port {port}: {cause}") from None
    # Headers and body are written apart, and the body must not wait for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def read_tcp_uri(uri: str) -> tuple[str, int]:
    """The host and the port of `tcp://HOST:PORT`."""
    try:
        parts = urlsplit(uri)
        if parts.scheme == "tcp" and parts.hostname and parts.port is not None:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise FstsluError(f"{uri!r} is not an address such as tcp://127.0.0.1:10500")


def uri_of(listener: socket.socket, scheme: str) -> str:
    """What a client connects to."""
    host, port = listener.getsockname()[:2]
    return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"


def is_loopback(host: str) -> bool:
    """Whether a name or an address can only be this machine. No name is looked up."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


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
