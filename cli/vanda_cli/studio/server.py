"""The web server. It listens on loopback, and answers only its own page."""

from __future__ import annotations

import contextlib
import secrets
import signal
import socket
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

import click
import uvicorn
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.staticfiles import StaticFiles

from vanda_cli.studio.memory import Memory
from vanda_cli.studio.messages import (
    MOST_JSON_BYTES,
    MOST_PHOTOGRAPH_BYTES,
    Edit,
    Launch,
    Lesson,
    Question,
    Refusal,
    Settings,
    Strict,
    Variant,
    View,
)
from vanda_cli.studio.worker import Worker

_ADDRESS = "127.0.0.1"
_MOST_CONNECTIONS = 64
_HEADERS = [
    ("Content-Security-Policy", "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"),
    ("X-Content-Type-Options", "nosniff"),
    ("Referrer-Policy", "same-origin"),
    ("Cache-Control", "no-store"),
]

_ACTIONS: dict[str, type[Strict] | None] = {
    "start": Strict,
    "describe": Variant,
    "translate": Settings,
    "draw": Question,
    "judge": Question,
    "attend": Question,
    "weights": Settings,
    "origins": Question,
    "complete": Question,
    "learn": Lesson,
    "save": Edit,
    "upload": None,
}
"""The methods of the workbench, each with its kind of request. None is a photograph."""
_NO_TOKEN = "This page lacks Studio's token. Open the whole address that Studio printed when it started."


def _matches(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())


class _Site:
    """The routes. Only those under `/api` say anything about the model, and they need the token."""

    def __init__(self, worker: Worker, memory: Memory) -> None:
        self._worker, self._memory = worker, memory
        self.ticket: str | None = secrets.token_urlsafe(24)
        """Opens the page once. Other users can read a browser's command line, so the token must not stand there."""

    def application(self) -> Starlette:
        routes = [Route("/open", self._open), self._route("recall", Strict, self._recall)]
        routes += [self._route("keep", View, self._keep)]
        routes += [self._route(name, kind, partial(self._ask, name)) for name, kind in _ACTIONS.items()]
        hosts = Middleware(TrustedHostMiddleware, allowed_hosts=[_ADDRESS, "localhost"], www_redirect=False)
        application = Starlette(routes=routes, middleware=[hosts])
        application.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
        return application

    async def _open(self, request: Request) -> Response:
        if not (self.ticket and _matches(request.query_params.get("ticket", ""), self.ticket)):
            return RedirectResponse("/")
        self.ticket = None
        return RedirectResponse(f"/?token={self._memory.kept.token}")

    def _route(self, name: str, kind: type[Strict] | None, act: Callable[[Any], Awaitable[str]]) -> Route:
        async def answer(request: Request) -> Response:
            own = f"http://{request.headers['host']}"
            if request.headers.get("origin", own) != own:
                return JSONResponse(Refusal("Studio answers only its own page.").json, 403)
            if not _matches(request.headers.get("authorization", ""), f"Bearer {self._memory.kept.token}"):
                return JSONResponse(Refusal(_NO_TOKEN).json, 403)
            try:
                body = await request.body()
                text = await act(kind.model_validate_json(body) if kind else body)
                return Response(text, media_type="application/json")
            except ValidationError as error:
                return JSONResponse(Refusal.of(error).json, 422)
            except Refusal as refusal:
                return JSONResponse(refusal.json, 422)

        most = MOST_JSON_BYTES if kind else MOST_PHOTOGRAPH_BYTES
        return Route(f"/api/{name}", answer, methods=["POST"], max_body_size=most)

    async def _ask(self, name: str, request: Any) -> str:
        return await run_in_threadpool(self._worker.ask, name, request)

    async def _recall(self, _: Strict) -> str:
        return View(fragment=self._memory.kept.fragment).model_dump_json()

    async def _keep(self, view: View) -> str:
        self._memory.keep(fragment=view.fragment)
        return "{}"


def _listen(port: int | None, last: int) -> socket.socket:
    """Listen on the given port, or else on the last one if it is free, or else on any."""
    if port is None:
        with contextlib.suppress(OSError):
            return socket.create_server((_ADDRESS, last))
    try:
        return socket.create_server((_ADDRESS, port or 0))
    except OSError as error:
        raise click.ClickException(f"cannot listen on port {port or 0}: {error.strerror}") from None


def serve(launch: Launch, port: int | None, *, browser: bool) -> None:
    """Load the model, print the page's address, and answer until interrupted."""
    memory = Memory(launch.paths)
    listener = _listen(port, memory.kept.port)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # So that the uploads are removed.
    with listener, tempfile.TemporaryDirectory(prefix="vanda-studio-") as folder:
        click.echo("vanda-py: loading the model ...", err=True)
        try:
            worker = Worker(launch, Path(folder))
        except Refusal:
            raise click.exceptions.Exit(1) from None
        memory.keep(port=listener.getsockname()[1])
        site, address = _Site(worker, memory), f"http://{_ADDRESS}:{memory.kept.port}"
        click.echo(f"Studio is at {address}/?token={memory.kept.token} (Ctrl-C stops it)")
        if browser:
            opening = f"{address}/open?ticket={site.ticket}"
            threading.Thread(target=webbrowser.open, args=(opening,), daemon=True).start()
        config = uvicorn.Config(
            site.application(), log_level="error", headers=_HEADERS, limit_concurrency=_MOST_CONNECTIONS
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
