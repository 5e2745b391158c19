"""The curated corpus, compiled into one database file so that opening it costs nothing."""

import contextlib
import os
import sqlite3
import time
import zlib
from collections.abc import Iterable
from pathlib import Path

from kb.database import Database
from kb.entry import Entry
from kb.errors import DatabaseError, EntryError
from kb.index import Indexer, create_tables, put_entry, set_meta
from kb.paths import cache_folder, data_folder

SHIPPED = Path(__file__).with_name("corpus.db")  # made when the wheel is built
SOURCES = Path(__file__).parent.parent / "corpus"  # in a checkout


def open_corpus(indexer: Indexer) -> Database:
    """`$TRIAGE_CORPUS`; else the newer of the shipped file and `corpus.db` in the data folder."""
    if chosen := os.environ.get("TRIAGE_CORPUS"):
        return _open(Path(chosen), indexer)
    shipped = _open(SHIPPED, indexer) if SHIPPED.exists() else _open_checkout(indexer)
    copied = data_folder() / "corpus.db"
    if not os.access(copied, os.F_OK):
        return shipped
    older, newer = sorted((shipped, _open(copied, indexer)), key=lambda database: database.meta("date"))
    older.close()
    return newer


def read_corpus(folder: Path) -> list[Entry]:
    from kb.files import entry_files, read_entry

    entries: dict[str, Entry] = {}
    for path in entry_files(folder):
        entry = read_entry(path)
        if entries.setdefault(entry.id, entry) is not entry:
            raise EntryError(f"{path}: id: another file is also named {entry.id}")
    return list(entries.values())


def write_corpus(entries: Iterable[Entry], target: Path, indexer: Indexer) -> None:
    """Replaces `target` in one step, so that a reader never sees half a file."""
    partial = target.with_name(f".{target.name}.{os.urandom(4).hex()}")
    try:
        with contextlib.closing(_compile(entries, indexer)) as compiled:
            compiled.execute("VACUUM INTO ?", [str(partial)])
        partial.replace(target)
    except (OSError, sqlite3.Error) as error:
        partial.unlink(missing_ok=True)
        raise DatabaseError(f"cannot write {target}: {error}") from error


def database_of(entries: Iterable[Entry], indexer: Indexer) -> Database:
    """Held in memory."""
    return Database(_compile(entries, indexer), "memory")


def _compile(entries: Iterable[Entry], indexer: Indexer) -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:", check_same_thread=False)
    built = int(os.environ.get("SOURCE_DATE_EPOCH") or time.time())
    with connection:
        create_tables(connection, indexer)
        set_meta(connection, "date", time.strftime("%Y-%m-%d", time.gmtime(built)))
        for entry in entries:
            put_entry(connection, entry, indexer)
    return connection


def _open(path: Path, indexer: Indexer) -> Database:
    database = Database.open(path, indexer)
    if database is None:
        raise DatabaseError(f"{path} is empty, not a compiled corpus")
    return database


def _open_checkout(indexer: Indexer) -> Database:
    """Compiles the checkout's files into the cache whenever they change, or into memory without one."""
    stamps = sorted(
        (file.path, file.stat().st_mtime_ns)
        for area in os.scandir(SOURCES)
        if area.is_dir()
        for file in os.scandir(area)
    )
    checkout = f"corpus-{zlib.crc32(os.fsencode(SOURCES)):08x}"
    cached = cache_folder() / f"{checkout}-{zlib.crc32(ascii((indexer.rules, stamps)).encode()):08x}.db"
    with contextlib.suppress(DatabaseError):
        return _open(cached, indexer)
    entries = read_corpus(SOURCES)
    with contextlib.suppress(OSError, DatabaseError):
        cached.parent.mkdir(parents=True, exist_ok=True)
        for outdated in cached.parent.glob(f"{checkout}-*.db"):
            outdated.unlink(missing_ok=True)
        write_corpus(entries, cached, indexer)
        return _open(cached, indexer)
    return database_of(entries, indexer)
