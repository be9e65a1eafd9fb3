"""JSON in and out over HTTP."""

import json
from collections.abc import Mapping
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from fstslu.corpus.formats.jsonl import decode_json_line
from fstslu.errors import FstsluError

_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


async def read_body(request: Request, limit: int) -> bytes:
    """The body, unless it declares more than `limit` bytes or turns out to have more."""
    declared = dict(request.scope["headers"]).get(b"content-length", b"").strip()
    size = int(declared) if declared.isdigit() and len(declared) < 20 else 0
    body = bytearray()
    while size <= limit:
        message = await request.receive()
        if message["type"] != "http.request":
            raise HTTPException(400, "the connection closed before the body ended")
        body += message.get("body", b"")
        size = len(body)
        if size <= limit and not message.get("more_body"):
            return bytes(body)
    raise HTTPException(413, f"the body is larger than the limit of {limit:,} bytes")


async def disconnection(request: Request) -> None:
    """Return once the client has gone. The body must have been read."""
    while (await request.receive())["type"] != "http.disconnect":
        pass


def decode_body(body: bytes, *, or_array: bool = False) -> Any:
    """The JSON object of a body, checked as a line of a file is."""
    try:
        text = body.decode()
    except UnicodeDecodeError:
        raise FstsluError("the body is not UTF-8 text") from None
    if not text.lstrip("\ufeff \t\r\n").startswith(("{", "[") if or_array else "{"):
        raise FstsluError('the body must be a JSON object, such as {"text": "a room for two"}')
    return decode_json_line(text, "", or_array=or_array)


def json_response(data: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """Data that is JSON already, and so skips FastAPI's conversion, which costs more than a parse."""
    return Response(_encode(data).encode(errors="replace"), status, headers, "application/json")


def refusal(status: int, cause: str, headers: Mapping[str, str] | None = None) -> Response:
    """The one shape of every error."""
    return json_response({"error": cause}, status, headers)
