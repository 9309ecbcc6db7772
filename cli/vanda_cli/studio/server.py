"""The web server. It listens on loopback, and answers only its own page."""

from __future__ import annotations

import contextlib
import signal
import socket
import sys
import tempfile
import threading
import webbrowser
from pathlib import Path

import click
import uvicorn
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.staticfiles import StaticFiles

from vanda_cli.studio.messages import (
    MOST_JSON_BYTES,
    MOST_PHOTOGRAPH_BYTES,
    Launch,
    Question,
    Refusal,
    Settings,
    Strict,
    Variant,
)
from vanda_cli.studio.worker import Worker

_ADDRESS = "127.0.0.1"
_MOST_CONNECTIONS = 64
_HEADERS = [
    ("Content-Security-Policy", "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"),
    ("X-Content-Type-Options", "nosniff"),
    ("Cache-Control", "no-store"),
]


async def _refuse_other_origins(request: Request, call_next: RequestResponseEndpoint) -> Response:
    """Browsers name the origin of every POST, and only a POST says anything about the model."""
    own = f"http://{request.headers['host']}"
    if request.headers.get("origin", own) != own:
        return PlainTextResponse("Invalid origin header", 403)
    return await call_next(request)


def _action(worker: Worker, name: str, kind: type[Strict] | None) -> Route:
    """Return the route to a method of the workbench. Without a kind of request, it takes a photograph."""

    async def answer(request: Request) -> Response:
        try:
            body = await request.body()
            text = await run_in_threadpool(worker.ask, name, kind.model_validate_json(body) if kind else body)
            return Response(text, media_type="application/json")
        except ValidationError as error:
            first = error.errors()[0]
            return JSONResponse(Refusal(": ".join(map(str, [*first["loc"][-1:], first["msg"]]))).json, 422)
        except Refusal as refusal:
            return JSONResponse(refusal.json, 422)

    return Route(
        f"/api/{name}", answer, methods=["POST"], max_body_size=MOST_JSON_BYTES if kind else MOST_PHOTOGRAPH_BYTES
    )


def _application(worker: Worker) -> Starlette:
    actions: dict[str, type[Strict] | None] = {
        "describe": Variant,
        "translate": Question,
        "draw": Question,
        "judge": Question,
        "attend": Question,
        "weights": Settings,
        "upload": None,
    }
    application = Starlette(
        routes=[_action(worker, name, kind) for name, kind in actions.items()],
        middleware=[
            Middleware(TrustedHostMiddleware, allowed_hosts=[_ADDRESS, "localhost"], www_redirect=False),
            Middleware(BaseHTTPMiddleware, dispatch=_refuse_other_origins),
        ],
    )
    application.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return application


def serve(launch: Launch, port: int, *, browser: bool) -> None:
    """Load the model, print the page's address, and answer until interrupted."""
    try:
        listener = socket.create_server((_ADDRESS, port))
    except OSError as error:
        raise click.ClickException(f"cannot listen on port {port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # So that the uploads are removed.
    with listener, tempfile.TemporaryDirectory(prefix="vanda-studio-") as folder:
        click.echo("vanda-py: loading the model ...", err=True)
        try:
            worker = Worker(launch, Path(folder))
        except Refusal:
            raise click.exceptions.Exit(1) from None
        address = f"http://{_ADDRESS}:{listener.getsockname()[1]}/"
        click.echo(f"Studio is at {address} (Ctrl-C stops it)")
        if browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        config = uvicorn.Config(
            _application(worker),
            log_level="error",
            headers=_HEADERS,
            limit_concurrency=_MOST_CONNECTIONS,
        )
        with contextlib.closing(worker), contextlib.suppress(KeyboardInterrupt):
            _Server(config, worker).run([listener])


class _Server(uvicorn.Server):
    """Stops at once, without waiting for a long translation."""

    def __init__(self, config: uvicorn.Config, worker: Worker) -> None:
        super().__init__(config)
        self._worker = worker

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._worker.close()
        await super().shutdown(sockets)
