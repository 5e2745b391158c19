"""One event in several of a machine's logs (dmesg, kern.log, the journal) counts once.

Two records are one event if they are in different logs, have the same words, and no clock that both
logs print tells them apart, nor the kernel of their boots. Each event pairs off at most once with each
other log.
"""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from triage.group.events import Event
from triage.group.hosts import is_named
from triage.group.store import EventStore
from triage.group.timeline import Timeline
from triage.read.clock import DERIVED

_SAME_WALL = 2.0  # seconds between two loggers' stamps for one line
_SAME_UPTIME = 300.0  # the uptimes agree, and syslog stamps a boot's messages only once it has started
_OTHER_CLOCK = 15 * 3600.0  # the two may be in different zones
_SHARED = """
CREATE TABLE shared AS SELECT events.* FROM events
JOIN (SELECT host, digest FROM events GROUP BY host, digest HAVING min(log) != max(log)) USING (host, digest)
"""
_TAILS = """
DELETE FROM events AS tail WHERE example IN ({bare}) AND line <= 60 AND EXISTS (
    SELECT 1 FROM events AS whole WHERE whole.frames > 0 AND whole.host = tail.host AND whole.log != tail.log
    AND whole.uptime >= tail.uptime - 1 AND whole.uptime < tail.uptime AND whole.frames >= tail.frames)
"""
_ONE = "rowid = (SELECT rowid FROM events WHERE log = ? AND line = ? AND digest = ?)"


def drop_copies(store: EventStore, timeline: Timeline) -> int:
    """Deletes the copies, joins their boots, and returns how many there were."""
    store.query(_SHARED)
    dropped, rank = 0, {log: number for number, log in enumerate(store.log_order)}
    rows = store.query("SELECT * FROM shared ORDER BY host, digest, log, line")
    # With no clock and no host, nothing says that two files are of one moment.
    placed = (e for e in map(Event._make, rows) if (e.wall, e.uptime) != (None, None) or is_named(e.host))
    for _, same in groupby(placed, attrgetter("host", "digest")):
        logs = [list(events) for _, events in groupby(same, attrgetter("log"))]
        # The copy that is kept is the one with the best clock.
        logs.sort(
            key=lambda events: (events[0].wall is None, events[0].style == DERIVED, rank[events[0].log])
        )
        kept = {_id(event): event for event in logs[0]}
        for events in logs[1:]:
            pairs = list(_pairs_by_kernel(list(kept.values()), events, timeline))
            kept |= {_id(event): event for event in events}
            for first, copy in pairs:
                timeline.join(first, copy)
                del kept[_id(copy)]
                store.query(f"DELETE FROM events WHERE {_ONE}", *_id(copy))
                kept[_id(first)] = best = _completed(first, copy)
                sql = f"UPDATE events SET example = ?, uptime = ?, panicked = ? WHERE {_ONE}"
                store.query(sql, best.example, best.uptime, best.panicked, *_id(first))
            dropped += len(pairs)
    return dropped + _drop_tails(store)


def _id(event: Event) -> tuple[int, int, int]:
    return event.log, event.line, event.digest


def _completed(first: Event, copy: Event) -> Event:
    """Returns the first, with whatever only the copy shows."""
    fuller = max(first, copy, key=attrgetter("frames"))
    uptime = copy.uptime if first.uptime is None else first.uptime
    panicked = first.panicked or copy.panicked
    return first._replace(uptime=uptime, frames=fuller.frames, example=fuller.example, panicked=panicked)


def _drop_tails(store: EventStore) -> int:
    """Deletes the end of a report that dmesg starts in the middle of, if another log has all of it."""
    examples = enumerate(store.examples.items)
    bare = ",".join(str(number) for number, example in examples if example.incident.is_headless)
    if not bare:
        return 0
    store.query("CREATE INDEX stacks ON events (host, uptime) WHERE frames > 0")
    return store.query(_TAILS.format(bare=bare)).rowcount


def _pairs_by_kernel(old: list[Event], new: list[Event], timeline: Timeline) -> Iterator[tuple[Event, Event]]:
    by_kernel: dict[str | None, list[Event]] = {}
    for event in new:
        by_kernel.setdefault(timeline.kernel_of(event), []).append(event)
    free = {_id(event): (event, timeline.kernel_of(event)) for event in old}
    for kernel in sorted(by_kernel, key=lambda kernel: kernel is None):
        possible = [event for event, its in free.values() if not kernel or its in (None, kernel)]
        for first, copy in _pairs(possible, by_kernel[kernel]):
            del free[_id(first)]
            yield first, copy


def _pairs(old: list[Event], new: list[Event]) -> Iterator[tuple[Event, Event]]:
    by_uptime: dict[float | None, tuple[list[Event], list[Event]]] = {None: ([], [])}
    for side, events in enumerate((old, new)):
        for event in events:
            by_uptime.setdefault(event.uptime, ([], []))[side].append(event)
    old_without, new_without = by_uptime.pop(None)
    taken: set[tuple[int, int, int]] = set()
    for same_old, same_new in by_uptime.values():
        if same_old and same_new:
            yield from _by_wall(same_old, same_new, _SAME_UPTIME, taken)
    yield from _by_wall(old_without, new, _SAME_WALL, taken)
    yield from _by_wall(old, new_without, _SAME_WALL, taken)


def _by_wall(
    old: list[Event], new: list[Event], slack: float, taken: set[tuple[int, int, int]]
) -> Iterator[tuple[Event, Event]]:
    def free(events: list[Event], timed: bool | None = None) -> list[Event]:
        return [m for m in events if _id(m) not in taken and timed in (None, m.wall is not None)]

    def take(first: Event, second: Event) -> tuple[Event, Event]:
        taken.update((_id(first), _id(second)))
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
