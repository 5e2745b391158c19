"""Counts what each client asks for, in memory that does not grow with their number."""

import math
import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from triage.errors import FloodError

_MOST_CLIENTS = 10_000


class Rates:
    """A token bucket for each client, which holds a minute's requests."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def spend(self, client: str, per_minute: int) -> None:
        now = self._clock()
        left, then = self._buckets.pop(client, (per_minute, now))
        left = min(per_minute, left + (now - then) * per_minute / 60)
        self._buckets[client] = (left - 1 if left >= 1 else left, now)
        if len(self._buckets) > _MOST_CLIENTS:
            self._buckets.popitem(last=False)
        if left < 1:
            wait = math.ceil((1 - left) * 60 / per_minute)
            raise FloodError(f"more than {per_minute} requests a minute; try again in {wait} s", wait)


class Slots:
    """Refuses, where a semaphore would make a queue without end."""

    def __init__(self, what: str, most: int, most_per_client: int) -> None:
        self._what = what
        self._most = most
        self._most_per_client = most_per_client
        self._held: Counter[str] = Counter()

    @contextmanager
    def hold(self, client: str = "") -> Iterator[None]:
        if self._held[client] >= self._most_per_client or self._held.total() >= self._most:
            raise FloodError(f"too many {self._what} at once; try again shortly")
        self._held[client] += 1
        try:
            yield
        finally:
            self._held[client] -= 1
            if not self._held[client]:
                del self._held[client]
