"""Places stored events in their boots. Two logs of one host share a boot if they share an event."""

from bisect import bisect_right
from collections.abc import Iterable
from heapq import merge
from operator import attrgetter, itemgetter

from triage.group.boots import Boot, BootTracker
from triage.group.events import Event
from triage.group.store import EventStore
from triage.parse.parser import Banner


class Timeline:
    def __init__(self, store: EventStore) -> None:
        self._changes: dict[tuple[int, str], list[tuple[int, Boot, dict[str, str]]]] = {}  # by log and host
        self._logs: dict[str, list[int]] = {}  # by host
        self._same: dict[Boot, Boot] = {}
        self._eventful: set[Boot] = set()
        tracker = BootTracker()  # one for all the logs, since a rotated log goes on in the next
        for log in store.log_order:
            items: Iterable[Banner | Event] = merge(
                store.banners(log), store.events(log), key=attrgetter("line")
            )
            for item in items:
                if isinstance(item, Banner):
                    boot = tracker.add_banner(item)
                else:
                    boot = tracker.add_event(item, store.examples.items[item.example].incident.kernel)
                    self._eventful.add(boot)
                self._record(log, item, boot)
        self.versions = {name: v for boot in tracker.current.values() for name, v in boot.versions.items()}
        self.boots = 1

    def _record(self, log: int, item: Banner | Event, boot: Boot) -> None:
        changes = self._changes.setdefault((log, item.host), [])
        if not changes:
            self._logs.setdefault(item.host, []).append(log)
        if not changes or changes[-1][2] is not boot.versions:
            changes.append((item.line, boot, boot.versions))

    def _at(self, log: int, host: str, line: int) -> tuple[int, Boot, dict[str, str]]:
        changes = self._changes[log, host]
        return changes[max(bisect_right(changes, line, key=itemgetter(0)) - 1, 0)]

    def _root(self, boot: Boot) -> Boot:
        while boot in self._same:
            boot = self._same[boot]
        return boot

    def join(self, first: Event, second: Event) -> None:
        """Records that two events, copies of each other, were in one boot."""
        roots = {self._root(self._at(event.log, event.host, event.line)[1]) for event in (first, second)}
        earlier, *later = sorted(roots, key=attrgetter("number"))
        self._same |= dict.fromkeys(later, earlier)

    def renumber(self) -> None:
        """Closes the gaps that joining left. A boot with no event counts only in the log with most boots."""
        for host, logs in self._logs.items():
            by_log = [{boot for _, boot, _ in self._changes[log, host]} for log in logs]
            counted = max(by_log, key=len).union(*(boots & self._eventful for boots in by_log))
            for number, boot in enumerate(sorted(set(map(self._root, counted)), key=attrgetter("number"))):
                boot.number, self.boots = number, max(self.boots, number + 1)

    def boot_at(self, log: int, host: str, line: int) -> int:
        return self._root(self._at(log, host, line)[1]).number

    def versions_at(self, log: int, host: str, line: int) -> dict[str, str]:
        """Returns the versions that a host was running. Its other logs count if they leave no choice."""
        _, boot, own = self._at(log, host, line)
        if boot is not self._changes[log, host][-1][1]:
            return own
        elsewhere: dict[str, set[str]] = {}
        for other in self._logs[host]:
            for _, _, versions in self._changes[other, host] if other != log else ():
                for component, version in versions.items():
                    elsewhere.setdefault(component, set()).add(version)
        agreed = {component: next(iter(same)) for component, same in elsewhere.items() if len(same) == 1}
        return agreed | own if len({agreed.get("linux"), own.get("linux")} - {None}) < 2 else own
