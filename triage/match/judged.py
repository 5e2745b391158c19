"""The result of matching an incident against one pattern or sample of an entry."""

from typing import NamedTuple

from triage.match.align import Row
from triage.model import Evidence

UNKNOWN, RELATED, LIKELY, KNOWN = range(4)
COMMON_PLACE = "many problems pass through these functions"  # the gravest `doubt`


class Judged(NamedTuple):
    level: int  # an index into VERDICTS
    specificity: int
    evidence: tuple[Evidence, ...]
    alignment: tuple[Row, ...] = ()
    vendor_build: bool = False  # the evidence already says that the release is a vendor's
    score: float | None = None  # the model's log-odds for a stored trace, before other bugs are heeded
    chance: float | None = None  # the model's, where the level rests on it
    crowded_out: bool = False  # it would be `likely` or better, were no other bug known
    doubt: str | None = None  # why a scored pair cannot be `known`
