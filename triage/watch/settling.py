"""Buffers a live log's latest lines until their incidents are complete, as a report has no end marker."""

import codecs
from collections import deque
from operator import attrgetter

from triage.model import Incident
from triage.parse.parser import Banner, Parser
from triage.read.blocks import LOOK_AHEAD, LOOK_BEHIND, Block
from triage.read.markup import unpack

QUIET_SECONDS = 1.0  # with nothing added to it, an incident is complete
_STACK_SECONDS = 3.0  # a headline may wait this long for its stack
_PARSE_EVERY = 0.25  # seconds
_PARSE_BYTES = 1 << 20
_MAX_BUFFERED = 4 * LOOK_AHEAD  # an incident that is still growing after this much is reported as it stands
_LONGEST_LINE = 64 << 10


class Settler:
    def __init__(self, parser: Parser) -> None:
        self._parser = parser
        self.hand_picked = False  # the whole input was a few lines, and has ended
        self._partial = b""
        self._lines: list[bytes] = []  # finished lines, kept as context, and then the pending ones
        self._arrivals: deque[float] = deque()  # when each pending line arrived
        self._first = 1  # the number of `_lines[0]`
        self._open = 1  # the number of the first pending line
        self._reported: set[tuple[int, str]] = set()
        self._unparsed_bytes = 0
        self._parsed_at = self._received_at = float("-inf")

    def feed(self, data: bytes, now: float) -> list[Incident | Banner]:
        """Adds data and returns what is now complete. Call it with no data too, as time passes."""
        if data:
            self._received_at = now
            text = self._partial + data
            cut = text.rfind(b"\n") + 1
            if len(text) - cut > _LONGEST_LINE:
                cut = len(text)
            self._partial = text[cut:]
            self._add(text[:cut], now)
        elif self._partial and now - self._received_at >= _STACK_SECONDS:  # a crash cut the line short
            self._add(self._partial, self._received_at)
            self._partial = b""
        due = self._unparsed_bytes >= _PARSE_BYTES or now - self._parsed_at >= _PARSE_EVERY
        return self._settled(now) if due and self._arrivals else []

    def finish(self) -> list[Incident | Banner]:
        self._add(self._partial, 0)
        self._partial = b""
        return self._settled(float("inf")) if self._arrivals else []

    def _add(self, text: bytes, now: float) -> None:
        if text:
            lines = unpack(text.removeprefix(codecs.BOM_UTF8)).removesuffix(b"\n").split(b"\n")
            self._lines += lines
            self._arrivals.extend([now] * len(lines))
            self._unparsed_bytes += len(text)

    def _settled(self, now: float) -> list[Incident | Banner]:
        self._parsed_at, self._unparsed_bytes = now, 0
        end = self._first + len(self._lines)
        alone = now == float("inf") and self._open == 1
        parsed = self._parser.parse(
            Block(b"\n".join([*self._lines, b""]), self._first, range(self._open, end), alone)
        )
        self.hand_picked = parsed.scrap
        arrivals = list(self._arrivals)
        # What lies this far back is complete however fast it came, as when a backlog is read.
        passed, overdue = self._line_before(LOOK_AHEAD), self._line_before(_MAX_BUFFERED)
        first_recent = next((n for n, at in enumerate(arrivals, self._open) if now - at < QUIET_SECONDS), end)
        done = max(first_recent, passed)
        events: list[Incident | Banner] = [banner for banner in parsed.banners if banner.line < done]
        for incident in parsed.incidents:  # in order, so a backlog is reported in order too
            wait = QUIET_SECONDS if incident.frames or incident.kind == "message" else _STACK_SECONDS
            quiet = now - arrivals[min(max(incident.last_line, incident.line), end - 1) - self._open] >= wait
            if quiet or incident.line < overdue or (incident.last_line < passed and incident.line < done):
                events.append(incident)
            else:
                done = min(done, incident.line)
        events = [event for event in events if _identity(event) not in self._reported]
        self._reported = {seen for seen in (*self._reported, *map(_identity, events)) if seen[0] >= done}
        self._forget(max(done, self._open))
        return sorted(events, key=attrgetter("line"))

    def _line_before(self, size: int, number: int | None = None) -> int:
        """Returns the number of the line `size` bytes before line `number`, or before the end."""
        index = len(self._lines) if number is None else number - self._first
        while index and size > 0:
            index -= 1
            size -= len(self._lines[index]) + 1
        return self._first + index

    def _forget(self, done: int) -> None:
        for _ in range(done - self._open):
            self._arrivals.popleft()
        first = self._line_before(LOOK_BEHIND // 3, done)
        del self._lines[: first - self._first]
        self._first, self._open = first, done


def _identity(event: Incident | Banner) -> tuple[int, str]:
    return event.line, event.component if isinstance(event, Banner) else event.kind
