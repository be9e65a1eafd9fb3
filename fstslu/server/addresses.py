"""Where the server listens."""

import ipaddress
import socket
from urllib.parse import urlsplit

from fstslu.errors import FstsluError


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
