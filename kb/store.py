"""A site's database, for writing. Every change happens inside `Store.transaction()`."""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from kb.codec import check_entry, entry_from_mapping, entry_to_mapping
from kb.database import connect_read_only
from kb.entry import Entry
from kb.errors import DatabaseError, EntryError
from kb.fulltext import TEXT_RULES, delete_document, put_document, rebuild_search, storable
from kb.index import FORMAT_VERSION, Indexer, delete_entry, put_entry, rebuild_index, set_meta
from kb.migrations import migrate, stored_format

BUSY_SECONDS = 60.0
_CHECKED_BYTES = 64 << 20  # a check reads the whole file; in a larger one, damage shows when it is met
_CACHE_KIB = 32 << 10


class Store:
    """Get one from `open_store`."""

    def __init__(self, database: Database, name: str, indexer: Indexer) -> None:
        self._database = database
        self._indexer = indexer
        self.name = name

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Takes the write lock at once, so that what is read inside cannot go stale."""
        connection = self._database.conn
        with _explained(self.name):
            connection.execute("BEGIN IMMEDIATE")
            try:
                yield
                connection.commit()
            except BaseException:
                connection.rollback()
                raise

    def entry(self, entry_id: str) -> Entry | None:
        return self._decode(self._value("SELECT body FROM entries WHERE id = ?", entry_id))

    def put(self, entry: Entry) -> None:
        """Adds or replaces an entry. Raises `EntryError` for one that could not work."""
        check_entry(entry)
        if storable(entry.id) != entry.id:
            raise EntryError("id: is not valid Unicode")
        self._write("DELETE FROM tombstones WHERE entry = ?", entry.id)
        put_entry(self._database.conn, entry, self._indexer)
        put_document(self._database.conn, entry)

    def remove(self, entry_id: str) -> None:
        """An imported entry leaves a tombstone, so that the next import does not bring it back."""
        entry = self.entry(entry_id)
        if entry and (entry.origin or self._value("SELECT entry FROM imports WHERE entry = ?", entry_id)):
            self._write("INSERT OR IGNORE INTO tombstones VALUES (?)", entry_id)
        self._write("DELETE FROM imports WHERE entry = ?", entry_id)
        delete_entry(self._database.conn, entry_id)
        delete_document(self._database.conn, entry_id)

    def was_removed(self, entry_id: str) -> bool:
        return bool(self._value("SELECT entry FROM tombstones WHERE entry = ?", entry_id))

    def import_digest(self, entry_id: str) -> str:
        return self._value("SELECT digest FROM imports WHERE entry = ? AND file = ''", entry_id)

    def last_import(self, entry_id: str, file: str = "") -> Entry | None:
        """The entry as its ticket, or this TOML file, last had it: what local edits are measured from."""
        return self._decode(
            self._value("SELECT body FROM imports WHERE entry = ? AND file = ?", entry_id, file)
        )

    def note_import(self, entry: Entry, file: str = "", digest: str = "") -> None:
        body = json.dumps(entry_to_mapping(entry))
        self._write("INSERT OR REPLACE INTO imports VALUES (?, ?, ?, ?)", entry.id, file, digest, body)

    def save_cursor(self, key: str, cursor: str) -> None:
        self._write("DELETE FROM cursors WHERE key = ?", key)
        if cursor:
            self._write("INSERT INTO cursors VALUES (?, ?)", key, cursor)

    def add_sighting(self, fingerprint: str, ticket: str, date: str, log: str) -> bool:
        """False if this ticket already has one of this fingerprint."""
        sql = "INSERT OR IGNORE INTO sightings VALUES (?, ?, ?, ?)"
        return bool(self._write(sql, fingerprint, ticket, date, log))

    def remove_sightings(self, ticket: str) -> int:
        return self._write("DELETE FROM sightings WHERE ticket = ?", ticket)

    def _refresh(self, fingerprint_of: Callable[[str], str | None]) -> None:
        """Brings the format, and everything derived from stored text, up to this release."""
        connection = self._database.conn
        with self.transaction():
            migrate(self._database, self.name, self._indexer)
            if self._meta("text_rules") != TEXT_RULES:
                rebuild_search(connection)
            if self._meta("rules") == self._indexer.rules:
                return
            rebuild_index(connection, self._indexer)
            for ticket, date, log in connection.execute("SELECT ticket, date, log FROM sightings").fetchall():
                # The old fingerprint stays: a release with the old rules may share this database.
                if fingerprint := fingerprint_of(log):
                    self.add_sighting(fingerprint, ticket, date, log)
            set_meta(connection, "rules", self._indexer.rules)

    def _is_current(self) -> bool:
        return self._meta("rules") == self._indexer.rules and self._meta("text_rules") == TEXT_RULES

    def _meta(self, key: str) -> str:
        return self._value("SELECT value FROM meta WHERE key = ?", key)

    def _value(self, sql: str, *keys: str) -> str:
        with _explained(self.name):
            rows = self._database.execute(sql, [storable(key) for key in keys]).fetchall()
        return str(rows[0][0]) if rows else ""

    def _write(self, sql: str, *values: str) -> int:
        assert self._database.conn.in_transaction, "writes belong inside Store.transaction()"
        return self._database.execute(sql, [storable(value) for value in values]).rowcount

    def _decode(self, body: str) -> Entry | None:
        return decode_entry(body, self.name) if body else None


def decode_entry(body: str, database_name: str) -> Entry:
    try:
        return entry_from_mapping(json.loads(body))
    except (ValueError, EntryError) as error:
        raise DatabaseError(f"{database_name} holds an entry that cannot be read: {error}") from error


@contextmanager
def open_store(
    path: Path, indexer: Indexer, fingerprint_of: Callable[[str], str | None], *, trial: bool = False
) -> Iterator[Store]:
    """Makes the database if need be. A `trial` store is a temporary copy, so `path` is never changed."""
    name = str(path)
    with _explained(name):
        connection = _copy_of(path) if trial else _connect(path)
    with closing(connection):
        with _explained(name):
            database = Database(connection, execute_plugins=False)
            store = Store(database, name, indexer)
            found = stored_format(database, name)
            if found and path.stat().st_size <= _CHECKED_BYTES:
                _check_pages(connection, name)
            _configure(connection)
            if found != FORMAT_VERSION or not store._is_current():
                store._refresh(fingerprint_of)
        yield store


def saved_cursor(path: Path, key: str) -> str:
    """The last `Checkpoint` under this key, or "". Never makes or changes the database."""
    with _explained(str(path)):
        if not path.exists():
            return ""
        with closing(connect_read_only(path)) as connection:
            database = Database(connection, execute_plugins=False)
            if not stored_format(database, str(path)):
                return ""
            rows: Sequence[Any] = list(database.query("SELECT cursor FROM cursors WHERE key = ?", [key]))
    return str(rows[0]["cursor"]) if rows else ""


def _connect(path: Path) -> sqlite3.Connection:
    if path.is_dir():
        raise DatabaseError(f"{path} is a folder, not a database")
    path.parent.mkdir(parents=True, exist_ok=True)
    for needed in (path, path.parent):
        if needed.exists() and not os.access(needed, os.W_OK):
            raise DatabaseError(f"cannot write {path}: {needed} is read-only")
    return sqlite3.connect(path.absolute(), timeout=BUSY_SECONDS, isolation_level=None)


def _copy_of(path: Path) -> sqlite3.Connection:
    copy = sqlite3.connect("", isolation_level=None)  # a temporary file
    if path.exists():
        with closing(connect_read_only(path)) as original:
            original.backup(copy)
    return copy


def _check_pages(connection: sqlite3.Connection, name: str) -> None:
    [(result,)] = connection.execute("PRAGMA quick_check(1)").fetchall()
    if result != "ok":
        raise DatabaseError(_damaged(name, result.splitlines()[-1]))


def _configure(connection: sqlite3.Connection) -> None:
    """Write-ahead logging lets readers work during a write, and after a writer was killed."""
    connection.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
    connection.execute("PRAGMA synchronous = FULL")
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL").fetchall()
            return
        except sqlite3.OperationalError as error:
            # When two processes make a database at once, SQLite refuses one of them without waiting.
            if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _damaged(name: str, detail: object) -> str:
    return f"{name} is damaged or not a database ({detail}); it was left as it is: restore it from a backup"


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        if _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise DatabaseError(_damaged(name, error)) from error
        reason = {
            sqlite3.SQLITE_BUSY: f"another process has been writing to it for {BUSY_SECONDS:.0f} seconds",
            sqlite3.SQLITE_FULL: "the disk is full; what was stored before is intact",
            sqlite3.SQLITE_IOERR: f"{error}, as on a full disk or quota; what was stored before is intact",
        }.get(_code(error), str(error))
        raise DatabaseError(f"cannot write {name}: {reason}") from error
    except OSError as error:
        raise DatabaseError(f"cannot write {name}: {error.strerror}") from error
