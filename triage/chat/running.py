"""Keeps a bot running: background replies, retries during an outage, and clean shutdown."""

import asyncio
import signal
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

import aiohttp

from triage.chat.logs import LOG, describe, discreet_logging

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

    with discreet_logging():
        asyncio.run(stoppable())


def pauses() -> Iterator[float]:
    pause = _FIRST_PAUSE
    while True:
        yield pause
        pause = min(1.5 * pause, _LONGEST_PAUSE)


async def persistently(
    send: Callable[[], Awaitable[T]], errors: tuple[type[Exception], ...] = (aiohttp.ClientConnectorError,)
) -> T:
    """Retries `send`, by default only if no connection was made, so that nothing is posted twice."""
    for pause in islice(pauses(), _MOST_ATTEMPTS - 1):
        with suppress(*errors):
            return await send()
        await asyncio.sleep(pause)
    return await send()


class Outage:
    """Paces attempts to reconnect, and logs only the start and the end."""

    def __init__(self, service: str) -> None:
        self._service = service
        self._pauses: Iterator[float] | None = None

    async def wait(self, reason: str) -> None:
        if not self._pauses:
            LOG.warning("no connection to %s (%s); trying again", self._service, reason)
            self._pauses = pauses()
        await asyncio.sleep(next(self._pauses))

    def end(self) -> None:
        if self._pauses:
            LOG.info("%s is back", self._service)
        self._pauses = None


class Background:
    """Work that outlives the request that caused it."""

    def __init__(self) -> None:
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

    async def finish(self) -> None:
        """Gives pending answers a grace period, then cancels them."""
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_GRACE_SECONDS)
        for task in self._tasks:
            task.cancel()
