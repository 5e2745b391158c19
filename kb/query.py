"""Turns a query into full-text expressions. No typed character is ever read as an operator."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from kb.errors import TriageError
from kb.fulltext import SHORT_COMMIT, indexed_name

MAX_QUERY_CHARACTERS = 1000
_MOST_CORRECTIONS = 3
_PIECE = re.compile(r'"([^"]+)"|(\S+)')
_TOKEN = re.compile(r"[^\W_]+")
_DECORATION = re.compile(r"\+0x[0-9a-f]+(?:/0x[0-9a-f]+)?|\.(?:isra|part|constprop|cold)\b(?:\.\d+)?")
_COMMIT = re.compile(r"[0-9a-f]{7,64}")


@dataclass(frozen=True)
class Term:
    """A word, name or quoted phrase of a query, with the spellings that count as it."""

    typed: str
    spellings: tuple[str, ...]
    is_prefix: bool = False

    @property
    def expression(self) -> str:
        star = "*" if self.is_prefix else ""
        return "(" + " OR ".join(phrase(spelling) + star for spelling in self.spellings) + ")"

    @property
    def is_value(self) -> bool:
        """A number or address in a pasted message, which another log of the same bug would not share."""
        return bool(re.fullmatch(r"\W*(?:\d\S*|[0-9a-f]{16})\W*", self.typed)) and not self.is_prefix


def phrase(text: str) -> str:
    return '"' + " ".join(_TOKEN.findall(text)) + '"'


def parse_query(query: str) -> list[Term]:
    if len(query) > MAX_QUERY_CHARACTERS:
        raise TriageError(
            f"a query has at most {MAX_QUERY_CHARACTERS} characters; give a log to `triage paste`"
        )
    terms = []
    for quoted, word in _PIECE.findall(query.lower()):
        text = re.sub(r"^\W+|\W+$", "", _DECORATION.sub("", quoted or word))
        if _COMMIT.fullmatch(text) and not text.isdigit() and not text.startswith("ffff"):
            terms.append(Term(text, (text[:SHORT_COMMIT],), is_prefix=True))
        elif _TOKEN.search(text):
            terms.append(Term(text, tuple(dict.fromkeys((text, indexed_name(text))))))
    return list(dict.fromkeys(terms))


def looser(term: Term) -> list[Term]:
    """What to try, in order, before calling a term misspelt: `lu15824` as `lu-15824`, or a name's start."""
    ticket = re.fullmatch(r"([a-z]{2,10})(\d{2,8})", term.typed)
    if ticket:
        return [Term(term.typed, (f"{ticket[1]}-{ticket[2]}",))]
    return [Term(term.typed, term.spellings, is_prefix=True)] if typos_allowed(term) else []


def typos_allowed(term: Term) -> int:
    """Counts the typos to forgive: none in a ticket's id or a number, where a near miss is another thing."""
    if not term.typed.isidentifier() or len(term.typed) < 4 or re.fullmatch(r"[a-z]+\d{3,}", term.typed):
        return 0
    return 1 if len(term.typed) < 8 else 2 if len(term.typed) < 16 else 3


def corrected(term: Term, batches: Iterable[list[str]]) -> Term | None:
    """Respells a term as the nearest of the known words, which come in batches to save memory."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    slack = typos_allowed(term)
    near = sorted(
        {
            (distance, word)
            for words in batches
            for word, distance, _ in process.extract(
                term.typed, words, scorer=OSA.distance, score_cutoff=slack, limit=None
            )
        }
    )
    nearest = tuple(word for distance, word in near[:_MOST_CORRECTIONS] if distance == near[0][0])
    return Term(term.typed, nearest) if nearest else None
