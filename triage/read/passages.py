"""Lines without their prefixes, sorted by who printed them."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate, groupby
from operator import itemgetter

from triage.model import Stamp
from triage.read.prefixes import (
    BODY,
    HOST,
    QUOTE,
    UPTIME,
    WALL,
    Emitter,
    Row,
    has_inner_prefix,
    split_any,
    split_usual,
)

GAP = "\f"  # a line that stands for all those left out between two windows
_NO_PREFIX: Row = ("", "", "", "", "")
_RELAYS = ("conman", "dmesg", "journal", "klogd", "netconsole", "qemu")  # programs that log a console
_NOBODY = Emitter()


class Passage:
    """One emitter's lines, with single spaces between words.

    `flat` has spaces for line breaks too, at the same offsets as `text`. Patterns run on it, so
    a report reads the same whether it was wrapped, joined into one line, or neither.
    """

    def __init__(self, host: str, from_kernel: bool) -> None:
        self.host = host
        self.from_kernel = from_kernel
        self.bodies: list[str] = []
        self.numbers: list[int] = []
        self.rows: list[Row] = []
        self.window = -1
        self.text = self.flat = ""
        self.starts: list[int] = []

    def seal(self) -> None:
        self.text, self.flat = "\n".join(self.bodies), " ".join(self.bodies)
        self.starts = list(accumulate([len(body) + 1 for body in self.bodies], initial=0))

    def index(self, offset: int) -> int:
        """Which of `bodies` holds this offset."""
        return bisect_right(self.starts, offset, 1, len(self.bodies)) - 1

    def line(self, offset: int) -> int:
        return self.numbers[self.index(offset)]

    def line_start(self, offset: int, reach: int = 240) -> int:
        start = self.starts[self.index(offset)]
        return start if offset - start <= reach else offset

    def line_end(self, offset: int, reach: int = 240) -> int:
        return min(self.starts[self.index(offset) + 1] - 1, offset + reach)

    def has_prefix(self, index: int) -> bool:
        return any(self.rows[index][:BODY])

    def uptime(self, offset: int) -> float | None:
        printed = self.rows[self.index(offset)][UPTIME]
        return float(printed) if printed else None

    def stamp(self, offset: int) -> Stamp:
        wall, _, uptime, _, quote = self.rows[self.index(offset)]
        return Stamp(self.host, wall, float(uptime) if uptime else None, quote.count(">"))


def make_passages(windows: Iterable[tuple[int, str]]) -> list[Passage]:
    """From stretches of a log, each with the number of its first line."""
    sorter = _Sorter()
    for first, text in windows:
        sorter.add_window(first, text)
    for passage in sorter.passages.values():
        passage.seal()
    return list(sorter.passages.values())


class _Sorter:
    def __init__(self) -> None:
        self.passages: dict[Emitter, Passage] = {}
        self._hosts: set[str] = set()
        self._window = 0
        self._emitter = _NOBODY
        self._asker = ""
        self._answering: dict[str, str] = {}

    def add_window(self, first: int, text: str) -> None:
        self._window, self._emitter, self._asker, self._answering = first, _NOBODY, "", {}
        number, lines = first, None
        for (host, unusual), run in groupby(split_usual(text), itemgetter(HOST, QUOTE)):
            rows = list(run)
            bodies = [" ".join(row[BODY].split()) for row in rows]
            if unusual or "" in bodies or has_inner_prefix(" ".join(bodies)):
                lines = lines or text.split("\n")
                for offset in range(number - first, number - first + len(rows)):
                    self._add_line(first + offset, lines[offset])
            else:
                self._hosts.add(host)
                self._emitter = Emitter("", host)
                self._extend(bodies, range(number, number + len(rows)), rows)
            number += len(rows)

    def _add_line(self, number: int, line: str) -> None:
        if not line or line.isspace():
            return
        for row, emitter in split_any(line):
            body = " ".join(row[BODY].split())
            # A line that names no emitter and no time continues the one before.
            before = self._emitter
            if any(emitter) or row[WALL]:
                self._emitter = self._settle(emitter, row, body)
            if body:
                self._extend([body], [number], [row])
            if self._emitter.program:  # what follows a program's line may be a pasted report
                self._emitter = before

    def _settle(self, emitter: Emitter, row: Row, body: str) -> Emitter:
        file, host, caller, program = emitter
        if body.startswith("Sending NMI"):  # a CPU that is asked for its stack speaks for the one that asked
            self._asker = caller
        elif caller and self._asker and body.startswith("NMI backtrace"):
            self._answering[caller] = self._asker
        if host:
            self._hosts.add(host)
        elif row[WALL] and body and (first_word := body.partition(" ")[0]) in self._hosts:
            host, program = first_word, "a program that gave no pid"
        return Emitter("" if file.isdigit() else file, host, self._answering.get(caller, caller), program)

    def _extend(self, bodies: list[str], numbers: Iterable[int], rows: list[Row]) -> None:
        passage = self.passages.get(self._emitter)
        if passage is None:
            passage = self.passages[self._emitter] = _passage(self._emitter)
        elif passage.window != self._window:
            passage.bodies.append(GAP)
            passage.numbers.append(self._window)
            passage.rows.append(_NO_PREFIX)
        passage.window = self._window
        passage.bodies += bodies
        passage.numbers += numbers
        passage.rows += rows


def _passage(emitter: Emitter) -> Passage:
    """pdsh and clush put a node's name where grep puts a file's."""
    name = emitter.file
    is_node = "/" not in name and "." not in name and name not in ("messages", "syslog", "dmesg", "kern")
    return Passage(
        emitter.host or (name if is_node else ""),
        from_kernel=not emitter.program or emitter.program.startswith(_RELAYS),
    )
