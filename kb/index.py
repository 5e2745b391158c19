"""Writes the tables that the compiled corpus and a site's database share.

`entries` holds the data. The other tables are derived from it by an `Indexer`, and can be rebuilt.
"""

import json
import sqlite3
from collections.abc import Callable, Iterable
from typing import NamedTuple

from kb.codec import entry_to_mapping, stored_record
from kb.entry import Entry
from kb.fulltext import COMPACT_SEARCH_TABLES, SEARCH_TABLES, TEXT_RULES, delete_document, put_document
from kb.template import anchor_phrases, template_keys

FORMAT_VERSION = 1  # PRAGMA user_version
APPLICATION_ID = 0x4B545247  # PRAGMA application_id: "KTRG"
NEARBY, HARMLESS, LEADING = range(3)  # what a line that matches an anchor's template is worth
_LAYOUT = 3  # raise this when the derived tables or the templates' keys change
_DERIVED = {
    "items": "CREATE TABLE items (number INTEGER PRIMARY KEY, entry TEXT NOT NULL, data TEXT NOT NULL)",
    "terms": "CREATE TABLE terms (term TEXT, item INTEGER, PRIMARY KEY (term, item)) WITHOUT ROWID",
    "anchors": "CREATE TABLE anchors (word TEXT, template TEXT, item INTEGER, others TEXT, phrases TEXT,"
    " weight INTEGER, PRIMARY KEY (word, template, item, others)) WITHOUT ROWID",
    **SEARCH_TABLES,
}


class IndexItem(NamedTuple):
    """One of an entry's patterns or signatures, with the terms and templates that lead to it."""

    data: str  # the matcher's own
    terms: tuple[str, ...] = ()
    leading: tuple[str, ...] = ()  # templates of messages that are incidents by themselves
    nearby: tuple[str, ...] = ()  # templates that only count beside an incident
    harmless: bool = False

    def weight_of(self, template: str) -> int:
        return NEARBY if template not in self.leading else HARMLESS if self.harmless else LEADING


class Indexer(NamedTuple):
    """The matcher's rules for deriving the index from entries, and fingerprints from sightings' logs."""

    rules: str  # changes whenever either function would give something else
    items: Callable[[Entry], Iterable[IndexItem]]
    fingerprint: Callable[[str], str | None] = lambda log: None

    @property
    def versions(self) -> dict[str, str]:
        """The rows of `meta` in a database that is up to date."""
        return {"rules": f"{self.rules}/{_LAYOUT}", "text_rules": TEXT_RULES}


def create_tables(connection: sqlite3.Connection, indexer: Indexer) -> None:
    connection.execute("CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL)")
    connection.execute("CREATE TABLE entries (id TEXT PRIMARY KEY, body TEXT NOT NULL)")
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    rebuild_index(connection, indexer)


def set_meta(connection: sqlite3.Connection, key: str, value: str) -> None:
    connection.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))


def put_entry(connection: sqlite3.Connection, entry: Entry, indexer: Indexer) -> None:
    """Adds or replaces an entry. The caller owns the transaction."""
    delete_entry(connection, entry.id)
    put_body(connection, entry)
    _index(connection, entry, indexer)


def put_body(connection: sqlite3.Connection, entry: Entry) -> None:
    """Adds or replaces an entry without indexing it."""
    body = json.dumps(entry_to_mapping(entry), separators=(",", ":"))
    connection.execute("INSERT OR REPLACE INTO entries VALUES (?, ?)", (entry.id, body))


def delete_entry(connection: sqlite3.Connection, entry_id: str) -> None:
    if connection.execute("DELETE FROM entries WHERE id = ?", (entry_id,)).rowcount:
        for table in ("terms", "anchors"):
            connection.execute(
                f"DELETE FROM {table} WHERE item IN (SELECT number FROM items WHERE entry = ?)", (entry_id,)
            )
        connection.execute("DELETE FROM items WHERE entry = ?", (entry_id,))
        delete_document(connection, entry_id)


def rebuild_index(connection: sqlite3.Connection, indexer: Indexer, *, compact: bool = False) -> None:
    """Derives the index and the sightings' fingerprints again. The caller owns the transaction.

    A `compact` index leaves out what only deleting an entry, or listing its terms, would need.
    """
    for table in (*_DERIVED, "probes"):  # the first release's name for `items`
        connection.execute(f"DROP TABLE IF EXISTS {table}")
    for statement in (_DERIVED | COMPACT_SEARCH_TABLES if compact else _DERIVED).values():
        connection.execute(statement)
    for (body,) in connection.execute("SELECT body FROM entries"):
        _index(connection, stored_record(Entry, json.loads(body)), indexer)
    for table, column in () if compact else (("items", "entry"), ("terms", "item"), ("anchors", "item")):
        connection.execute(f"CREATE INDEX {table}_by_{column} ON {table} ({column})")
    if connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'sightings'").fetchall():
        # The old fingerprint stays: a release with the old rules may share this database.
        for row in connection.execute("SELECT ticket, date, log FROM sightings ORDER BY date").fetchall():
            if fingerprint := indexer.fingerprint(row[2]):
                connection.execute("INSERT OR IGNORE INTO sightings VALUES (?, ?, ?, ?)", (fingerprint, *row))
    connection.execute("DELETE FROM meta WHERE key = 'checksum'")
    for key, value in indexer.versions.items():
        set_meta(connection, key, value)


def _index(connection: sqlite3.Connection, entry: Entry, indexer: Indexer) -> None:
    put_document(connection, entry)
    for item in indexer.items(entry):
        number = connection.execute("INSERT INTO items VALUES (NULL, ?, ?)", (entry.id, item.data)).lastrowid
        connection.executemany("INSERT OR IGNORE INTO terms VALUES (?, ?)", ((t, number) for t in item.terms))
        connection.executemany(
            "INSERT OR IGNORE INTO anchors VALUES (?, ?, ?, ?, ?, ?)",
            (
                (key, template, number, json.dumps(others), "\n".join(phrases), item.weight_of(template))
                for template in (*item.leading, *item.nearby)
                if (phrases := anchor_phrases(template))
                for key, *others in template_keys(template)
            ),
        )
