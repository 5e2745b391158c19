"""Checks every request's rate, access and size, in that order, before a route sees it."""

import json
from contextlib import ExitStack

import anyio
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kb.errors import TriageError
from triage.errors import FloodError
from triage.serving.floods import Rates, Slots
from triage.web.access import check_access, is_local
from triage.web.errors import RefusedError, status_of, too_large
from triage.web.settings import (
    MOST_LARGE,
    MOST_OPEN,
    MOST_OPEN_PER_CLIENT,
    REMOTE_RATE,
    SMALL_BYTES,
    Settings,
)

_ENCODINGS = ("identity", "gzip", "x-gzip", "zstd")  # the log reader knows these by their first bytes
_LINGER_SECONDS = 10
_QUIET_SECONDS = 1
_POLICY = (
    b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
    b" base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = (
    (b"content-security-policy", _POLICY),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
)


def json_response(data: object, status: int = 200) -> Response:
    return Response(json.dumps(data), status, media_type="application/json")


def refusal(error: TriageError) -> Response:
    response = json_response({"error": str(error)}, status_of(error))
    if isinstance(error, FloodError):
        response.headers["retry-after"] = str(error.retry_seconds)
    if response.status_code == 401:
        response.headers["www-authenticate"] = "Bearer"
    return response


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._settings = settings
        self._rates = Rates()
        self._open = Slots("requests", MOST_OPEN, MOST_OPEN_PER_CLIENT)
        self._large = Slots("large uploads", MOST_LARGE, MOST_LARGE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_hardened(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        request = Request(scope, receive)
        headers, client = request.headers, request.client.host if request.client else ""
        try:
            with ExitStack() as held:
                self._count(client, headers)
                check_access(self._settings, scope["method"], scope["path"], headers)
                held.enter_context(self._open.hold(client))
                body = await self._read_body(request, held) if scope["method"] == "POST" else b""
                await self._app(scope, _replay(body, receive), send_hardened)
        except ClientDisconnect:
            pass
        except TriageError as error:
            await _refuse(error, scope, receive, send_hardened)

    def _count(self, client: str, headers: Headers) -> None:
        rate = self._settings.rate
        if rate is None:
            rate = 0 if is_local(self._settings, headers) else REMOTE_RATE
        if rate:
            self._rates.spend(client, rate)

    async def _read_body(self, request: Request, held: ExitStack) -> bytes:
        headers, limit = request.headers, self._settings.max_bytes
        if int(headers.get("content-length", 0)) > limit:
            raise too_large("the body", limit)
        if (encoding := headers.get("content-encoding", "identity").lower()) not in _ENCODINGS:
            raise RefusedError(f"Content-Encoding {encoding} is not read; use gzip, zstd or none", 415)
        if headers.get("content-type", "").lower().startswith("multipart/"):
            raise RefusedError("send the log itself as the body, as `curl --data-binary @FILE` does", 415)
        body = bytearray()
        with anyio.move_on_after(self._settings.body_seconds):
            async for part in request.stream():
                if len(body) + len(part) > limit:
                    raise too_large("the body", limit)
                if len(body) <= SMALL_BYTES < len(body) + len(part):
                    held.enter_context(self._large.hold())
                body += part
            return bytes(body)
        raise RefusedError(f"the body did not arrive within {self._settings.body_seconds:g} s", 408)


def _replay(body: bytes, receive: Receive) -> Receive:
    pending: list[Message] = [{"type": "http.request", "body": body}]

    async def replayed() -> Message:
        return pending.pop() if pending else await receive()

    return replayed


async def _refuse(error: TriageError, scope: Scope, receive: Receive, send: Send) -> None:
    """Answers at once, then drops what still arrives: a close would reset a client that is sending."""
    response = refusal(error)
    response.headers["connection"] = "close"
    await send(
        {"type": "http.response.start", "status": response.status_code, "headers": response.raw_headers}
    )
    await send({"type": "http.response.body", "body": response.body, "more_body": True})
    with anyio.move_on_after(_LINGER_SECONDS):
        sending = scope["method"] == "POST"
        while sending:
            sending = False
            with anyio.move_on_after(_QUIET_SECONDS):
                sending = (await receive()).get("more_body", False)
    await send({"type": "http.response.body"})
