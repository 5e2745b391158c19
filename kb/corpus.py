"""The curated corpus, compiled into one database file so that opening it costs nothing."""

import os
from collections.abc import Iterable
from pathlib import Path

from kb.compiled import compile_entries, date_of, open_checkout, open_compiled, write_compiled
from kb.database import Database
from kb.entry import Entry
from kb.errors import EntryError
from kb.index import Indexer
from kb.paths import data_folder

SHIPPED = Path(__file__).with_name("corpus.db")  # made when the wheel is built
SOURCES = Path(__file__).parent.parent / "corpus"  # in a checkout
_WHAT = "corpus"


def open_corpus(indexer: Indexer) -> Database:
    """Opens `$TRIAGE_CORPUS`; else the newer of the shipped file and `corpus.db` in the data folder."""
    if chosen := os.environ.get("TRIAGE_CORPUS"):
        return open_compiled(Path(chosen), indexer, _WHAT)
    shipped = open_compiled(SHIPPED, indexer, _WHAT) if SHIPPED.exists() else _open_checkout(indexer)
    copied = data_folder() / "corpus.db"
    if not (date := date_of(copied, _WHAT)) or date < shipped.meta("date"):
        return shipped
    shipped.close()
    return open_compiled(copied, indexer, _WHAT)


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
    write_compiled(entries, target, indexer)


def database_of(entries: Iterable[Entry], indexer: Indexer) -> Database:
    """Compiles entries into a temporary database."""
    return Database(compile_entries(entries, indexer), "memory")


def _open_checkout(indexer: Indexer) -> Database:
    areas = (area for area in os.scandir(SOURCES) if area.is_dir() and area.name != "history")
    files = (file for area in areas for file in os.scandir(area))
    return open_checkout(SOURCES, files, indexer, lambda: compile_entries(read_corpus(SOURCES), indexer))
