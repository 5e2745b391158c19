"""The JSON form of entries and search results. Fields may be added; none is renamed or removed."""

from collections.abc import Iterable
from typing import Any

from kb.entry import Entry, entry_data
from kb.related import Relation
from kb.search import Hit
from triage.model import SCHEMA


def entry_summary(entry: Entry, local: bool) -> dict[str, Any]:
    return {
        "id": entry.id,
        "title": entry.title,
        "type": entry.type,
        "severity": entry.severity,
        "local": local,
        "imported_from": entry.origin.source if entry.origin else None,
    }


def hit_data(hit: Hit) -> dict[str, Any]:
    return entry_summary(hit.entry, hit.local) | {"score": round(hit.score, 3), "snippet": hit.snippet}


def shown_entry_data(entry: Entry, local: bool, relations: Iterable[Relation]) -> dict[str, Any]:
    related = [entry_summary(item.entry, item.local) | {"reason": item.reason} for item in relations]
    return {"schema": SCHEMA} | entry_data(entry) | {"local": local, "related": related}
