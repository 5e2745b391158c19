"""Keeps a bot running: background replies, retries during an outage, and clean shutdown."""

import asyncio
import signal
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, Self, TypeVar

import aiohttp

from triage.chat.bot import Bot
from triage.chat.logs import LOG, describe, private_logging
from triage.chat.message import Settings

_FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 15
_MOST_ATTEMPTS = 22  # about three minutes
_GRACE_SECONDS = 10

T = TypeVar("T")


def run_until_stopped(main: Coroutine[Any, Any, None]) -> None:
    async def stoppable() -> None:
        task = asyncio.create_task(main)
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        with suppress(asyncio.CancelledError):
            await task

    with private_logging():
        asyncio.run(stoppable())


def _pause(failures: int) -> float:
    return min(_FIRST_PAUSE * 1.5 ** min(failures, _MOST_ATTEMPTS), _LONGEST_PAUSE)


async def with_retries(
    send: Callable[[], Awaitable[T]], errors: tuple[type[Exception], ...] = (aiohttp.ClientConnectorError,)
) -> T:
    """Retries `send`, by default only if no connection was made, so that nothing is posted twice."""
    for failures in range(_MOST_ATTEMPTS - 1):
        with suppress(*errors):
            return await send()
        await asyncio.sleep(_pause(failures))
    return await send()


class Outage:
    """Paces attempts to reconnect, and logs only the start and the end."""

    def __init__(self, service: str) -> None:
        self._service = service
        self._failures = 0

    async def wait(self, reason: str) -> None:
        if not self._failures:
            LOG.warning("no connection to %s (%s); trying again", self._service, reason)
        self._failures += 1
        await asyncio.sleep(_pause(self._failures - 1))

    def end(self) -> None:
        if self._failures:
            LOG.info("%s is back", self._service)
        self._failures = 0


class ServingBot(Bot):
    """A bot with background work, which outlives the request that caused it."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._tasks: set[asyncio.Task[Any]] = set()

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            status = f", status {error.status}" if isinstance(error, aiohttp.ClientResponseError) else ""
            LOG.error("an answer was not delivered: %s%s", describe(error), status)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        """Gives pending answers a grace period, then cancels them."""
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_GRACE_SECONDS)
        for task in self._tasks:
            task.cancel()
        self.close()
