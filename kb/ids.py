"""Finds the entry that someone meant by an id."""

from kb.base import KnowledgeBase
from kb.entry import Entry
from kb.errors import NotFoundError
from kb.fulltext import storable


def find_entry(base: KnowledgeBase, entry_id: str) -> Entry:
    """Forgives case, as tickets are written LU-15824 and ids lu-15824. Raises `NotFoundError` with a hint."""
    entry_id = storable(entry_id)
    if entry := base.entry(entry_id):
        return entry
    ids = [name for database in base.databases for name in database.ids()]
    alike = {name for name in ids if name.lower() == entry_id.lower()}
    if len(alike) == 1 and (entry := base.entry(alike.pop())):
        return entry
    from rapidfuzz import fuzz, process

    nearest = process.extractOne(entry_id, ids, scorer=fuzz.ratio, processor=str.lower, score_cutoff=75)
    hint = f"did you mean {nearest[0]}?" if nearest else "`triage search` finds entries by their words"
    raise NotFoundError(f"no entry {entry_id!r}; {hint}")
