"""One event in several of a machine's logs (dmesg, kern.log, the journal) counts once.

Two events are one event if they are in different logs, have the same words, and no clock that both
logs print tells them apart. Each event pairs off at most once with each other log.
"""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from triage.scan.ledger import Ledger
from triage.scan.times import DERIVED

_SAME_WALL = 2.0  # seconds between two loggers' stamps for one line
_SAME_UPTIME = 300.0  # the uptimes agree, and syslog stamps a boot's messages only once it has started
_OTHER_CLOCK = 15 * 3600.0  # the two may be in different zones
_SHARED = """
CREATE TABLE shared AS SELECT events.rowid AS id, events.* FROM events
JOIN (SELECT node, words FROM events GROUP BY node, words HAVING min(log) != max(log)) USING (node, words)
"""
_TAILS = """
DELETE FROM events AS tail WHERE problem IN ({bare}) AND line <= 60 AND EXISTS (
    SELECT 1 FROM events AS whole WHERE whole.frames > 0 AND whole.node = tail.node AND whole.log != tail.log
    AND whole.uptime >= tail.uptime - 1 AND whole.uptime < tail.uptime AND whole.frames >= tail.frames)
"""


class _Event(NamedTuple):
    id: int
    node: str
    words: int
    log: int
    wall: float | None
    style: int | None
    uptime: float | None
    frames: int
    problem: int


def drop_copies(ledger: Ledger) -> int:
    """Returns how many were dropped."""
    if len(ledger.logs) < 2:
        return 0
    ledger.query(_SHARED)
    dropped = 0
    rows = ledger.query(f"SELECT {', '.join(_Event._fields)} FROM shared ORDER BY node, words, log, line")
    for _, same in groupby(map(_Event._make, rows), attrgetter("node", "words")):
        logs = [list(events) for _, events in groupby(same, attrgetter("log"))]
        # The copy that is kept is the one with the best clock.
        logs.sort(key=lambda m: (m[0].wall is None, m[0].style == DERIVED, ledger.logs[m[0].log].name))
        kept = {event.id: event for event in logs[0]}
        for events in logs[1:]:
            pairs = list(_pairs(list(kept.values()), events))
            kept |= {event.id: event for event in events}
            for first, copy in pairs:
                del kept[copy.id]
                ledger.query("DELETE FROM events WHERE rowid = ?", copy.id)
                fuller = max(first, copy, key=attrgetter("frames"))
                uptime = copy.uptime if first.uptime is None else first.uptime
                kept[first.id] = first._replace(uptime=uptime, frames=fuller.frames, problem=fuller.problem)
                if fuller.problem != first.problem:
                    ledger.query("UPDATE events SET problem = ? WHERE rowid = ?", fuller.problem, first.id)
            dropped += len(pairs)
    return dropped + _drop_tails(ledger)


def _drop_tails(ledger: Ledger) -> int:
    """The kernel's buffer forgets its oldest lines, so dmesg may start in the middle of a report."""
    kinds = {number: example.incident.kind for number, example in enumerate(ledger.examples)}
    bare = ",".join(str(number) for number, kind in kinds.items() if kind == "backtrace")
    if not bare:
        return 0
    ledger.query("CREATE INDEX stacks ON events (node, uptime) WHERE frames > 0")
    return ledger.db.execute(_TAILS.format(bare=bare)).rowcount


def _pairs(old: list[_Event], new: list[_Event]) -> Iterator[tuple[_Event, _Event]]:
    by_uptime: dict[float | None, tuple[list[_Event], list[_Event]]] = {None: ([], [])}
    for side, events in enumerate((old, new)):
        for event in events:
            by_uptime.setdefault(event.uptime, ([], []))[side].append(event)
    old_without, new_without = by_uptime.pop(None)
    taken: set[int] = set()
    for same_old, same_new in by_uptime.values():
        if same_old and same_new:
            yield from _by_wall(same_old, same_new, _SAME_UPTIME, taken)
    yield from _by_wall(old_without, new, _SAME_WALL, taken)
    yield from _by_wall(old, new_without, _SAME_WALL, taken)


def _by_wall(
    old: list[_Event], new: list[_Event], slack: float, taken: set[int]
) -> Iterator[tuple[_Event, _Event]]:
    def free(events: list[_Event], timed: bool | None = None) -> list[_Event]:
        return [m for m in events if m.id not in taken and timed in (None, m.wall is not None)]

    def take(first: _Event, second: _Event) -> tuple[_Event, _Event]:
        taken.update((first.id, second.id))
        return first, second

    if not old or not new:
        return
    for loosely in (False, True):
        left, right = (sorted(free(events, True), key=attrgetter("wall")) for events in (old, new))
        while left and right:
            apart = (left[-1].wall or 0) - (right[-1].wall or 0)
            if abs(apart) <= (_OTHER_CLOCK if loosely and left[-1].style != right[-1].style else slack):
                yield take(left.pop(), right.pop())
            else:
                (left if apart > 0 else right).pop()
    # With no clock in common, the shorter log holds the latest events: dmesg forgets the oldest.
    yield from map(take, free(old)[::-1], free(new, False)[::-1])
    yield from map(take, free(old, False)[::-1], free(new)[::-1])
