"""Runs one job of a scan. It returns one example of each problem, and a small row for each repeat."""

import pickle
import threading
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from kb.base import KnowledgeBase
from kb.errors import TriageError
from triage import __version__
from triage.analysis import make_parser, open_knowledge
from triage.group.events import Example, Examples, event_of, keyed_incidents
from triage.group.store import Rows
from triage.parse.parser import Parser
from triage.scan.blame import blamed_by
from triage.scan.plan import Task, Unread
from triage.scan.reading import Piece, read_pieces
from triage.scan.stamps import sample_stamps, skipped_after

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


class Read(NamedTuple):
    log: str
    modified: float
    offset: int
    lines: int
    exact: bool
    packed: bytes

    def rows(self) -> Rows:
        rows: Rows = pickle.loads(zlib.decompress(self.packed))
        return rows


@dataclass
class Outcome:
    job: Job
    reads: list[Read] = field(default_factory=list)
    examples: Examples = field(default_factory=Examples)  # its events name these by number
    unread: list[Unread] = field(default_factory=list)
    hand_picked: bool = True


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
    outcome = Outcome(job)
    for part in job.task:
        for piece in read_pieces(part, outcome.unread.append):
            stamps = sample_stamps(piece.block, job.exact)
            named = part.source.named and piece.log == part.source.name
            rows = _parse(parser, piece, named, outcome) if job.parse else Rows((), ())
            packed = zlib.compress(pickle.dumps(rows._replace(stamps=stamps.last_lines, lags=stamps.lags)), 1)
            outcome.reads.append(
                Read(piece.log, piece.modified, piece.offset, piece.lines, stamps.exact, packed)
            )
    return outcome


def _parse(parser: Parser, piece: Piece, named: bool, outcome: Outcome) -> Rows:
    """A short log counts as hand-picked only if the user named it."""
    parsed = parser.parse(piece.block._replace(alone=piece.block.alone and named))
    outcome.hand_picked &= parsed.scrap
    skipped = skipped_after(piece.block, parsed.incidents)
    events = []
    for key, incident in keyed_incidents(parsed.incidents):
        number = outcome.examples.number(key, Example(incident, piece.log, piece.offset))
        events.append(event_of(number, incident, blamed_by(incident), skipped.get(incident.line, 0)))
    return Rows(events, [*parsed.banners, *parsed.asides])
