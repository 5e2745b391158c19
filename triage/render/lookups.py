"""Builds the `--json` output of search, list and show."""

from itertools import islice
from typing import Any

from kb.base import KnowledgeBase
from kb.ids import find_entry
from kb.related import related_entries
from kb.search import Filters, search, select_entries
from triage.model import SCHEMA
from triage.render.data import entry_summary, hit_data, shown_entry_data


def corpus_date(base: KnowledgeBase) -> str | None:
    return base.corpus_date or None


def search_data(base: KnowledgeBase, query: str, filters: Filters, limit: int) -> dict[str, Any]:
    hits = search(base, query, filters=filters, limit=limit)
    entries = [hit_data(hit) | {"marks": [list(span) for span in hit.highlights]} for hit in hits]
    return {"schema": SCHEMA, "entries": entries, "corrections": dict(hits[0].corrections) if hits else {}}


def list_data(base: KnowledgeBase, filters: Filters, offset: int, limit: int) -> dict[str, Any]:
    page = list(islice(select_entries(base, filters), offset, offset + limit + 1))
    return {
        "schema": SCHEMA,
        "entries": [entry_summary(entry, base.is_local(entry.id)) for entry in page[:limit]],
        "next_offset": offset + limit if len(page) > limit else None,
    }


def show_data(base: KnowledgeBase, entry_id: str) -> dict[str, Any]:
    entry = find_entry(base, entry_id)
    return shown_entry_data(entry, base.is_local(entry.id), related_entries(base, entry))
