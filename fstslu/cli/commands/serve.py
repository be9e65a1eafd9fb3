"""`fstslu serve`."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fstslu.cli.options import ModelPath, Now, Threshold, load_model
from fstslu.cli.outputs import print_json_lines, say
from fstslu.errors import FstsluError
from fstslu.server import MAX_BODY

if TYPE_CHECKING:
    from fstslu.batch import Answer

_TOKEN_VARIABLE = "FSTSLU_TOKEN"


def serve(
    model_path: ModelPath = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen. 0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")] = 5005,
    token: Annotated[
        str | None,
        typer.Option(metavar="SECRET", envvar=_TOKEN_VARIABLE, help="Refuse HTTP requests that lack it."),
    ] = None,
    wyoming: Annotated[
        str | None,
        typer.Option(metavar="URI", help="Also serve Home Assistant, such as on tcp://127.0.0.1:10500."),
    ] = None,
    max_body: Annotated[int, typer.Option(metavar="BYTES", min=1, help="Refuse larger requests.")] = MAX_BODY,
    log_parses: Annotated[
        bool, typer.Option("--log-parses", help="Print each parse, with its words, as a JSON line.")
    ] = False,
    now: Now = None,
    threshold: Threshold = None,
) -> None:
    """Serve a model over HTTP, with Rasa's API and a live inspector, and to Home Assistant."""
    # Typer takes an empty variable for none, so a secret that failed to load would open the server.
    token = os.environ.get(_TOKEN_VARIABLE) if token is None else token
    if token is not None and not (token and all("!" <= it <= "~" for it in token)):
        raise FstsluError("the token must be one or more ASCII letters, digits or signs, without spaces")
    _require("serving", "server", "fastapi", "uvicorn")
    if wyoming is not None:
        _require("--wyoming", "wyoming", "wyoming")

    from fstslu.server.access import is_loopback, listen, read_tcp_uri, uri_of

    # Before the model loads, so that a port in use is reported at once.
    voice = None if wyoming is None else listen(*read_tcp_uri(wyoming))
    listener = listen(host, port)
    is_local = is_loopback(listener.getsockname()[0])
    if not is_local and token is None:
        say("warning: anyone who can reach this machine can use the server; set FSTSLU_TOKEN or --token")
    if voice and token is not None:
        say("warning: Wyoming has no authentication, so the token guards only HTTP")

    from fstslu.server.app import create_app
    from fstslu.server.engine import Engine
    from fstslu.server.running import run, warm_up

    model, name = load_model(model_path, threshold), Path(model_path or "travel").name
    engine = Engine(model, now, _log if log_parses else None)
    app = create_app(engine, name=name, token=token, is_local=is_local, max_body=max_body)
    service, places = None, uri_of(listener, "http")
    if voice:
        from fstslu.server.wyoming_service import WyomingService

        service = WyomingService(engine, voice, name, max_body)
        places += f" and {uri_of(voice, 'tcp')}"
    warm_up(model)
    run(app, listener, service, lambda: say(f"Serving {name} on {places}"))


def _require(purpose: str, extra: str, *modules: str) -> None:
    if missing := [module for module in modules if find_spec(module) is None]:
        raise FstsluError(f"{purpose} needs {' and '.join(missing)}: pip install 'fstslu[{extra}]'")


def _log(answers: "list[Answer]") -> None:
    print_json_lines(answer.to_dict() for answer in answers)
