"""The corpus and a site's database, read as one."""

import os
from collections.abc import Collection, Iterator
from heapq import merge
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Self

from kb.corpus import open_corpus
from kb.database import Database
from kb.entry import Entry, extend
from kb.errors import DatabaseError
from kb.index import Indexer
from kb.paths import default_database


class KnowledgeBase:
    """A site's entry replaces the shipped one of the same id, or adds to it if it says `extends`.

    Opening is cheap. One thread at a time may use an instance.
    """

    def __init__(self, corpus: Database | None, site: Database | None) -> None:
        self.corpus = corpus
        self.site = site
        self.databases = [database for database in (corpus, site) if database]

    @classmethod
    def open(cls, indexer: Indexer, db: Path | None, corpus: bool, missing_ok: bool, site: bool) -> Self:
        """Opens the chosen databases. A missing site database is an error, unless it is the default one."""
        path = db or default_database()
        present = site and os.access(path, os.F_OK)
        if site and not present and not missing_ok and path != default_database():
            raise DatabaseError(f"no database at {path}; `triage add` or `triage import` makes one")
        own = Database.open(path, indexer) if present else None
        return cls(open_corpus(indexer) if corpus else None, own)

    def close(self) -> None:
        for database in self.databases:
            database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def corpus_date(self) -> str:
        return self.corpus.meta("date") if self.corpus else ""

    def entry(self, entry_id: str) -> Entry | None:
        found = [entry for database in self.databases if (entry := database.entry(entry_id))]
        return _combine(found) if found else None

    def entries(self) -> Iterator[Entry]:
        """Yields every entry, in order of id."""
        by_id = attrgetter("id")
        for _, same in groupby(merge(*(database.entries() for database in self.databases), key=by_id), by_id):
            yield _combine(list(same))

    def anchors(self, keys: Collection[str] | None) -> list[tuple[str, str, int]]:
        """Calls `Database.anchors` on each database."""
        return [anchor for database in self.databases for anchor in database.anchors(keys)]

    def is_local(self, entry_id: str) -> bool:
        """Whether any of this entry's text is the site's own, and so perhaps a customer's."""
        return bool(self.site and self.site.query("SELECT 1 FROM entries WHERE id = ?", [entry_id]))

    def is_replaced(self, entry_id: str) -> bool:
        """Whether the shipped entry's patterns no longer count."""
        own = self.site.entry(entry_id) if self.site else None
        return bool(own and not own.extends)


def _combine(versions: list[Entry]) -> Entry:
    shipped, own = versions[0], versions[-1]
    return extend(shipped, own) if own.extends and own is not shipped else own
