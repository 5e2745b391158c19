"""Every event of a scan, in a temporary database, so that memory does not grow with the logs."""

import sqlite3
import time
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any

from triage.group.repeats import MOST_GROUPS
from triage.model import Incident
from triage.scan.naming import home_of, short_names
from triage.scan.plan import Task, Unread
from triage.scan.times import DAY, DERIVED, YEARLESS, ZONED, with_year
from triage.scan.work import Example, Outcome

NAMELESS = "?"  # starts the stand-in name of a machine whose logs do not name it
_NO_NAMES = ("", "localhost", "localhost.localdomain")
_RAW = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -16000;
CREATE TABLE raw_events (log, offset, problem, line, host, wall, style, zone, uptime, words, frames, waited,
                        blamed, skipped);
CREATE TABLE raw_notes (log, offset, line, host, subject, value);
CREATE TABLE raw_stamps (log, host, wall, style, zone);
CREATE TABLE raw_lags (log, host, lag);
"""
# The same with whole line numbers, each machine under one name, and times on one line.
_SETTLED = """
DROP TABLE IF EXISTS stamps;
CREATE TABLE stamps AS
    SELECT log, node(log, host) AS node, placed(log, wall, style, zone) AS wall FROM raw_stamps;
CREATE TABLE IF NOT EXISTS events AS
    SELECT log, line + lines_before(log, offset) AS line, problem, node(log, host) AS node,
           placed(log, wall, style, zone) AS wall, style, uptime, words, frames, waited, blamed, skipped
    FROM raw_events;
CREATE TABLE IF NOT EXISTS notes AS
    SELECT log, line + lines_before(log, offset) AS line, node(log, host) AS node, subject, value
    FROM raw_notes;
CREATE INDEX IF NOT EXISTS notes_by_node ON notes (node);
CREATE TABLE IF NOT EXISTS lags AS SELECT node(log, host) AS node, lag FROM raw_lags;
"""


@dataclass
class Log:
    name: str
    modified: float
    lines: dict[int, int] = field(default_factory=dict)  # in each slice, by its offset
    sampled: set[Task] = field(default_factory=set)  # those that did not read every stamp


class Ledger:
    def __init__(self) -> None:
        self.db = sqlite3.connect("")
        self.db.executescript(_RAW)
        self.logs: list[Log] = []
        self.unread: set[Unread] = set()
        self.dropped = 0
        self.zone: int | None = None  # of the time line, if any log prints one
        self.examples: list[Example] = []  # by problem
        self._logs: dict[str, int] = {}
        self._problems: dict[Hashable, int] = {}
        self._room = {True: MOST_GROUPS, False: MOST_GROUPS}
        self._before: dict[tuple[int, int], int] = {}
        self._nodes: dict[tuple[int, str], str] = {}

    def query(self, sql: str, *parameters: Any) -> Iterator[Any]:
        return self.db.execute(sql, parameters)

    def add(self, outcome: Outcome) -> None:
        self.unread.update(outcome.unread)
        self.dropped += outcome.dropped
        problems = [self._problem(key, example) for key, example in outcome.examples.items()]
        for read in outcome.reads:
            number = self._logs.setdefault(read.log, len(self.logs))
            if number == len(self.logs):
                self.logs.append(Log(read.log, read.modified or time.time()))
            self.logs[number].lines[read.offset] = read.lines
            if not read.exact:
                self.logs[number].sampled.add(outcome.job.task)
            rows = read.rows()
            events = [
                (problems[event[0]], *event[1:]) for event in rows.events if problems[event[0]] is not None
            ]
            self.dropped += len(rows.events) - len(events)
            self._insert("raw_events", f"{number}, {read.offset}", events)
            self._insert("raw_notes", f"{number}, {read.offset}", rows.notes)
            self._insert("raw_stamps", f"{number}", rows.last_lines)
            self._insert("raw_lags", f"{number}", rows.lags)

    def _insert(self, table: str, numbers: str, rows: list[Any]) -> None:
        if rows:
            self.db.executemany(f"INSERT INTO {table} VALUES ({numbers}{', ?' * len(rows[0])})", rows)

    def _problem(self, key: Hashable, example: Example) -> int | None:
        if (number := self._problems.get(key)) is not None:
            self.examples[number] = min(self.examples[number], example, key=example_place)
            return number
        is_message = example.incident.kind == "message"
        if not self._room[is_message]:
            return None
        self._room[is_message] -= 1
        self.examples.append(example)
        return self._problems.setdefault(key, len(self._problems))

    def settle(self) -> None:
        """Once every log has been read. It may be called again after more stamps have been added."""
        for number, log in enumerate(self.logs):
            total = 0
            for offset, lines in sorted(log.lines.items()):
                self._before[number, offset], total = total, total + lines
        self._name_nodes()
        stamps = (
            "(SELECT wall, style, zone FROM raw_stamps UNION ALL SELECT wall, style, zone FROM raw_events)"
        )
        zones = Counter(
            dict(self.query(f"SELECT zone, count(*) FROM {stamps} WHERE style = ? GROUP BY 1", ZONED))
        )
        self.zone = zone = zones.most_common(1)[0][0] if zones else None
        [(dated,)] = self.query(f"SELECT max(wall) FROM {stamps} WHERE style != ? AND wall > 1e9", YEARLESS)
        # Syslog prints no year. A copy has a new date, so the logs that do print one are heeded too.
        latest = [min(log.modified + 2 * DAY, (dated or 8e9) + 183 * DAY) for log in self.logs]

        def placed(log: int, wall: float | None, style: int, east: int) -> float | None:
            if wall is None:
                return None
            if style == YEARLESS:
                return with_year(wall, max(latest[log], 4 * 366 * DAY))
            return wall + (zone or 0) - east if style == ZONED else wall

        self.db.create_function("placed", 4, placed)
        self.db.create_function("node", 2, lambda *key: self._nodes[key])
        self.db.create_function("lines_before", 2, lambda *key: self._before[key])
        self.db.executescript(_SETTLED)

    def _name_nodes(self) -> None:
        tables = ("raw_events", "raw_notes", "raw_stamps", "raw_lags")
        pairs = list(
            self.query(" UNION ".join(f"SELECT DISTINCT log, host FROM {table}" for table in tables))
        )
        homes = [home_of(printable_name(log.name)) for log in self.logs]
        short = short_names({host for _, host in pairs} | {home.host for home in homes})
        in_log: dict[int, set[str]] = {}
        in_place: dict[str, set[str]] = {}
        for log, host in pairs:
            if host not in _NO_NAMES:
                in_log.setdefault(log, set()).add(short.get(host, host))
                in_place.setdefault(homes[log].place, set()).add(short.get(host, host))
        for log, host in pairs:
            place, named = homes[log]
            named = "" if log in in_log else named  # a log that hosts share is no one's own
            around = in_log.get(log) or in_place.get(place, set())
            if host in _NO_NAMES:
                guess = next(iter(around)) if len(around) == 1 else short.get(named, named)
                self._nodes.setdefault((log, host), guess or NAMELESS + place)
            else:
                self._nodes.setdefault((log, host), short.get(host, host))

    def example(self, problem: int) -> tuple[Incident, dict[str, str]]:
        """The problem's first incident in the order of the files, and the versions its host was running."""
        incident, name, offset = self.examples[problem]
        log = self._logs[name]
        incident = _moved(incident, self._before[log, offset])
        node = self._nodes[log, incident.stamp.host]
        own: dict[str, str] = {}
        elsewhere: dict[str, set[str]] = {}
        sql = "SELECT log, line, subject, value FROM notes WHERE node = ? ORDER BY log, line"
        rebooted = False
        for noted_in, line, subject, value in self.query(sql, node):
            if subject != "boot" and not subject.startswith("version "):
                continue
            component = subject.partition(" ")[2] or "linux"
            if noted_in != log:
                elsewhere.setdefault(component, set()).add(value)
            elif rebooted or (subject == "boot" and line > incident.line):
                rebooted = True
            else:
                own = ({} if subject == "boot" else own) | {component: value}
        # Another log may tell of another boot, so it counts only if it leaves no choice.
        agreed = {
            name: next(iter(same)) for name, same in elsewhere.items() if len(same) == 1 and not rebooted
        }
        if incident.kernel and agreed.get("linux", incident.kernel) != incident.kernel:
            agreed = {}
        return incident._replace(file=printable_name(name)), agreed | own

    def uses_dmesg_times(self) -> bool:
        return any(self.query("SELECT 1 FROM events WHERE style = ? LIMIT 1", DERIVED))


def printable_name(name: str) -> str:
    """A file's name need not be valid UTF-8."""
    return name.encode("utf-8", "replace").decode()


def example_place(example: Example) -> tuple[str, int, int]:
    return example.log, example.offset, example.incident.line


def _moved(incident: Incident, lines: int) -> Incident:
    return incident._replace(
        line=incident.line + lines,
        last_line=incident.last_line + lines,
        frames=tuple(frame._replace(line=frame.line + lines) for frame in incident.frames),
        hits=tuple(message._replace(line=message.line + lines) for message in incident.hits),
        nearby_hits=tuple(message._replace(line=message.line + lines) for message in incident.nearby_hits),
    )
