"""Ranked search over the corpus and a site's entries together.

Scores from two full-text indexes cannot be compared. So the site's index only proposes candidates, which
join the corpus in one small index in memory, and are ranked there.
"""

import math
import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass

from kb.base import KnowledgeBase
from kb.entry import Entry
from kb.fulltext import (
    SEARCH_TABLE,
    TEXT_RULES,
    Document,
    document,
    facet,
    facets,
    names_of,
    spellings,
    storable,
)
from kb.query import Term, corrected, looser, parse_query, phrase, typos_allowed

_TEXT = "{names title prose logs} : "
_RANK = "bm25(search, 8, 4, 1.5, 1, 0)"
_CANDIDATES = 200
_RAREST_TERMS = 8
_VALUE_WEIGHT = 0.1
_LEAST_COVERAGE = 0.5
_SNIPPET_TOKENS = 18


@dataclass(frozen=True)
class Filters:
    """Every field that is given must hold."""

    type: str = ""
    severity: str = ""
    component: str = ""
    module: str = ""
    status: str = ""  # an imported ticket's status or resolution
    source: str = ""  # corpus, site, or where an entry was imported from


@dataclass(frozen=True)
class Hit:
    entry: Entry
    score: float  # comparable only within one search
    snippet: str
    marks: tuple[tuple[int, int], ...]  # the slices of `snippet` that matched
    local: bool  # some of the entry's text is the site's own
    corrections: tuple[tuple[str, str], ...] = ()  # what was typed, and what was searched for in its place


def search(
    base: KnowledgeBase, query: str, *, filters: Filters | None = None, limit: int = 10, site: bool = True
) -> list[Hit]:
    """The best first. `site=False` leaves out all the site's text. Raises `TriageError` for a long query."""
    terms = parse_query(query)
    if not terms or limit < 1:
        return []
    base = base if site else KnowledgeBase(base.corpus, None)
    with closing(sqlite3.connect(":memory:")) as memory:
        return _Search(base, memory, filters or Filters()).run(query, terms, limit)


def select_entries(base: KnowledgeBase, filters: Filters) -> Iterator[Entry]:
    """In order of id."""
    wanted = _facets(filters)
    return (entry for entry in base.entries() if _passes(base, entry, wanted, filters.source))


def _facets(filters: Filters) -> set[str]:
    given = {name: value for name, value in asdict(filters).items() if value}
    if filters.source in ("corpus", "site"):
        del given["source"]
    return {facet(name, value) for name, value in given.items()}


def _passes(base: KnowledgeBase, entry: Entry, wanted: set[str], source: str) -> bool:
    if source == "site" and not base.is_local(entry.id):
        return False
    if source == "corpus" and not (base.corpus and base.corpus.entry(entry.id)):
        return False
    return not wanted or wanted <= facets(entry)


class _Search:
    def __init__(self, base: KnowledgeBase, memory: sqlite3.Connection, filters: Filters) -> None:
        self._base = base
        self._memory = memory
        self._filters = filters
        self._rows: list[tuple[Entry, Document]] = []  # by rowid
        self._ids: set[str] = set()
        self._words: set[str] = set()
        # A site's index that another release wrote is not used; the next write brings it up to date.
        self._site = base.site if base.site and base.site.meta("text_rules") == TEXT_RULES else None
        memory.execute(SEARCH_TABLE)
        for database in base.databases:
            if database is not self._site:
                self._load(entry_id for (entry_id,) in database.query("SELECT id FROM entries"))

    def run(self, query: str, typed: list[Term], limit: int) -> list[Hit]:
        terms = [term for term in map(self._spelt_as_stored, typed) if term]
        if not terms:
            return []
        weights = self._weights(terms)
        self._load_candidates(query, weights, limit)
        # A word found nowhere still counts against coverage, but less than it would if it were rare.
        missing = sum(not term.is_value for term in typed) - sum(not term.is_value for term in terms)
        needed = _LEAST_COVERAGE * (sum(weights.values()) + max(missing, 0) * min(weights.values()))
        wanted = _facets(self._filters)
        hits = []
        corrections = tuple(
            (term.typed, " or ".join(term.spellings))
            for term in terms
            if not term.is_prefix and term.typed not in term.spellings
        )
        scores = self._scores(query, weights, needed)
        for row, score in sorted(scores.items(), key=lambda item: (-item[1], self._rows[item[0]][0].id)):
            entry = self._rows[row][0]
            if _passes(self._base, entry, wanted, self._filters.source):
                snippet, marks = self._snippet(row, terms)
                hits.append(Hit(entry, score, snippet, marks, self._base.is_local(entry.id), corrections))
                if len(hits) == limit:
                    break
        return hits

    def _load(self, entry_ids: Iterable[str]) -> None:
        for entry_id in entry_ids:
            if entry_id not in self._ids and (entry := self._base.entry(entry_id)):
                text = Document(*(re.sub("[\2\3]", " ", column) for column in document(entry)))
                self._memory.execute(
                    "INSERT INTO search (rowid, names, title, prose, logs) VALUES (?, ?, ?, ?, ?)",
                    [len(self._rows), *text[:4]],
                )
                self._rows.append((entry, text))
                self._ids.add(entry_id)

    def _count(self, term: Term) -> int:
        sql, parameters = "SELECT count(*) FROM search WHERE search MATCH ?", [_TEXT + term.expression]
        in_site = self._site.query(sql, parameters)[0][0] if self._site else 0
        return int(self._memory.execute(sql, parameters).fetchone()[0] + in_site)

    def _spelt_as_stored(self, term: Term) -> Term | None:
        for attempt in (term, *looser(term)):
            if self._count(attempt):
                return attempt
        slack, length = typos_allowed(term), len(term.typed)
        if not slack:
            return None
        if not self._words:
            self._words.update(*(spellings(text) for _, text in self._rows))
        sql = "SELECT word FROM search_words WHERE length(word) BETWEEN ? AND ?"
        rows = self._site.query(sql, [length - slack, length + slack]) if self._site else []
        better = corrected(term, self._words.union(word for (word,) in rows))
        return better if better and self._count(better) else None

    def _weights(self, terms: Sequence[Term]) -> dict[Term, float]:
        total = sum(database.query("SELECT count(*) FROM entries")[0][0] for database in self._base.databases)
        return {
            term: math.log(2 + total / max(self._count(term), 1)) * (_VALUE_WEIGHT if term.is_value else 1)
            for term in terms
        }

    def _load_candidates(self, query: str, weights: dict[Term, float], limit: int) -> None:
        if not self._site:
            return
        self._load([storable(query.strip())])
        rarest = sorted(weights, key=weights.__getitem__, reverse=True)[:_RAREST_TERMS]
        narrowed = "".join(f" AND facets : {name}" for name in _facets(self._filters))
        best = f"SELECT rowid FROM search(?) ORDER BY {_RANK} LIMIT ?"
        sql = f"SELECT entry FROM search_ids WHERE number IN ({best})"
        most = min(max(_CANDIDATES, 2 * limit), 1 << 30)
        every, some = (joint.join(term.expression for term in rarest) for joint in (" AND ", " OR "))
        for expression in dict.fromkeys((phrase(query), every, some)):
            found = self._site.query(sql, [f"{_TEXT}({expression}){narrowed}", most])
            self._load(entry_id for (entry_id,) in found)
            if len(found) == most:
                break

    def _matching(self, expression: str) -> list[int]:
        return [row for (row,) in self._memory.execute("SELECT rowid FROM search(?)", [expression])]

    def _scores(self, query: str, weights: dict[Term, float], needed: float) -> dict[int, float]:
        """Having the terms counts most; then where they are, their order, and how often they occur."""
        covered: dict[int, float] = {}
        bonus: dict[int, float] = dict.fromkeys(range(len(self._rows)), 0.0)
        for term, weight in weights.items():
            whole_name = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, term.spellings))})(?!\w)", re.I)
            for row in self._matching(term.expression):
                covered[row] = covered.get(row, 0) + weight
                if "_" in term.spellings[0] and any(map(whole_name.search, self._rows[row][1])):
                    bonus[row] += 0.6 * weight
            for row in self._matching("{names title} : " + term.expression):
                bonus[row] += 0.4 * weight
        total = sum(weights.values())
        for row in self._matching(phrase(query)) if len(weights) > 1 else ():
            bonus[row] += 0.5 * total
        asked = query.strip().lower()
        scores = {}
        anywhere = " OR ".join(term.expression for term in weights)
        for row, rank in self._memory.execute(f"SELECT rowid, {_RANK} FROM search(?)", [anywhere]):
            entry = self._rows[row][0]
            if covered[row] < needed - 1e-9:
                continue
            named = 4 if asked == entry.id.lower() else 2 * (asked in map(str.lower, names_of(entry)))
            reviewed = 0.05 * bool(entry.cause)
            scores[row] = (2 * covered[row] + bonus[row]) / total + named + reviewed + 0.1 * rank / (rank - 1)
        return scores

    def _snippet(self, row: int, terms: Sequence[Term]) -> tuple[str, tuple[tuple[int, int], ...]]:
        columns = ", ".join(
            f"snippet(search, {n}, char(2), char(3), '...', {_SNIPPET_TOKENS})" for n in (2, 3)
        )
        sql = f"SELECT {columns} FROM search(?) WHERE rowid = ?"
        choices = self._memory.execute(sql, [" OR ".join(term.expression for term in terms), row]).fetchone()
        best = max(choices, key=lambda text: (len(set(re.findall("\2(.*?)\3", text.lower()))), bool(text)))
        text, marks = "", []
        for number, part in enumerate(re.split("[\2\3]", " ".join(best.split()))):
            if number % 2:
                marks.append((len(text), len(text) + len(part)))
            text += part
        return text, tuple(marks)
