"""An update: reads the sources, merges what they give into the index in use, and swaps that in."""

import glob
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from kb.compiled import open_compiled
from kb.database import Database
from kb.errors import DatabaseError, TriageError
from kb.history import open_shipped_history, updated_history, write_history
from kb.sources.scratch import scratch_database
from triage.history.checking import checked_index
from triage.history.merging import Merger, Totals
from triage.history.reading import Progress, Reader, counted
from triage.history.releases import add_releases
from triage.history.sources import Local, Public
from triage.history.workspace import Workspace, locked, read_mined
from triage.match.indexing import INDEXER


class Outcome(NamedTuple):
    totals: Totals | None  # None if no source could be read
    written: bool
    failed: list[str]


def own_index() -> Path:
    """The file that an update replaces, unless it is given another."""
    return Path(os.environ.get("TRIAGE_HISTORY") or updated_history())


def run_update(
    sources: Sequence[Public | Local], target: Path, work: Workspace, progress: Progress
) -> Outcome:
    with ExitStack() as stack:
        locks = [stack.enter_context(locked(work.lock))]
        if (
            target.resolve() == own_index().resolve()
        ):  # which an update with another work folder may be writing
            locks.append(stack.enter_context(locked(target.with_name(f".{target.name}.lock"))))
        progress.status("checking the index in use")
        earlier = stack.enter_context(_earlier_indexes(target))
        reader = Reader(work, progress, locks)
        failed = _read_all(reader, sources, progress)
        if len(failed) == len(sources):
            return Outcome(None, False, failed)
        merger = _merge(stack.enter_context(scratch_database()), earlier, reader, progress)
        totals = merger.finish()
        is_current = bool(earlier) and Path(earlier[0].name) == target and earlier[0].is_indexed_by(INDEXER)
        if is_current and not totals.added and not totals.changed:
            return Outcome(totals, False, failed)
        for leftover in target.parent.glob(f".{glob.escape(target.name)}.{'[0-9a-f]' * 8}*"):  # of a kill
            leftover.unlink()
        entries = counted(merger.entries(), f"indexing: {{:,}} of {totals.records:,} records", progress)
        # An older date, from a clock that is wrong, would leave the shipped index in use.
        date = max([time.strftime("%Y-%m-%d", time.gmtime()), *(index.meta("date") for index in earlier)])
        write_history(entries, target.resolve(), INDEXER, date)
        return Outcome(totals, True, failed)


@contextmanager
def _earlier_indexes(target: Path) -> Iterator[list[Database]]:
    """Opens the index in use, and after it the others whose records must not be lost."""
    if not os.access(target.parent, os.W_OK) or not target.parent.is_dir():
        raise TriageError(f"cannot write {target}: its folder is missing or read-only")
    chosen = os.environ.get("TRIAGE_HISTORY")
    with ExitStack() as stack:
        found = [stack.enter_context(_kept(own_index()))] if chosen != "" and own_index().exists() else []
        if chosen != "" and not (chosen and found) and (shipped := open_shipped_history(INDEXER)):
            found.append(stack.enter_context(closing(shipped)))
        found.sort(key=lambda index: index.meta("date"), reverse=True)
        if target.exists() and not any(Path(index.name).resolve() == target.resolve() for index in found):
            found.append(stack.enter_context(_kept(target)))
        yield found


@contextmanager
def _kept(path: Path) -> Iterator[Database]:
    with ExitStack() as stack:
        try:
            index = stack.enter_context(checked_index(path))
        except DatabaseError as error:
            raise DatabaseError(f"{error}. It was left as it is: move it away, and update again") from error
        yield index


def _read_all(reader: Reader, sources: Sequence[Public | Local], progress: Progress) -> list[str]:
    """Returns the names of the sources that failed."""
    failed = []
    for number, source in enumerate(sources, 1):
        heading = f"[{number}/{len(sources)}] {source.name}"
        progress.status(heading)
        try:
            progress.note(f"{heading}: {reader.read(source)}")
        except (TriageError, OSError) as error:
            progress.note(f"{heading}: failed: {str(error).removeprefix(f'{source.name}: ')}")
            failed.append(source.name)
    return failed


def _merge(
    scratch: sqlite3.Connection, earlier: Sequence[Database], reader: Reader, progress: Progress
) -> Merger:
    mined = [*reader.mail(), *reader.trees]
    current = (entry for index in earlier[:1] for entry in index.entries())
    merger = Merger(scratch, counted(current, "merging: {:,} records of the index in use", progress))
    status = "merging: {:,} records"
    for index in earlier[1:]:
        merger.add(counted(index.entries(), status, progress), older=True)
    for path in reader.indexes:
        with closing(open_compiled(path, None, "history index")) as index:
            older = any(index.meta("date") < it.meta("date") for it in earlier)
            merger.add(counted(index.entries(), status, progress), older=older)
    for file in mined:
        merger.add(counted(read_mined(file), status, progress))
    for path in reader.changelogs:
        add_releases(merger, path)
    return merger
