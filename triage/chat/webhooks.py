"""The HTTP server for services that call the bot."""

import asyncio
from collections.abc import Awaitable, Callable

from aiohttp import web

from kb.errors import TriageError
from triage.chat.logs import LOG
from triage.errors import FloodError
from triage.serving.floods import Rates

MAX_BODY_BYTES = 1 << 20
AUTHENTIC_PER_MINUTE = 1200
REFUSED_PER_MINUTE = 30
_READ_SECONDS = 10
_Verifier = Callable[[web.Request, bytes], bool]
_Handler = Callable[[web.Request, bytes], Awaitable[web.Response]]


async def serve(host: str, port: int, path: str, verify: _Verifier, handle: _Handler) -> None:
    """Serves `path` until cancelled. Only requests that `verify` finds authentic are handled."""
    application = _application(path, verify, handle)
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=10, auto_decompress=False)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except (OSError, UnicodeError) as error:
            reason = getattr(error, "strerror", None) or error
            raise TriageError(f"cannot listen on {host} port {port}: {reason}") from error
        host = f"[{host}]" if ":" in host else host
        LOG.info("listening on http://%s:%d%s", host, runner.addresses[0][1], path)
        await asyncio.Event().wait()
    finally:
        await runner.cleanup()


def _application(path: str, verify: _Verifier, handle: _Handler) -> web.Application:
    # Behind a proxy all requests share one address, so forged ones must not use up the real ones' share.
    authentic, refused = Rates(), Rates()

    async def receive(request: web.Request) -> web.Response:
        if (request.content_length or 0) > MAX_BODY_BYTES:
            return _too_large()
        try:
            async with asyncio.timeout(_READ_SECONDS):
                body = await request.read()
        except web.HTTPRequestEntityTooLarge:
            return _too_large()
        except TimeoutError:
            return web.Response(status=408, text="the body took too long to arrive\n")
        is_authentic = verify(request, body)
        rates, per_minute = (
            (authentic, AUTHENTIC_PER_MINUTE) if is_authentic else (refused, REFUSED_PER_MINUTE)
        )
        try:
            rates.spend(request.remote or "", per_minute)
        except FloodError as error:
            return web.Response(
                status=429, text=f"{error}\n", headers={"Retry-After": str(error.retry_seconds)}
            )
        if not is_authentic:
            LOG.warning("refused a request from %s: wrong token or signature", request.remote)
            return web.Response(status=401, text="wrong token or signature\n")
        return await handle(request, body)

    async def health(request: web.Request) -> web.Response:
        return web.json_response({"status": "ok"})

    application = web.Application(client_max_size=MAX_BODY_BYTES + 1)
    application.add_routes([web.post(path, receive), web.get("/healthz", health)])
    return application


def _too_large() -> web.Response:
    response = web.Response(status=413, text=f"the body is larger than {MAX_BODY_BYTES >> 20} MiB\n")
    response.force_close()
    return response
