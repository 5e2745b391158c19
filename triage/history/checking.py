"""Checks that a file is a sound history index, before its records are taken or it is replaced."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from kb.compiled import open_compiled
from kb.database import Database
from kb.errors import DatabaseError
from kb.history_files import MAILED
from triage.history.twins import GIT, origin_of


@contextmanager
def checked_index(path: Path) -> Iterator[Database]:
    """Reads every page and record first. Raises `DatabaseError` with the first fault."""
    with closing(open_compiled(path, None, "history index")) as index:
        if index.query("SELECT 1 FROM sqlite_master WHERE name = 'imports'"):
            raise DatabaseError(f"{path} is a site's database, not a history index")
        if (fault := index.value("PRAGMA integrity_check(1)")) != "ok":
            raise DatabaseError(f"{path} is damaged: {fault.splitlines()[-1]}")
        for entry in index.entries():
            if origin_of(entry).source not in (GIT, MAILED):
                raise DatabaseError(f"{path} is not a history index: {entry.id} is no mined fix or report")
        yield index
