"""Imports tickets into the site's database in batches, without duplicates or loss of local edits."""

import hashlib
import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from kb.codec import check_entry
from kb.entry import Entry
from kb.errors import EntryError, TriageError
from kb.fulltext import storable
from kb.merge import conflicts, merge_entries
from kb.sources.ticket import NO_LOG, Checkpoint, Skipped, Ticket
from kb.store import Store
from triage import __version__
from triage.match.indexing import INDEXER
from triage.site.database import shipped_ids
from triage.site.tickets import entry_of, may_give_entry

BATCH_ENTRIES = 1000
_BATCH_SECONDS = 2.0
_NAMES_KEPT = 3


@dataclass(frozen=True)
class EntryFile:
    """An entry read from a file, which is imported as it is."""

    entry: Entry
    file: str
    overwrite: bool = False  # drops local edits


Item = Ticket | EntryFile | Skipped | Checkpoint


@dataclass
class Counts:
    """What has been committed so far."""

    read: int = 0
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    skipped: Counter[str] = field(default_factory=Counter)  # by reason
    examples: dict[str, list[str]] = field(default_factory=dict)  # the first names skipped for each reason
    conflicts: dict[str, list[str]] = field(default_factory=dict)  # by id: fields whose local edit was kept

    def note(self, outcome: str | Skipped) -> None:
        if isinstance(outcome, Skipped):
            self.skipped[outcome.reason] += 1
            if self.skipped[outcome.reason] <= _NAMES_KEPT:
                self.examples.setdefault(outcome.reason, []).append(outcome.name)
        else:
            setattr(self, outcome, getattr(self, outcome) + 1)


def run_import(
    store: Store,
    items: Iterable[Item],
    *,
    counts: Counts | None = None,
    progress: Callable[[Counts], None] | None = None,
    restore: bool = False,
) -> Counts:
    """Imports items. If the source fails or is interrupted, earlier items are kept and are in `counts`.

    `restore` re-imports tickets whose entries were removed. For a dry run, open the store in dry-run mode.
    """
    run = _Import(store, counts or Counts(), restore)
    try:
        for item in items:
            run.add(item)
            if progress:
                progress(run.counts)
    except (TriageError, OSError, KeyboardInterrupt):
        run.commit()
        raise
    run.commit()
    return run.counts


class _Import:
    """One import run. It fetches and parses between transactions, so that other writers get a turn."""

    def __init__(self, store: Store, counts: Counts, restore: bool) -> None:
        self.counts = counts
        self._store = store
        self._restore = restore
        self._shipped = shipped_ids()
        self._batch: list[tuple[EntryFile, str]] = []
        self._batch_ids: set[str] = set()
        self._committed_at = time.monotonic()

    def add(self, item: Item) -> None:
        if isinstance(item, Checkpoint):
            self.commit(item)
            return
        self.counts.read += 1
        if isinstance(item, Skipped):
            self.counts.note(item)
        elif isinstance(item, EntryFile):
            self._queue(item, "")
        else:
            self._add_ticket(item)
        if len(self._batch) >= BATCH_ENTRIES or time.monotonic() > self._committed_at + _BATCH_SECONDS:
            self.commit()

    def _add_ticket(self, ticket: Ticket) -> None:
        if not may_give_entry(ticket):
            self.counts.note(Skipped(ticket.id, NO_LOG))
            return
        is_shipped = ticket.id in self._shipped
        digest = _digest(ticket, is_shipped)
        if ticket.id not in self._batch_ids and self._store.import_digest(ticket.id) == digest:
            self.counts.note("unchanged")
            return
        entry = entry_of(ticket, is_shipped)
        if isinstance(entry, Skipped):
            self.counts.note(entry)
        else:
            self._queue(EntryFile(entry, file=""), digest)

    def _queue(self, item: EntryFile, digest: str) -> None:
        entry = item.entry
        try:
            check_entry(entry)
            if storable(entry.id) != entry.id:
                raise EntryError("id: is not valid Unicode")
        except EntryError as error:
            self.counts.note(Skipped(entry.id, str(error)))
            return
        self._batch.append((item, digest))
        self._batch_ids.add(entry.id)

    def commit(self, checkpoint: Checkpoint | None = None) -> None:
        batch, self._batch, self._batch_ids = self._batch, [], set()
        if batch or checkpoint:
            with self._store.transaction():
                outcomes = [self._write(item, digest) for item, digest in batch]
                if checkpoint:
                    self._store.save_cursor(checkpoint.key, checkpoint.cursor)
            for outcome in outcomes:
                self.counts.note(outcome)
        self._committed_at = time.monotonic()

    def _write(self, item: EntryFile, digest: str) -> str | Skipped:
        store, incoming = self._store, item.entry
        local = store.entry(incoming.id)
        if local is None and not self._restore and store.was_removed(incoming.id):
            return Skipped(incoming.id, "removed here earlier (--restore takes it again)")
        merged = incoming
        if local and not item.overwrite:
            base = store.last_import(incoming.id, item.file)
            if not item.file and (clash := _clash(base or local, incoming)):
                return Skipped(incoming.id, clash)
            merged = merge_entries(base, local, incoming)
            if kept := conflicts(base, local, incoming):
                self.counts.conflicts[incoming.id] = kept
        if merged != local:
            store.put(merged)
        store.note_import(incoming, item.file, digest)
        return "added" if local is None else "unchanged" if merged == local else "updated"


def _clash(stored: Entry, incoming: Entry) -> str:
    """Returns the reason if the ticket's id already belongs to a different ticket, or else ""."""
    old, new = stored.origin, incoming.origin
    if old and new and old.source != new.source:
        return f"its id is taken by an entry from {old.source}"
    if old and new and old.source == "files" and old.key != new.key and stored.seen != incoming.seen:
        return "its id is taken by another file of the same name"
    return ""


def _digest(ticket: Ticket, is_shipped: bool) -> str:
    """Returns a hash that changes whenever the ticket could produce a different entry."""
    heading = (__version__, INDEXER.rules, is_shipped, ticket.title, ticket.origin, ticket.fixes)
    digest = hashlib.blake2b(ascii(heading).encode(), digest_size=16)
    for text in ticket.texts:
        digest.update(b"\0" + text.encode(errors="replace"))
    return digest.hexdigest()
