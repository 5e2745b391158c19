"""The two ways for Slack to reach the bot: Socket Mode and HTTP."""

import asyncio
from collections.abc import Awaitable, Callable

from aiohttp import web
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.errors import SlackApiError
from slack_sdk.http_retry.builtin_async_handlers import AsyncRateLimitErrorRetryHandler
from slack_sdk.signature import SignatureVerifier
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from kb.errors import TriageError
from triage.chat.logs import LOG
from triage.chat.message import Settings
from triage.chat.running import Outage, ServingBot
from triage.chat.service import NETWORK_ERRORS, Service
from triage.chat.slack.app import SlackFront, error_code
from triage.chat.webhooks import serve

_BAD_TOKEN = (
    "invalid_auth", "not_authed", "account_inactive", "token_revoked", "token_expired",
    "not_allowed_token_type", "missing_scope",
)  # fmt: skip
_CONNECT_SECONDS = 8
_CHECK_SECONDS = 0.5


async def run_slack(
    settings: Settings, api_url: str, token: str, secret: str, address: tuple[str, int] | None
) -> None:
    """Runs until cancelled. `secret` signs HTTP requests to `address`, or else is Socket Mode's app token."""
    retries = AsyncRateLimitErrorRetryHandler(max_retry_count=5)
    client = AsyncWebClient(token, base_url=api_url.rstrip("/") + "/", retry_handlers=[retries])
    service = Service(api_url, token, subdomains=True, proxy=client.proxy)
    identity = await _call(client.auth_test, "SLACK_BOT_TOKEN", Outage("Slack"))
    async with ServingBot(settings) as bot:
        front = SlackFront(bot, client, service, identity["user_id"])
        if address:
            await _serve_events(front.app(secret), secret, address)
        else:
            await _stay_connected(front.app(), secret)


async def _call(
    method: Callable[[], Awaitable[AsyncSlackResponse]], token: str, outage: Outage
) -> AsyncSlackResponse:
    """Calls Slack, retrying on any error but a refused token."""
    while True:
        try:
            return await method()
        except SlackApiError as error:
            if error_code(error) in _BAD_TOKEN:
                raise TriageError(f"Slack refused {token}: {error_code(error)}") from error
            await outage.wait(error_code(error))
        except NETWORK_ERRORS as error:
            await outage.wait(type(error).__name__)


async def _stay_connected(app: AsyncApp, app_token: str) -> None:
    """Reconnects with a fresh URL. The SDK's own loop retries a used URL or a revoked token for ever."""
    outage = Outage("Slack")
    while True:
        opened = await _call(
            lambda: app.client.apps_connections_open(app_token=app_token), "SLACK_APP_TOKEN", outage
        )
        socket = AsyncSocketModeHandler(app, app_token).client
        socket.default_auto_reconnect_enabled = False
        socket.wss_uri = opened["url"]
        try:
            await asyncio.wait_for(socket.connect(), _CONNECT_SECONDS)  # type: ignore[no-untyped-call]
            outage.end()
            LOG.info("connected to Slack in Socket Mode")
            misses = 0
            while misses < 2:  # one miss may be the SDK moving to a new socket, as Slack asks every few hours
                await asyncio.sleep(_CHECK_SECONDS)
                misses = 0 if await socket.is_connected() else misses + 1
        except TimeoutError:
            pass
        finally:
            await socket.close()  # type: ignore[no-untyped-call]
        await outage.wait("the socket closed")


async def _serve_events(app: AsyncApp, signing_secret: str, address: tuple[str, int]) -> None:
    verifier = SignatureVerifier(signing_secret)

    def is_authentic(request: web.Request, body: bytes) -> bool:
        """Verifies the signature. Bolt does too, but only after it has parsed the body."""
        try:
            return verifier.is_valid_request(body, dict(request.headers))
        except (ValueError, TypeError, OverflowError):
            return False

    async def handle(request: web.Request, body: bytes) -> web.Response:
        try:
            parsed = await to_bolt_request(request)
        except (ValueError, AttributeError, TypeError, LookupError, RecursionError):
            return web.Response(status=400, text="the body is not a Slack request\n")
        return await to_aiohttp_response(await app.async_dispatch(parsed))

    await serve(*address, "/slack/events", is_authentic, handle)
