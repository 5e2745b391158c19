"""Splits paths into tasks that can run in any order, on any machine that sees the files."""

import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from triage.errors import InputError
from triage.group.hosts import is_worth_reading
from triage.read.source import is_plain_text

SLICE_BYTES = 4 << 20
STDIN = "-"
_MAX_IN_BATCH = 64
_MAX_STRIPES = 8
_STRIPE_BYTES = 256 << 10  # of compressed data; less is not worth a second reader


class Source(NamedTuple):
    name: str  # as the user would write it
    path: str
    size: int
    modified: float
    named: bool  # on the command line, not found in a folder
    piped: bool = False  # it can be read once, and only by this process


class Slice(NamedTuple):
    """The lines of a plain file that start in these bytes."""

    source: Source
    start: int
    end: int

    @property
    def size(self) -> int:
        return self.end - self.start


class Stripe(NamedTuple):
    """Every `of`th block of a file that must be read from its start: unpacking is the cheap part."""

    source: Source
    number: int = 0
    of: int = 1

    @property
    def size(self) -> int:
        return self.source.size // self.of


Task = tuple[Slice | Stripe, ...]


class Unread(NamedTuple):
    file: str
    reason: str
    damaged: bool = True  # False for a file that is simply no log


def find_sources(paths: Sequence[Path]) -> tuple[list[Source], list[Unread]]:
    """Lists the files to read, each once however many links lead to it, and the unreadable ones."""
    sources: dict[tuple[int, int], Source] = {}
    unread: list[Unread] = []
    for path in dict.fromkeys(map(str, paths)):
        if path == STDIN:
            sources[0, 0] = Source("standard input", STDIN, 0, 0, True, True)
            continue
        for name in _walk(path, unread) if os.path.isdir(path) else [path]:  # noqa: PTH112 - never raises
            try:
                status = Path(name).stat()
            except OSError as error:
                unread.append(Unread(name, error.strerror or str(error)))
                continue
            regular, named = stat.S_ISREG(status.st_mode), name == path
            if regular or named:  # a pipe met in a folder would block for ever
                source = Source(
                    name, str(Path(name).absolute()), status.st_size, status.st_mtime, named, not regular
                )
                sources.setdefault((status.st_dev, status.st_ino), source)
    return list(sources.values()), unread


def _walk(top: str, unread: list[Unread]) -> Iterator[str]:
    def note(error: OSError) -> None:
        unread.append(Unread(str(error.filename), error.strerror or str(error)))

    for folder, folders, files in os.walk(top, onerror=note):
        folders[:] = sorted(name for name in folders if name != ".git")
        yield from filter(is_worth_reading, (str(Path(folder, name)) for name in sorted(files)))


def make_tasks(sources: Sequence[Source], workers: int) -> list[Task]:
    """Returns the tasks, long ones first, so that no core is left to finish one alone."""
    total = sum(source.size for source in sources) or 1
    long: list[Task] = []
    slices: list[Task] = []
    batches: list[list[Stripe]] = []
    room = 0
    for source in sources:
        share = min(round(workers * source.size / total), source.size // _STRIPE_BYTES, _MAX_STRIPES)
        if source.piped:
            long.append((Stripe(source),))
        elif source.size > SLICE_BYTES and _can_slice(source):
            starts = range(0, source.size, SLICE_BYTES)
            slices += [(Slice(source, at, min(at + SLICE_BYTES, source.size)),) for at in starts]
        elif source.size > SLICE_BYTES or (share > 1 and not _can_slice(source)):
            long += [(Stripe(source, number, max(share, 1)),) for number in range(max(share, 1))]
        else:
            if room <= 0 or len(batches[-1]) == _MAX_IN_BATCH:
                batches.append([])
                room = min(SLICE_BYTES, total // (4 * workers) + 1)
            batches[-1].append(Stripe(source))
            room -= source.size
    return [*sorted(long, key=lambda task: -task[0].size), *map(tuple, batches), *slices]


def _can_slice(source: Source) -> bool:
    try:
        with Path(source.path).open("rb") as file:
            head = file.read(16384)
        return is_plain_text(head) and b"\n" in head
    except (OSError, InputError):  # the task that reads it whole reports the error
        return False
