"""Runs one job of a scan. It returns one example of each problem, and a small row for each repeat."""

import pickle
import threading
import zlib
from collections.abc import Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from kb.base import KnowledgeBase
from kb.errors import TriageError
from triage import __version__
from triage.analysis import make_parser, open_knowledge
from triage.group.repeats import MOST_GROUPS, evidence_key
from triage.model import Incident
from triage.parse.parser import Parser
from triage.parse.signature import fingerprint_of, sign
from triage.scan.blame import blamed_by
from triage.scan.plan import Task, Unread
from triage.scan.reading import Piece, read_pieces
from triage.scan.stamps import is_skip_note, sample_stamps, skipped_after
from triage.scan.times import read_wall

_NO_TIME = (None, None, None)
_LONGEST_WAIT = 30 * 86400  # seconds; a watchdog that says more has had its clock jump
_held = threading.local()


class Setup(NamedTuple):
    """Enough for another process to open the same knowledge, and to check that it has."""

    db: Path | None
    corpus: bool
    checksum: int

    @classmethod
    def of(cls, base: KnowledgeBase) -> "Setup":
        anchors = [database.checksum() for database in base.databases]
        db = Path(base.site.name).absolute() if base.site else None
        return cls(db, base.corpus is not None, zlib.crc32(ascii((__version__, anchors)).encode()))


class Job(NamedTuple):
    task: Task
    exact: bool  # read every line's stamp
    parse: bool = True


class Rows(NamedTuple):
    """Of one block, for the ledger's tables."""

    events: list[tuple[Any, ...]]
    notes: list[tuple[int, str, str, str]]
    last_lines: list[tuple[Any, ...]]
    lags: list[tuple[str, float]]


class Read(NamedTuple):
    log: str
    modified: float
    offset: int
    lines: int
    exact: bool
    packed: bytes

    def rows(self) -> Rows:
        return Rows(*pickle.loads(zlib.decompress(self.packed)))


class Example(NamedTuple):
    incident: Incident
    log: str
    offset: int


@dataclass
class Outcome:
    job: Job
    reads: list[Read] = field(default_factory=list)
    examples: dict[Hashable, Example] = field(
        default_factory=dict
    )  # an event's problem is an index into this
    unread: list[Unread] = field(default_factory=list)
    dropped: int = 0


def run_elsewhere(setup: Setup, job: Job) -> Outcome:
    """The entry point of another process. Each of its threads keeps a parser between jobs."""
    if getattr(_held, "setup", None) != setup:
        opened = open_knowledge(setup.db, setup.corpus)
        base = opened if setup.db else KnowledgeBase(opened.corpus, None)
        if Setup.of(base).checksum != setup.checksum:
            raise TriageError("a worker has another release, corpus or database; give all the same ones")
        _held.setup, _held.parser = setup, make_parser(base)
    return run_job(_held.parser, job)


def run_job(parser: Parser, job: Job) -> Outcome:
    worker = _Worker(parser, job)
    for part in job.task:
        for piece in read_pieces(part, worker.outcome.unread.append):
            worker.read(piece)
    return worker.outcome


class _Worker:
    def __init__(self, parser: Parser, job: Job) -> None:
        self.outcome = Outcome(job)
        self._parser = parser
        self._numbers: dict[Hashable, int] = {}
        self._by_templates: dict[Hashable, int] = {}
        self._room = {True: MOST_GROUPS, False: MOST_GROUPS}

    def read(self, piece: Piece) -> None:
        job, block = self.outcome.job, piece.block
        stamps = sample_stamps(block, job.exact)
        rows = Rows([], [], [tuple(item) for item in stamps.last_lines], stamps.lags)
        if job.parse:
            self._parse(piece, rows)
        packed = zlib.compress(pickle.dumps(tuple(rows)), 1)
        self.outcome.reads.append(
            Read(piece.log, piece.modified, piece.offset, piece.lines, stamps.exact, packed)
        )

    def _parse(self, piece: Piece, rows: Rows) -> None:
        block = piece.block._replace(alone=False)  # nobody chose these lines, however few they are
        parsed = self._parser.parse(block)
        skipped = skipped_after(block, parsed.incidents)
        for incident in parsed.incidents:
            if not is_skip_note(incident) and (event := self._event(incident, piece)):
                rows.events.append((*event, skipped.get(incident.line, 0)))
        rows.notes.extend((aside.line, aside.host, aside.component, aside.version) for aside in parsed.asides)
        rows.notes.extend(
            (
                banner.line,
                banner.host,
                "boot" if banner.boot else f"version {banner.component}",
                banner.version,
            )
            for banner in parsed.banners
        )

    def _event(self, incident: Incident, piece: Piece) -> tuple[Any, ...] | None:
        if (number := self._problem(incident, piece)) is None:
            self.outcome.dropped += 1
            return None
        stamp, facts = incident.stamp, incident.facts
        # What two logs of one machine would both print, even if one of them lost the end of the report.
        words = f"{incident.headline[:120]} {facts.get('pid')}"
        if incident.kind == "backtrace":
            words += " ".join(frame.function for frame in incident.frames[:8])
        return (
            number, incident.line, stamp.host, *(read_wall(stamp.wall) or _NO_TIME), stamp.uptime,
            zlib.crc32(words.encode("utf-8", "replace")), len(incident.frames),
            min(facts.get("waited_seconds", 0), _LONGEST_WAIT), blamed_by(incident),
        )  # fmt: skip

    def _problem(self, incident: Incident, piece: Piece) -> int | None:
        is_message = incident.kind == "message"
        # A known message is told by its templates, so a flood of them need not each be signed.
        said = is_message and tuple(message.template for message in incident.hits if message.central)
        if said and (number := self._by_templates.get((said, incident.names))) is not None:
            return number
        signature = sign(incident)
        key = evidence_key(incident, signature, fingerprint_of(incident, signature))
        if key not in self._numbers:
            if not self._room[is_message]:
                return None
            self._room[is_message] -= 1
            self._numbers[key] = len(self._numbers)
            self.outcome.examples[key] = Example(incident, piece.log, piece.offset)
        if said:
            self._by_templates[said, incident.names] = self._numbers[key]
        return self._numbers[key]
