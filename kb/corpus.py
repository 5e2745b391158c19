"""The curated corpus, compiled into one database file so that opening it costs nothing."""

import os
import sqlite3
import time
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from kb.cache import open_cached, save
from kb.database import Database
from kb.entry import Entry
from kb.errors import DatabaseError, EntryError
from kb.index import Indexer, create_tables, put_entry, set_meta
from kb.paths import data_folder

SHIPPED = Path(__file__).with_name("corpus.db")  # made when the wheel is built
SOURCES = Path(__file__).parent.parent / "corpus"  # in a checkout


def open_corpus(indexer: Indexer) -> Database:
    """Opens `$TRIAGE_CORPUS`; else the newer of the shipped file and `corpus.db` in the data folder."""
    if chosen := os.environ.get("TRIAGE_CORPUS"):
        return _open(Path(chosen), indexer)
    shipped = _open(SHIPPED, indexer) if SHIPPED.exists() else _open_checkout(indexer)
    copied = data_folder() / "corpus.db"
    if not os.access(copied, os.F_OK):
        return shipped
    with closing(_open(copied, None)) as unindexed:
        if unindexed.meta("date") < shipped.meta("date"):
            return shipped
    shipped.close()
    return _open(copied, indexer)


def read_corpus(folder: Path) -> list[Entry]:
    from kb.files import entry_files, read_entry

    entries: dict[str, Entry] = {}
    for path in entry_files(folder):
        entry = read_entry(path)
        if entries.setdefault(entry.id, entry) is not entry:
            raise EntryError(f"{path}: id: another file is also named {entry.id}")
    return list(entries.values())


def write_corpus(entries: Iterable[Entry], target: Path, indexer: Indexer) -> None:
    """Compiles entries and all their indexes into a file, which replaces `target` in one step."""
    try:
        with closing(_compile(entries, indexer)) as compiled:
            save(compiled, target)
    except (OSError, sqlite3.Error) as error:
        raise DatabaseError(f"cannot write {target}: {error}") from error


def database_of(entries: Iterable[Entry], indexer: Indexer) -> Database:
    """Compiles entries into a database in memory."""
    return Database(_compile(entries, indexer), "memory")


def _compile(entries: Iterable[Entry], indexer: Indexer) -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:", check_same_thread=False)
    built = int(os.environ.get("SOURCE_DATE_EPOCH") or time.time())
    with connection:
        create_tables(connection, indexer)
        set_meta(connection, "date", time.strftime("%Y-%m-%d", time.gmtime(built)))
        for entry in entries:
            put_entry(connection, entry, indexer)
        connection.execute("INSERT INTO search (search) VALUES ('optimize')")
        set_meta(connection, "checksum", Database(connection, "memory").checksum())
    return connection


def _open(path: Path, indexer: Indexer | None) -> Database:
    database = Database.open(path, indexer)
    if database is None:
        raise DatabaseError(f"{path} is empty, not a compiled corpus")
    return database


def _open_checkout(indexer: Indexer) -> Database:
    """Compiles the checkout's files into the cache whenever they change."""
    stamps = sorted(
        (file.path, file.stat().st_mtime_ns)
        for area in os.scandir(SOURCES)
        if area.is_dir()
        for file in os.scandir(area)
    )
    state, notice = (indexer.versions, stamps), f"compiling {SOURCES}"
    connection = open_cached(SOURCES, state, notice, lambda: _compile(read_corpus(SOURCES), indexer))
    return Database(connection, str(SOURCES))
