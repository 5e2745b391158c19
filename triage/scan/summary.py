"""From a ledger's events to one row for each distinct problem. Each problem is matched once."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from kb.base import KnowledgeBase
from kb.entry import VERDICTS
from triage.model import Finding
from triage.scan.identity import distinct_problems, match_once
from triage.scan.ledger import NAMELESS, Ledger, printable_name
from triage.scan.naming import natural
from triage.scan.result import BINS, Blamed, Occurrence, Problem, Skew
from triage.scan.times import span_text

IN_WINDOW = "(wall IS NULL OR wall BETWEEN ? AND ?)"
MOST_BLAMED = 50
_MOST_SUSPECTS = 20_000
_BURST_LINES = 8
_BURST_SECONDS = 1.0
_TOO_CLOSE = 1.0  # seconds
_CRASHES = ("panic", "oops", "bug", "assertion", "hard-lockup")
_NEVER = float("inf")


@dataclass
class _Row:
    findings: dict[int, Finding]  # by the ledger's number
    counts: Counter[int] = field(default_factory=Counter)
    skipped: int = 0
    first: tuple[float, str, int, str] = (_NEVER, "\U0010ffff", 0, "")  # time, file, line, node
    last: float | None = None
    onset: float = _NEVER
    onsets: dict[str, float] = field(default_factory=dict)  # when each node first reported it
    timeline: Counter[tuple[str, int]] = field(default_factory=Counter)


class _Burst(NamedTuple):
    log: int
    line: int
    moment: float | None
    problems: list[int]


@dataclass
class _Suspect:
    nodes: set[str] = field(default_factory=set)
    complaints: int = 0
    first: float = _NEVER


class Summary:
    def __init__(
        self, ledger: Ledger, base: KnowledgeBase, have: Mapping[str, str], window: tuple[float, float]
    ) -> None:
        self._ledger = ledger
        numbers = ledger.query(f"SELECT DISTINCT problem FROM events WHERE {IN_WINDOW}", *window)
        self._findings = {number: match_once(*ledger.example(number), base, have) for (number,) in numbers}
        self._rows = [_Row(members) for members in distinct_problems(self._findings)]
        self._suspects: dict[str, _Suspect] = {}
        self.crashes: dict[str, tuple[float, str]] = {}  # each node's last
        trouble = ",".join(str(number) for number, found in self._findings.items() if not found.is_harmless)
        sql = f"SELECT min(wall), max(wall) FROM events WHERE {IN_WINDOW} AND problem IN ({trouble})"
        [(start, end)] = ledger.query(sql, *window)
        self.span = None if start is None else (start, end)
        self._count(window)

    def _count(self, window: tuple[float, float]) -> None:
        row_of = {number: row for row in self._rows for number in row.findings}
        harmless = {number for number, finding in self._findings.items() if finding.is_harmless}
        bursts: dict[str, _Burst] = {}
        columns = "log, line, problem, node, wall, uptime, waited, blamed, skipped"
        sql = f"SELECT {columns} FROM events WHERE {IN_WINDOW} ORDER BY log, line, rowid"
        for log, line, number, node, wall, uptime, waited, blamed, skipped in self._ledger.query(
            sql, *window
        ):
            row, finding = row_of[number], self._findings[number]
            moment = wall if uptime is None else uptime
            said = _burst_so_far(bursts.get(node), log, line, moment, number)
            bursts[node] = _Burst(log, line, moment, [*said, number])
            is_message = finding.incident.kind == "message"
            if (
                is_message
                and not finding.matches
                and any(_explains(self._findings[n], finding) for n in said)
            ):
                continue
            if wall is not None and finding.incident.kind in _CRASHES:
                self.crashes[node] = max(self.crashes.get(node, (wall, "")), (wall, finding.title))
            row.skipped += skipped
            same = [earlier for earlier in said if row_of[earlier] is row] if finding.answer else []
            if not same or not (
                is_message or all(self._findings[n].incident.kind == "message" for n in same)
            ):
                self._add(row, number, (log, line, node, wall, waited))
            elif not is_message:  # the message was counted, and the report tells more of the same event
                row.counts.update({same[0]: -1, number: 1})
            if blamed and number not in harmless:
                self._blame(blamed, node, wall, 1 + skipped)

    def _add(self, row: _Row, number: int, event: tuple[Any, ...]) -> None:
        log, line, node, wall, waited = event
        time = _NEVER if wall is None else wall
        row.counts[number] += 1
        if time <= row.first[0]:
            row.first = min(row.first, (time, self._ledger.logs[log].name, line, node))
        row.onsets[node] = min(row.onsets.get(node, time), time)
        if wall is not None:
            row.last, row.onset = max(row.last or wall, wall), min(row.onset, wall - waited)
            if self.span and self.span[0] <= wall <= self.span[1]:
                share = (wall - self.span[0]) / (self.span[1] - self.span[0] or 1)
                row.timeline[_named(node), min(int(share * BINS), BINS - 1)] += 1

    def _blame(self, blamed: str, node: str, wall: float | None, complaints: int) -> None:
        for name in blamed.split():
            if name in self._suspects or len(self._suspects) < _MOST_SUSPECTS:
                suspect = self._suspects.get(name) or self._suspects.setdefault(name, _Suspect())
                suspect.nodes.add(node)
                suspect.complaints += complaints
                suspect.first = min(suspect.first, _NEVER if wall is None else wall)

    def onsets(self) -> list[dict[str, float]]:
        return [{node: time for node, time in row.onsets.items() if time != _NEVER} for row in self._rows]

    def problems(self, skews: Sequence[Skew]) -> list[Problem]:
        """In order of onset, allowing for the clocks that are off."""
        ahead = {skew.host: skew.seconds for skew in skews if skew.lasting}

        def began(row: _Row) -> tuple[Any, ...]:
            first = min(time - ahead.get(node, 0) for node, time in row.onsets.items())
            return first if first == _NEVER else first + row.onset - row.first[0], row.first

        return [_problem(row, skews) for row in sorted((row for row in self._rows if row.counts), key=began)]

    def blamed(self) -> tuple[Blamed, ...]:
        sql = "SELECT value, node FROM notes WHERE subject = 'nid' GROUP BY 1 HAVING min(node) = max(node)"
        owners = dict(self._ledger.query(sql))
        ranked = sorted(self._suspects.items(), key=lambda s: (-len(s[1].nodes), -s[1].complaints, s[0]))
        return tuple(
            Blamed(
                kind, name, named_hosts(s.nodes), s.complaints, _known(s.first), _named(owners.get(name, ""))
            )
            for key, s in ranked[:MOST_BLAMED]
            for kind, _, name in [key.partition("=")]
        )


def _burst_so_far(burst: _Burst | None, log: int, line: int, moment: float | None, number: int) -> list[int]:
    """One event may print several messages in a row. The same one again is a new event."""
    if not burst or burst.log != log or number in burst.problems or len(burst.problems) >= _BURST_LINES:
        return []
    if moment is None or burst.moment is None:
        return burst.problems if line - burst.line <= _BURST_LINES else []
    return burst.problems if abs(moment - burst.moment) <= _BURST_SECONDS else []


def _explains(earlier: Finding, later: Finding) -> bool:
    """Whether an unknown line is just more of a known message. Lustre has one name for all that it says."""
    speaker = later.incident.headline.split()[:1]
    shared = later.incident.headline.startswith(("Lustre", "LNet"))
    return earlier.answer is not None and earlier.incident.headline.split()[:1] == speaker and not shared


def _problem(row: _Row, skews: Sequence[Skew]) -> Problem:
    variants: dict[str, Finding] = {}
    counted = [replace(found, count=row.counts[n]) for n, found in row.findings.items() if row.counts[n]]
    for found in sorted(counted, key=_prominence):
        earlier = variants.get(found.fingerprint)
        variants[found.fingerprint] = (
            replace(earlier, count=earlier.count + found.count) if earlier else found
        )
    example = replace(next(iter(variants.values())), count=row.counts.total(), hosts=named_hosts(row.onsets))
    time, file, line, node = row.first
    first = Occurrence(_known(time), _named(node), printable_name(file), line)
    return Problem(
        example, tuple(variants.values()), row.skipped, first, row.last, _known(row.onset),
        _doubt(row, skews), dict(row.timeline),
    )  # fmt: skip


def _prominence(finding: Finding) -> tuple[bool, int, int]:
    return finding.incident.kind == "message", -VERDICTS.index(finding.verdict), -finding.count


def _doubt(row: _Row, skews: Sequence[Skew]) -> str:
    if len(row.onsets) < 2:
        return ""
    if _NEVER in row.onsets.values():
        return "some hosts' logs have no wall-clock time"
    first, ahead = row.first[3], {skew.host: skew.seconds for skew in skews}
    rivals = sorted((time - ahead.get(node, 0), node) for node, time in row.onsets.items() if node != first)
    time, rival = rivals[0]
    if first in ahead:
        overtaken = time < row.first[0] - ahead[first] and _named(rival)
        return f"its clock is off by about {span_text(ahead[first])}" + f", so perhaps {rival}" * bool(
            overtaken
        )
    if time - row.first[0] >= _TOO_CLOSE:
        return ""
    if rival in ahead:
        return f"the clock of {rival} is off by about {span_text(ahead[rival])}"
    return f"{_named(rival) or 'another host'} reported it within the same second"


def named_hosts(nodes: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(sorted(filter(_named, nodes)), key=natural))


def _named(node: str) -> str:
    return "" if node.startswith(NAMELESS) else node


def _known(time: float) -> float | None:
    return None if time == _NEVER else time
