"""Looks up, in the index, the few patterns and samples that are worth judging."""

import json
from collections import defaultdict
from collections.abc import Iterator

from kb.base import KnowledgeBase
from kb.database import Database
from kb.entry import Pattern
from triage.match.indexing import Sample, pattern_terms, profile_terms, read_item
from triage.model import Incident, Signature
from triage.parse.profile import Profile

_MOST_PER_TERM = 200  # a term in more items than this tells none of them apart
_MOST_SAMPLES = 24
_MOST_PATTERNS = 2_000


def find_candidates(
    base: KnowledgeBase, incident: Incident, signature: Signature, profile: Profile
) -> Iterator[tuple[str, Pattern | Sample]]:
    """Yields entry ids, each with one of the entry's patterns or samples."""
    for database in base.databases:
        numbers = _written(database, incident, signature) + nearest(database, profile)
        for entry_id, data in database.items(numbers):
            if database is base.site or not base.is_replaced(entry_id):
                yield entry_id, read_item(data)


def _written(database: Database, incident: Incident, signature: Signature) -> list[int]:
    sql = "SELECT DISTINCT item FROM terms WHERE term IN (SELECT value FROM json_each(?)) LIMIT ?"
    terms = json.dumps(sorted(pattern_terms(incident, signature)))
    return [item for (item,) in database.query(sql, [terms, _MOST_PATTERNS])]


def nearest(database: Database, profile: Profile) -> list[int]:
    """Returns the numbers of the samples that share the most, and the rarest, terms with a profile."""
    scores = defaultdict[int, float](float)
    for term in sorted(profile_terms(profile)):
        items = database.items_with(term, _MOST_PER_TERM)
        for item in items:
            scores[item] += len(items) ** -0.5
    return sorted(scores, key=lambda item: (-scores[item], item))[:_MOST_SAMPLES]
