"""The result of matching an incident against one pattern or sample of an entry."""

from typing import NamedTuple

from triage.match.align import Row
from triage.model import Evidence

UNKNOWN, RELATED, LIKELY, KNOWN = range(4)


class Judged(NamedTuple):
    level: int  # an index into VERDICTS
    specificity: int
    evidence: tuple[Evidence, ...]
    alignment: tuple[Row, ...] = ()
    vendor_build: bool = False  # the evidence already says that the release is a vendor's
