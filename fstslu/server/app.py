"""The HTTP routes: fstslu's own, Rasa's and the live inspector's."""

from collections.abc import Awaitable, Callable
from datetime import datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import fastapi
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from fstslu import inspector
from fstslu.batch import Answer, Request, read_request
from fstslu.corpus import Concept, Parse
from fstslu.corpus.formats.jsonl import read_string
from fstslu.corpus.marked import split_name
from fstslu.errors import FstsluError, InputError
from fstslu.inspector.data import READINGS
from fstslu.lattice import Kind, WordLattice
from fstslu.model import Model
from fstslu.server import MAX_BATCH, MAX_BODY, MAX_READINGS, schemas
from fstslu.server.access import OPEN_PATHS, LocalGuard, TokenGuard
from fstslu.server.bodies import decode_body, disconnection, json_response, read_body, refusal
from fstslu.server.engine import Disconnect, Engine, Result, size_of
from fstslu.text import tokenise

Endpoint = Callable[[fastapi.Request], Awaitable[Response]]

# Decoding this much takes less time than handing it to a thread.
_SMALL_BODY = 1_000
# Reading or writing this much JSON takes about as long as parsing one character.
_BYTES_A_CHARACTER = 10

_SURE = 0.999
"""Beyond this confidence, the lattice has pruned every rival intent, so it need not be built."""
_RANKED = 10


def create_app(
    engine: Engine,
    *,
    name: str = "",
    token: str | None = None,
    is_local: bool = True,
    max_body: int = MAX_BODY,
) -> fastapi.FastAPI:
    """The ASGI application. `name` is the model's, and `is_local` says that it listens on loopback."""
    app = fastapi.FastAPI(
        title="fstslu",
        version=version("fstslu"),
        # These pages load their scripts from the internet.
        docs_url=None,
        redoc_url=None,
        # Nothing about a request leaves the process.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )

    @_direct(app, "GET", "/health")
    async def health(_: fastapi.Request) -> Response:
        """Answers once the model is ready, however busy it is."""
        return json_response({"status": "ok"})

    _add_parsing(app, engine, max_body)
    _add_rasa(app, engine, max_body, name)
    _add_inspector(app, engine, max_body)
    app.add_exception_handler(FstsluError, _refuse)
    app.add_exception_handler(HTTPException, _refuse)
    app.add_exception_handler(MemoryError, _refuse)
    if token:
        app.add_middleware(TokenGuard, token=token)
    elif is_local:
        app.add_middleware(LocalGuard)
    _complete_openapi(app.openapi(), has_token=bool(token))
    return app


def _direct(
    app: fastapi.FastAPI, method: str, path: str, schema: schemas.Schema | None = None
) -> Callable[[Endpoint], Endpoint]:
    """A route that FastAPI describes and Starlette calls, which saves a third of the event loop's work."""

    def add(endpoint: Endpoint) -> Endpoint:
        app.add_api_route(path, endpoint, methods=[method], openapi_extra=schema)
        app.router.routes.insert(0, Route(path, endpoint, methods=[method]))
        return endpoint

    return add


def _add_parsing(app: fastapi.FastAPI, engine: Engine, max_body: int) -> None:
    @_direct(app, "POST", "/parse", schemas.PARSE)
    async def parse(http: fastapi.Request) -> Response:
        """The intent and the concepts of a text, an n-best list or a sausage, or of each in an array."""
        body, nbest = await read_body(http, max_body), _readings(http, 1)
        gone = partial(disconnection, http)
        given = await _decoded(engine, _read_requests, body, gone)
        if isinstance(given, list):
            answers = await engine.answer_all(given, nbest, gone)
            size = len(body) * nbest // _BYTES_A_CHARACTER
            return await engine.run(partial(_batch_response, answers, nbest), size, gone)
        return json_response((await engine.answer(given, nbest, gone)).to_dict(with_alternatives=nbest > 1))


def _add_rasa(app: fastapi.FastAPI, engine: Engine, max_body: int, name: str) -> None:
    model, intents = engine.model, engine.model.intents

    @_direct(app, "POST", "/model/parse", schemas.RASA_PARSE)
    async def rasa_parse(http: fastapi.Request) -> Response:
        """A text's parse in Rasa's form."""
        row = decode_body(await read_body(http, max_body))
        request = read_request({"text": read_string(row, "text", "")}, "")
        gone = partial(disconnection, http)
        (parse,), posteriors = (await engine.answer(request, 1, gone)).readings, {}
        if (parse.confidence or 0.0) < _SURE:
            rank = partial(intent_posteriors, model, parse.text, engine.now)
            posteriors = await engine.run(rank, size_of(request), gone)
        return json_response(rasa_result(parse, intents, posteriors))

    @app.get("/status")
    async def status() -> Response:
        """The model, under Rasa's keys, and what it knows."""
        known = {key: getattr(model, key) for key in ("language", "systems", "intents", "concepts")}
        return json_response({"model_file": name, "model_id": name, "num_active_training_jobs": 0, **known})

    @app.get("/version")
    async def versions() -> Response:
        """fstslu's version, under Rasa's keys."""
        return json_response({"version": app.version, "minimum_compatible_version": app.version})


def _add_inspector(app: fastapi.FastAPI, engine: Engine, max_body: int) -> None:
    script = (Path(__file__).parent / "web" / "live.js").read_text(encoding="utf-8")
    page = inspector.inspection_page(None, script)

    def inspected(request: Request, nbest: int) -> Response:
        model = engine.model.with_lists(request.lists) if request.lists else engine.model
        now = request.now or engine.now
        return json_response(
            inspector.inspect(model, request.words, now=now, context=request.context, nbest=nbest)
        )

    @app.get("/", response_class=HTMLResponse)
    async def live_page() -> Response:
        """The inspector, with a box to type a sentence in."""
        return HTMLResponse(page, headers={"X-Frame-Options": "DENY"})

    @app.post("/inspect", openapi_extra=schemas.INSPECT)
    async def inspect(http: fastapi.Request) -> Response:
        """The readings, lattices and votes that the inspector shows."""
        body, nbest = await read_body(http, max_body), _readings(http, READINGS)
        gone = partial(disconnection, http)
        request = await _decoded(engine, lambda it: read_request(decode_body(it), ""), body, gone)
        # However few its readings, the inspector builds every lattice.
        size = size_of(request, max(nbest, READINGS))
        return await engine.run(partial(inspected, request, nbest), size, gone)


async def _decoded(
    engine: Engine, decode: Callable[[bytes], Result], body: bytes, gone: Disconnect
) -> Result:
    if len(body) <= _SMALL_BODY:
        return decode(body)
    return await engine.run(partial(decode, body), len(body) // _BYTES_A_CHARACTER, gone)


def _readings(http: fastapi.Request, default: int) -> int:
    """`?nbest=`. As a declared parameter, it would cost every request about as much as its parse."""
    written = http.query_params.get("nbest") if http.scope["query_string"] else None
    if written is None:
        return default
    if not (written.isdecimal() and len(written) < 10 and 1 <= int(written) <= MAX_READINGS):
        raise FstsluError(f"?nbest must be a whole number from 1 to {MAX_READINGS}")
    return int(written)


def _read_requests(body: bytes) -> Request | list[Request]:
    given = decode_body(body, or_array=True)
    if type(given) is dict:
        return read_request(given, "")
    if len(given) > MAX_BATCH:
        raise HTTPException(413, f"the batch has {len(given):,} inputs; the limit is {MAX_BATCH:,}")
    requests = []
    for number, row in enumerate(given, 1):
        if type(row) is not dict:
            raise InputError(f"input {number}", 'it must be an object, such as {"text": "a room for two"}')
        requests.append(read_request(row, f"input {number}"))
    return requests


def _batch_response(answers: list[Answer], nbest: int) -> Response:
    return json_response([answer.to_dict(with_alternatives=nbest > 1) for answer in answers])


async def _refuse(_: fastapi.Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail, error.headers)
    if isinstance(error, MemoryError):
        return refusal(503, "the server is out of memory")
    return refusal(400, str(error))


def _complete_openapi(document: dict[str, Any], *, has_token: bool) -> None:
    """FastAPI keeps the document that it has made, so what is added here is served."""
    document["components"] = {"schemas": schemas.COMPONENTS}
    if has_token:
        document["components"]["securitySchemes"] = schemas.SECURITY_SCHEMES
        for path in document["paths"].keys() - OPEN_PATHS:
            for operation in document["paths"][path].values():
                operation["security"] = [{scheme: []} for scheme in schemas.SECURITY_SCHEMES]


def intent_posteriors(model: Model, text: str, now: datetime | None) -> dict[str, float]:
    """The posterior of each intent that pruning leaves."""
    decoder, setting = model.internals(now)
    evidence = decoder.decode(WordLattice.of(text), setting, with_rivals=True).evidence
    return {it.name: min(1.0, p) for it, p in evidence.intent_posteriors().items() if it.kind is Kind.INTENT}


def rasa_result(parse: Parse, intents: list[str], posteriors: dict[str, float]) -> dict[str, Any]:
    """The reply to `/model/parse`. Intents without a posterior are ranked last, at 0."""
    intent = {"name": parse.intent, "confidence": 0.0 if parse.intent is None else parse.confidence}
    rivals = sorted((it for it in intents if it != parse.intent), key=lambda it: -posteriors.get(it, 0.0))
    ranking = [intent] * (parse.intent is not None)
    ranking += [{"name": name, "confidence": posteriors.get(name, 0.0)} for name in rivals[:_RANKED]]
    return {
        "text": parse.text,
        "intent": intent,
        "entities": list(map(_entity, parse.concepts)),
        "text_tokens": [[token.start, token.end] for token in tokenise(parse.text)],
        "intent_ranking": ranking[:_RANKED],
    }


def _entity(concept: Concept) -> dict[str, Any]:
    return {
        **split_name(concept.name),
        "start": concept.start,
        "end": concept.end,
        "value": concept.value,
        "confidence_entity": concept.confidence,
        "extractor": "fstslu",
    }
