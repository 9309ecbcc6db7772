"""HTTP: who may ask, how much and for how long. Nothing that a client sends reaches the log."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import secrets
import socket
import sys
import traceback
import warnings
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import msgspec
import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

import vanda_py as vp
from vanda_cli.console import report
from vanda_cli.server import endpoints
from vanda_cli.server.service import Refusal, Service

MOST_BYTES = 1 << 20
_MOST_CONNECTIONS = 256
_LOCAL_NAMES = ("localhost", "127.0.0.1", "::1")
_HEADERS = [("X-Content-Type-Options", "nosniff"), ("Cache-Control", "no-store")]

_Handler = Callable[[Request], Awaitable[Any]]


@dataclass(frozen=True)
class Rules:
    """What the person who starts the server allows."""

    host: str
    api_key: str | None
    learns: bool
    seconds: float


def _json(content: Any, status: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status, media_type="application/json")


def _check_sender(request: Request, rules: Rules) -> None:
    """The server has no page of its own, so a request that names an origin comes from another's."""
    if "origin" in request.headers:
        raise Refusal("Web pages may not use this server", 403)
    # A page could also have its own name resolve to this machine.
    if not rules.api_key and request.url.hostname not in (*_LOCAL_NAMES, rules.host):
        raise Refusal("Without an API key, this server answers only as localhost", 403)


def _check_key(given: object, rules: Rules) -> None:
    if rules.api_key and not given:
        raise Refusal("Please contact the server operator to get an API key")
    if rules.api_key and not secrets.compare_digest(str(given).encode(), rules.api_key.encode()):
        raise Refusal("Invalid API key", 403)


async def _fields(request: Request) -> dict[str, Any]:
    """Read JSON, or a form and the query. Of two values for one name the first counts, as in LibreTranslate."""
    if request.headers.get("content-type", "").partition(";")[0].strip().lower().endswith("json"):
        return msgspec.json.decode(await request.body(), type=dict[str, Any])
    form = await request.form(max_files=0, max_part_size=MOST_BYTES)
    return dict(reversed([*request.query_params.multi_items(), *form.multi_items()]))


async def _answer(handle: _Handler, rules: Rules, request: Request) -> Response:
    try:
        _check_sender(request, rules)
        async with asyncio.timeout(rules.seconds):
            return _json(await handle(request))
    except Refusal as refusal:
        return _json({"error": str(refusal)}, refusal.status)
    except (msgspec.DecodeError, UnicodeError, RecursionError, ClientDisconnect) as error:
        return _json({"error": f"Invalid request: {error}"}, 400)
    except TimeoutError:
        return _json({"error": f"The request took more than {rules.seconds:g} s; send less at a time"}, 503)
    except HTTPException:
        raise
    except Exception as error:
        return _failure(error)


def _failure(error: Exception) -> Response:
    """A message may quote the text, so the log gets only the kind of error and its place."""
    if isinstance(error, vp.VandaError) and not isinstance(error, vp.FormatError):
        return _json({"error": f"Cannot translate text: {error}"}, 400)
    place = traceback.extract_tb(error.__traceback__)[-1]
    report("error", f"a request failed with {type(error).__name__} at {place.filename}:{place.lineno}")
    return _json({"error": "The server failed; its log says where"}, 500)


def application(service: Service, rules: Rules) -> Starlette:
    """Return the routes."""

    def get(path: str, content: Any) -> Route:
        async def handle(request: Request) -> Any:
            return content

        return Route(path, partial(_answer, handle, rules))

    def post(path: str, kind: type, endpoint: Callable[[Service, Any], Awaitable[Any]]) -> Route:
        async def handle(request: Request) -> Any:
            fields = await _fields(request)
            _check_key(fields.get("api_key"), rules)
            if kind is endpoints.Suggestion and not rules.learns:
                raise Refusal("Suggestions are disabled on this server; start it with --learn", 403)
            return await endpoint(service, msgspec.convert(fields, kind, strict=False))

        return Route(path, partial(_answer, handle, rules), methods=["POST"], max_body_size=MOST_BYTES)

    async def as_json(request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        return _json({"error": error.detail}, error.status_code)

    routes = [
        post("/translate", endpoints.Translation, endpoints.translate),
        post("/complete", endpoints.Completion, endpoints.complete),
        post("/detect", endpoints.Detection, endpoints.detect),
        post("/suggest", endpoints.Suggestion, endpoints.suggest),
        get("/languages", endpoints.languages(service)),
        get("/frontend/settings", endpoints.settings(service, bool(rules.api_key), rules.learns)),
        get("/health", {"status": "ok"}),
    ]
    return Starlette(routes=routes, exception_handlers={HTTPException: as_json})


def run(service: Service, rules: Rules, listener: socket.socket) -> None:
    """Answer until the process is interrupted."""
    # The library's notes and warnings may quote what it translates or learns, and so may those of the form parser.
    warnings.simplefilter("ignore")
    logging.disable(sys.maxsize)
    config = uvicorn.Config(
        application(service, rules),
        access_log=False,
        proxy_headers=False,
        headers=_HEADERS,
        limit_concurrency=_MOST_CONNECTIONS,
        timeout_graceful_shutdown=5,
    )
    with contextlib.suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
