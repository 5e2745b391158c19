"""Keeps the ids of imported files the same from one import to the next."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from kb.base import KnowledgeBase
from kb.entry import Entry
from kb.sources.files import path_ids
from kb.sources.ticket import Skipped, Ticket
from triage.analysis import open_knowledge
from triage.site.tickets import entry_of

_IMPORTED = """
SELECT entry, json_extract(body, '$.origin.key') FROM imports
WHERE file = '' AND json_extract(body, '$.origin.source') = 'files'
UNION SELECT id, json_extract(body, '$.origin.key') FROM entries
WHERE json_extract(body, '$.origin.source') = 'files'
"""


def with_stored_ids(items: Iterable[Ticket | Skipped], db: Path | None) -> Iterator[Ticket | Skipped]:
    """Gives a file the id that it has in the database, and a new file one that no other file has."""
    with open_knowledge(db, missing_ok=True) as base:
        ids = _Ids(base)
        for item in items:
            yield item if isinstance(item, Skipped) else replace(item, id=ids.id_of(item))


class _Ids:
    """A file's key is its folder's name, and then its path in that."""

    def __init__(self, base: KnowledgeBase) -> None:
        self._base = base
        self._keys: dict[str, str] = dict(base.site.query(_IMPORTED)) if base.site else {}  # by id
        self._ids = {key: entry_id for entry_id, key in self._keys.items()}
        self._by_path: dict[str, list[str]] = {}
        for entry_id, key in self._keys.items():
            self._by_path.setdefault(key.partition("/")[2], []).append(entry_id)
        removed = base.site.query("SELECT entry FROM tombstones") if base.site else ()
        self._removed = {entry_id for (entry_id,) in removed}
        self._given: set[str] = set()

    def id_of(self, ticket: Ticket) -> str:
        key = ticket.origin.key
        entry_id = self._ids.get(key) or self._moved(ticket) or self._new(ticket)
        self._given.add(entry_id)
        return entry_id

    def _moved(self, ticket: Ticket) -> str | None:
        """Returns the id of the same log, if it was imported from another place."""
        top, _, path = ticket.origin.key.partition("/")
        elsewhere = [i for i in self._by_path.get(path, ()) if not self._keys[i].startswith(f"{top}/")]
        candidates = [i for i in (ticket.id, *elsewhere) if i in self._keys and i not in self._given]
        if not candidates or not isinstance(ours := entry_of(ticket, False), Entry):
            return None
        return next((i for i in candidates if (it := self._base.entry(i)) and it.seen == ours.seen), None)

    def _new(self, ticket: Ticket) -> str:
        """A removed entry keeps no key, so its stem goes to the first file that could have had it."""
        stem = PurePosixPath(ticket.origin.key).stem
        choices = [*[stem] * (stem in self._removed), ticket.id, *path_ids(ticket.origin.key)]
        return next((i for i in choices if i not in self._keys and i not in self._given), choices[-1])
