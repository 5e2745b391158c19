"""Runs a job in a worker, against the knowledge base as it is on disk at that moment."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TypeVar

from kb.base import KnowledgeBase
from kb.corpus import open_corpus
from kb.database import Database
from kb.errors import TriageError
from kb.paths import data_folder
from triage.match.indexing import INDEXER
from triage.web.settings import Source

T = TypeVar("T")
_Stamp = list[tuple[int, int, int] | None]


class DefectError(Exception):
    """Where a job failed, without the failure's own message, which could quote the log."""


def run_job(source: Source, job: Callable[[KnowledgeBase], T]) -> T:
    try:
        with _databases(source).current() as base:
            return job(base)
    except TriageError:
        raise
    except Exception as error:
        raise DefectError(
            "".join([*traceback.format_tb(error.__traceback__), type(error).__name__])
        ) from None


class _Databases:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._corpus: tuple[_Stamp, Database] | None = None
        self._site_copy: tuple[_Stamp, Database] | None = None

    @contextmanager
    def current(self) -> Iterator[KnowledgeBase]:
        """Yields the knowledge base, then closes the site's file so that it can be copied or replaced."""
        site = self._open_site()
        try:
            yield KnowledgeBase(self._open_corpus() if self._source.corpus else None, site)
        finally:
            if site and not self._site_copy:
                site.close()

    def _open_corpus(self) -> Database:
        stamp = _stamp(data_folder() / "corpus.db")
        if not self._corpus or self._corpus[0] != stamp:
            self._corpus = stamp, open_corpus(INDEXER)
        return self._corpus[1]

    def _open_site(self) -> Database | None:
        db = self._source.db
        stamp = _stamp(db, Path(f"{db}-wal"))
        if self._site_copy and self._site_copy[0] == stamp:
            return self._site_copy[1]
        self._site_copy = None
        site = Database.open(db, INDEXER) if stamp[0] else None
        # Without a writable cache, an outdated database is a temporary copy, too costly to make for each job.
        if site and not site.query("PRAGMA database_list")[0][2]:
            self._site_copy = stamp, site
        return site


_databases = cache(_Databases)


def _stamp(*paths: Path) -> _Stamp:
    stamp: _Stamp = []
    for path in paths:
        try:
            status = path.stat()
        except FileNotFoundError:
            stamp.append(None)
        else:
            stamp.append((status.st_ino, status.st_size, status.st_mtime_ns))
    return stamp
