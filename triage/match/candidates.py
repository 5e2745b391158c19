"""The few probes worth judging, from the index. No entry is read unless a term leads to it."""

import json
from collections import defaultdict
from collections.abc import Iterator

from kb.base import KnowledgeBase
from kb.database import Database
from kb.entry import Pattern
from triage.match.indexing import Sample, pattern_terms, read_probe, signature_terms
from triage.model import Incident, Signature

_MOST_PER_TERM = 200  # a term in more probes than this tells none of them apart
_MOST_SAMPLES = 24
_MOST_PATTERNS = 2_000


def find_candidates(
    base: KnowledgeBase, incident: Incident, signature: Signature
) -> Iterator[tuple[str, Pattern | Sample]]:
    """Entry ids, each with one of the entry's patterns or samples."""
    for database in base.databases:
        numbers = _written(database, incident, signature) + _nearest(database, signature)
        for entry_id, data in database.probes(numbers):
            if database is base.site or not base.is_replaced(entry_id):
                yield entry_id, read_probe(data)


def _written(database: Database, incident: Incident, signature: Signature) -> list[int]:
    sql = "SELECT DISTINCT probe FROM terms WHERE term IN (SELECT value FROM json_each(?)) LIMIT ?"
    terms = json.dumps(sorted(pattern_terms(incident, signature)))
    return [probe for (probe,) in database.query(sql, [terms, _MOST_PATTERNS])]


def _nearest(database: Database, signature: Signature) -> list[int]:
    scores = defaultdict[int, float](float)
    for term in sorted(signature_terms(signature)):
        probes = database.probes_with(term, _MOST_PER_TERM)
        for probe in probes:
            scores[probe] += len(probes) ** -0.5
    return sorted(scores, key=lambda probe: (-scores[probe], probe))[:_MOST_SAMPLES]
