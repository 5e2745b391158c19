"""Read-only access to one database of entries, through plain `sqlite3`, which imports quickly."""

import json
import os
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from kb.codec import entry_from_mapping
from kb.entry import Entry
from kb.errors import DatabaseError, EntryError
from kb.index import APPLICATION_ID, FORMAT_VERSION, Indexer, rebuild_index

_BUSY_SECONDS = 30


class Database:
    """The compiled corpus, or a site's database. One thread at a time may use it."""

    def __init__(self, connection: sqlite3.Connection, name: str) -> None:
        self._connection = connection
        self.name = name

    @classmethod
    def open(cls, path: Path, indexer: Indexer) -> "Database | None":
        """None for a database that holds nothing yet. The file is never changed."""
        database = cls(connect_read_only(path), str(path))
        try:
            if not database._check_format():
                database.close()
                return None
            if database.meta("rules") != indexer.rules:
                database._reindex_privately(indexer)
        except BaseException:
            database.close()
            raise
        return database

    def _check_format(self) -> bool:
        [(application,)] = self.query("PRAGMA application_id")
        [(version,)] = self.query("PRAGMA user_version")
        if not application and not self.query("SELECT 1 FROM sqlite_master LIMIT 1"):
            return False
        if application != APPLICATION_ID:
            raise DatabaseError(f"{self.name} is not a kernel-triage database")
        if version > FORMAT_VERSION:
            raise DatabaseError(
                f"{self.name} has format {version}, and this release reads up to {FORMAT_VERSION}:"
                " upgrade kernel-triage"
            )
        return True

    def _reindex_privately(self, indexer: Indexer) -> None:
        copy = sqlite3.connect("", check_same_thread=False)  # a temporary file
        try:
            self._connection.backup(copy)
            with copy:
                rebuild_index(copy, indexer)
        except (sqlite3.Error, ValueError) as error:
            raise DatabaseError(f"cannot read {self.name}: {error}") from error
        self._connection.close()
        self._connection = copy

    def close(self) -> None:
        self._connection.close()

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        try:
            return self._connection.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            raise DatabaseError(f"cannot read {self.name}: {error}") from error

    def meta(self, key: str) -> str:
        rows = self.query("SELECT value FROM meta WHERE key = ?", [key])
        return str(rows[0][0]) if rows else ""

    def entry(self, entry_id: str) -> Entry | None:
        rows = self.query("SELECT body FROM entries WHERE id = ?", [entry_id])
        return self._decode(rows[0][0]) if rows else None

    def entries(self) -> Iterator[Entry]:
        """In order of id, a page at a time."""
        last = ""
        while rows := self.query("SELECT id, body FROM entries WHERE id > ? ORDER BY id LIMIT 500", [last]):
            last = rows[-1][0]
            yield from (self._decode(body) for _, body in rows)

    def _decode(self, body: str) -> Entry:
        try:
            return entry_from_mapping(json.loads(body))
        except (ValueError, EntryError) as error:
            raise DatabaseError(f"{self.name} holds an entry that cannot be read: {error}") from error

    def probes_with(self, term: str, limit: int) -> list[int]:
        return [row[0] for row in self.query("SELECT probe FROM terms WHERE term = ? LIMIT ?", [term, limit])]

    def probes(self, numbers: Collection[int]) -> list[tuple[str, str]]:
        """Each probe's entry id and data."""
        sql = "SELECT entry, data FROM probes WHERE number IN (SELECT value FROM json_each(?))"
        return self.query(sql, [json.dumps(list(numbers))])

    def pattern_count(self) -> int:
        """An upper bound on the number of indexed patterns, found without counting them."""
        return int(self.query("SELECT max(number) FROM probes")[0][0] or 0)

    def anchors(self, words: Collection[str] | None) -> list[tuple[str, str, int]]:
        """Template, phrases (one a line) and weight, of the anchors that these words allow."""
        sql = "SELECT template, phrases, max(weight) FROM anchors {} GROUP BY word, template"
        if words is None:
            return self.query(sql.format(""))
        where = "WHERE word IN (SELECT value FROM json_each(?))"
        return self.query(sql.format(where), [json.dumps(["", *words])])


def connect_read_only(path: Path) -> sqlite3.Connection:
    if path.is_dir():
        raise DatabaseError(f"{path} is a folder, not a database")
    if not os.access(path, os.R_OK):
        raise DatabaseError(f"cannot read {path}: " + ("no permission" if path.exists() else "no such file"))
    # Write-ahead logging wants a file beside the database; where nobody has made one, nobody is writing.
    frozen = not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()
    uri = path.resolve().as_uri() + ("?immutable=1" if frozen else "?mode=ro")
    try:
        return sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS, check_same_thread=False)
    except sqlite3.Error as error:
        raise DatabaseError(f"cannot open {path}: {error}") from error
