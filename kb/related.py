"""Finds the entries that are related to a given one."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass

from kb.base import KnowledgeBase
from kb.entry import Entry
from kb.fulltext import indexed_name, names_of
from kb.query import phrase

_COMMONEST = 50  # a term that more entries have says nothing of any one of them
_LINK_WEIGHT = 10.0
_LEAST_WEIGHT = 1.0
_TERMS_SHOWN = 3
# Of the matcher's terms: a pattern's functions and messages, and a log's functions, assertion and message.
_DISTINCTIVE = re.compile(r"=[ft]:.+|\w+|expr=.+|message\|.+")


@dataclass(frozen=True)
class Relation:
    entry: Entry
    reason: str
    local: bool  # some of the entry's text is the site's own


def related_entries(base: KnowledgeBase, entry: Entry, *, limit: int = 5) -> list[Relation]:
    """Lists entries that share its tickets or commits, then those that share rare functions or messages.

    History records are listed only beside another one, and only for a shared ticket, commit or mail.
    """
    shared: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for other, name in _linked(base, entry):
        shared[other][name] = _LINK_WEIGHT
    for term, others in _sharing_terms(base, entry.id).items():
        for other in others:
            shared[other][term] = 1 / math.log2(len(others) + 1)
    weights = {other: sum(terms.values()) for other, terms in shared.items() if other != entry.id}
    relations = []
    for other in sorted(weights, key=lambda other: (-weights[other], other))[:limit]:
        if weights[other] >= _LEAST_WEIGHT and (found := base.entry(other)):
            terms = sorted(shared[other], key=lambda term: (-shared[other][term], term))
            relations.append(
                Relation(found, "shares " + ", ".join(terms[:_TERMS_SHOWN]), base.is_local(other))
            )
    return relations


def _linked(base: KnowledgeBase, entry: Entry) -> list[tuple[str, str]]:
    names = {name.lower(): name for name in names_of(entry)}
    ids = [
        other
        for database in (base.databases if base.is_history(entry.id) else base.without_history)
        for name in names
        for other in database.ids_matching(f"names : {phrase(indexed_name(name))}", _COMMONEST)
    ]
    return [
        (other.id, names[name.lower()])
        for other in filter(None, map(base.entry, dict.fromkeys(ids)))
        for name in names_of(other)
        if name.lower() in names
    ]


def _sharing_terms(base: KnowledgeBase, entry_id: str) -> dict[str, set[str]]:
    """For each rare function, assertion and message of the entry, the other entries that have it."""
    joined = "FROM terms JOIN items ON number = item"
    own = [
        term
        for database in base.without_history
        for (term,) in database.query(f"SELECT term {joined} WHERE entry = ?", [entry_id])
    ]
    sql = f"SELECT DISTINCT entry {joined} WHERE term IN (?, ?, ?) AND entry != ? LIMIT {_COMMONEST}"
    sharing = {}
    for term in {re.sub("^=[ft]:", "", term) for term in own if _DISTINCTIVE.fullmatch(term)}:
        parameters = [term, f"=f:{term}", f"=t:{term}", entry_id]
        others = {other for database in base.without_history for (other,) in database.query(sql, parameters)}
        if len(others) < _COMMONEST:
            sharing[" ".join(term.removeprefix("expr=").removeprefix("message|").split("|"))] = others
    return sharing
