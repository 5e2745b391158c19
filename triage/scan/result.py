"""What a scan found. Times are those of `triage.scan.times`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from triage.model import Finding
from triage.read.files import Unread

BINS = 96  # of the timeline


class Occurrence(NamedTuple):
    time: float | None
    host: str
    file: str
    line: int


@dataclass(frozen=True)
class ScanRow:
    finding: Finding  # an example, with the whole problem's count and hosts
    variants: tuple[Finding, ...]  # one for each fingerprint, the example's included
    skipped: int  # repeats that the kernel counted and did not print; no part of the count
    first: Occurrence
    last: float | None
    onset: float | None  # the first time, less what a watchdog had waited
    doubt: str  # why the first host may not have been first
    timeline: Mapping[tuple[str, int], int]  # the count for a host and a bin
    follows: str = ""  # the id of the entry that names this as its fallout

    @property
    def is_sure(self) -> bool:
        return self.finding.answer is not None

    @property
    def title(self) -> str:
        return self.finding.matches[0].entry.title if self.is_sure else self.finding.title


class Blamed(NamedTuple):
    kind: str  # peer, target or device
    name: str
    hosts: tuple[str, ...]  # those that complain
    complaints: int  # skipped ones included
    first: float | None
    owner: str = ""  # the host that has this address, if its own log says so


class Silent(NamedTuple):
    host: str
    last: float
    quiet: float  # seconds for which other hosts went on logging
    after: str = ""  # the crash that it last reported


class Skew(NamedTuple):
    host: str
    seconds: float  # ahead of the others
    evidence: str
    lasting: bool = True  # False if it may since have been put right


@dataclass(frozen=True)
class Scan:
    problems: tuple[ScanRow, ...]  # what began first leads
    harmless: tuple[ScanRow, ...]
    blamed: tuple[Blamed, ...]
    silent: tuple[Silent, ...]
    skews: tuple[Skew, ...]
    hosts: tuple[str, ...]
    logs: int
    size: int
    copies: int
    span: tuple[float, float] | None  # of the timeline
    zone: int | None
    unread: tuple[Unread, ...]
    warnings: tuple[str, ...]
    corpus_date: str
    recognised: bool = True  # False if no line looks like the kernel's
