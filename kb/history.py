"""The history index: public fixes and reports, compiled like the corpus. See docs/history.md."""

import os
from collections.abc import Iterable
from pathlib import Path
from sqlite3 import Connection

from kb.compiled import compile_entries, date_of, open_checkout, open_compiled, write_compiled
from kb.database import Database
from kb.entry import Entry
from kb.index import Indexer
from kb.paths import data_folder

SHIPPED = Path(__file__).with_name("history.db")  # made when the wheel is built
SOURCES = Path(__file__).parent.parent / "corpus" / "history"  # in a checkout
_WHAT = "history index"


def updated_history() -> Path:
    """Where a machine keeps an index that is newer than the wheel's."""
    return data_folder() / "history.db"


def open_history(indexer: Indexer) -> Database | None:
    """Opens `$TRIAGE_HISTORY`, where empty means none; else the newer of the shipped and the updated one."""
    if (chosen := os.environ.get("TRIAGE_HISTORY")) is not None:
        return open_compiled(Path(chosen), indexer, _WHAT) if chosen else None
    if (updated := date_of(updated_history(), _WHAT)) and updated >= _shipped_date():
        return open_compiled(updated_history(), indexer, _WHAT)
    return open_shipped_history(indexer)


def open_shipped_history(indexer: Indexer) -> Database | None:
    """Opens the wheel's index or, in a checkout, compiles corpus/history/ into the cache."""
    if SHIPPED.exists():
        return open_compiled(SHIPPED, indexer, _WHAT)

    def build() -> Connection:
        from kb.history_files import read_date, read_records

        return compile_entries(read_records(SOURCES), indexer, read_date(SOURCES), compact=True)

    return open_checkout(SOURCES, os.scandir(SOURCES), indexer, build) if SOURCES.is_dir() else None


def write_history(entries: Iterable[Entry], target: Path, indexer: Indexer, date: str = "") -> None:
    """Compiles entries in flat memory, and replaces `target` in one step. `date` defaults to today.

    Of two entries with one id, the later wins. An entry without a title is given one from its facts.
    """
    from kb.history_files import completed

    write_compiled(map(completed, entries), target, indexer, date, compact=True)


def _shipped_date() -> str:
    if SHIPPED.exists() or not SOURCES.is_dir():
        return date_of(SHIPPED, _WHAT)
    from kb.history_files import read_date

    return read_date(SOURCES)
