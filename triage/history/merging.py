"""Merges sets of history records into one, in a database on disk."""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import msgspec

from kb.codec import entry_to_mapping
from kb.entry import Entry, Fix
from kb.titles import title_from_facts
from triage.history import twins

_SCHEMA = """
-- `batch` is the last that reached the record. `former` is its checksum before the update.
create table records (id text primary key, body blob, batch integer, is_report integer, former integer);
create table keys (key text, id text, primary key (key, id)) without rowid;
create table waiting (body blob, step integer);
"""
_DECODER = msgspec.json.Decoder(Entry)


class Totals(NamedTuple):
    records: int
    added: int
    changed: int


class Merger:
    """Starts with the records of the index in use. A record keeps the id that it first had here."""

    def __init__(self, scratch: sqlite3.Connection, current: Iterable[Entry]) -> None:
        self._db = scratch
        self._batch = 0
        scratch.executescript(_SCHEMA)
        scratch.create_function("checksum", 1, zlib.crc32)
        for entry in current:
            self.put(_without_made_title(entry))
        scratch.execute("update records set former = checksum(body)")

    def add(self, entries: Iterable[Entry], *, older: bool = False) -> None:
        """Merges one source's records, which are taken to be distinct, each into its twin if it has one.

        All are tried by id, then by Message-ID and commit, and last by subject, so that a namesake cannot
        take the twin of another.
        """
        self._batch += 1
        for step, find in enumerate((self._by_id, self._by_key, self._by_subject)):
            for entry in self._waiting(step) if step else map(_without_made_title, entries):
                if twin := find(entry):
                    merged = twins.united(twin, entry) if older else twins.united(entry, twin)
                    self.put(replace(merged, id=twin.id))
                    self._add_keys(entry, twin.id)
                elif find == self._by_subject:
                    self.put(entry)
                else:
                    self._db.execute("insert into waiting values (?, ?)", (_encoded(entry), step + 1))
        self._db.execute("delete from waiting")

    def put(self, entry: Entry) -> None:
        self._db.execute(
            "insert into records values (?1, ?2, ?3, ?4, null)"
            " on conflict (id) do update set body = ?2, batch = ?3",
            (entry.id, _encoded(entry), self._batch, twins.is_report(entry)),
        )
        self._add_keys(entry, entry.id)

    def with_key(self, key: str) -> list[Entry]:
        return list(self._select("id in (select id from keys where key = ?)", key))

    def entries(self) -> Iterator[Entry]:
        return self._select("true order by id")

    def finish(self) -> Totals:
        """Gives each report what is now known of its fixes."""
        for (report_id,) in self._db.execute("select id from records where is_report").fetchall():
            report = next(self._select("id = ?", report_id))
            mails = twins.origin_of(report).duplicates
            if mails and len(mails) == len(report.fixes):
                self.put(replace(report, fixes=tuple(map(self._current_fix, mails, report.fixes))))
        query = "select count(*), total(former is null), total(former != checksum(body)) from records"
        return Totals(*map(int, self._db.execute(query).fetchone()))

    def _current_fix(self, message_id: str, fix: Fix) -> Fix:
        found = (it for record in self.with_key(twins.mail_key(message_id)) for it in record.fixes)
        return replace(next(found, fix), changes=fix.changes, names=fix.names)

    def _add_keys(self, entry: Entry, entry_id: str) -> None:
        keys = (*twins.sure_keys(entry), *twins.subject_keys(entry))
        self._db.executemany("insert or ignore into keys values (?, ?)", ((key, entry_id) for key in keys))

    def _by_id(self, entry: Entry) -> Entry | None:
        return next(self._select("id = ?", entry.id), None)

    def _by_key(self, entry: Entry) -> Entry | None:
        return next(self._unclaimed(twins.sure_keys(entry)), None)

    def _by_subject(self, entry: Entry) -> Entry | None:
        found = (it for it in self._unclaimed(twins.subject_keys(entry)) if twins.may_be_one_fix(entry, it))
        return min(found, key=lambda it: twins.days_apart(entry, it), default=None)

    def _unclaimed(self, keys: Iterable[str]) -> Iterator[Entry]:
        for key in keys:
            yield from self._select(
                "id in (select id from keys where key = ?) and batch < ?", key, self._batch
            )

    def _waiting(self, step: int) -> Iterator[Entry]:
        rows = self._db.execute("select body from waiting where step = ?", (step,))
        return (_DECODER.decode(body) for (body,) in rows)

    def _select(self, condition: str, *values: object) -> Iterator[Entry]:
        rows = self._db.execute(f"select body from records where {condition}", values)
        return (_DECODER.decode(body) for (body,) in rows)


def _without_made_title(entry: Entry) -> Entry:
    """A title that was made from facts is made again when the index is written, as they may have changed."""
    return replace(entry, title="") if entry.title == title_from_facts(entry) else entry


def _encoded(entry: Entry) -> bytes:
    return msgspec.json.encode(entry_to_mapping(entry))
