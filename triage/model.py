"""What passes from one step to the next: lines, incidents, signatures, findings."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from kb.entry import SURE_VERDICTS, Entry
from kb.sightings import Sighting


class Frame(NamedTuple):
    function: str
    module: str | None = None
    reliable: bool = True
    line: int = 0
    interrupted: bool = False  # the frames above this one belong to an interrupt or a trap
    at_entry: bool = False  # offset 0: a pointer left on the stack, where no `?` could say so


class Stamp(NamedTuple):
    """What a line's prefixes say."""

    host: str = ""
    wall: str = ""  # as printed; see `triage.read.clock`
    uptime: float | None = None
    quoted: int = 0  # levels of mail quoting


class TemplateHit(NamedTuple):
    """The part of a line that matched one of the knowledge base's templates."""

    template: str
    text: str
    line: int
    central: bool = True  # the report itself says this; it did not just land among its lines


class Signature(NamedTuple):
    """What identifies an incident, with all that varies between hosts and builds taken out."""

    kind: str
    functions: tuple[str, ...]  # the informative frames, culprit first
    names: tuple[str, ...]  # from the headline, as `role=value`: an assertion, a driver, an order
    words: tuple[str, ...] = ()  # of the message that goes with it, masked
    guessed: bool = False  # the stack had only `?` frames
    whole: bool = False  # the stack reaches its thread's entry point
    has_top: bool = False  # the top of the stack is there
    inferred_kind: str = ""  # the kind, or for a bare stack or a panic, the kind that its frames suggest
    task: str = ""  # the task's name without its numbers; a hint, and no part of the fingerprint

    @property
    def culprit(self) -> str | None:
        return self.functions[0] if self.functions else None


class Incident(NamedTuple):
    """One event, as the log tells it."""

    kind: str
    headline: str
    line: int
    last_line: int
    text: str  # its own lines, without prefixes
    stamp: Stamp = Stamp()
    kernel: str | None = None
    frames: tuple[Frame, ...] = ()
    names: tuple[str, ...] = ()
    message: str = ""  # the message that explains it, such as the line that a WARN prints
    facts: Mapping[str, Any] = {}
    hits: tuple[TemplateHit, ...] = ()  # within its own text
    nearby_hits: tuple[TemplateHit, ...] = ()  # around it, on the same host
    file: str = ""  # where several were read together


class Evidence(NamedTuple):
    text: str
    favours: bool | None = True  # None: noted, and not counted
    lines: tuple[int, ...] = ()


@dataclass(frozen=True)
class Match:
    entry: Entry
    verdict: str
    confidence: float
    applies: str = "unknown"
    evidence: tuple[Evidence, ...] = ()
    alignment: tuple[tuple[str | None, str | None], ...] = ()  # the log's function beside the entry's
    local: bool = False  # some of the entry's text is the site's own


@dataclass(frozen=True)
class Finding:
    """An incident, its repeats, and what is known of it. `incident` is the first of them."""

    incident: Incident
    signature: Signature
    fingerprint: str
    title: str
    count: int = 1
    hosts: tuple[str, ...] = ()
    tasks: tuple[str, ...] = ()
    matches: tuple[Match, ...] = ()
    boot: int = 0
    fallout_of: int | None = None  # an index into `Report.findings`
    fallout_reason: str = ""
    sightings: tuple[Sighting, ...] = ()
    versions: Mapping[str, str] = field(default_factory=dict)  # of its own host and boot
    victims: tuple[str, ...] = ()  # of the OOM killer, over all the repeats

    @property
    def verdict(self) -> str:
        return self.matches[0].verdict if self.matches else "unknown"

    @property
    def answer(self) -> Entry | None:
        """The best entry, if it is `known` or `likely`."""
        return self.matches[0].entry if self.verdict in SURE_VERDICTS else None

    @property
    def is_harmless(self) -> bool:
        """A message that is known to be noise. A trace never is."""
        entry = self.answer
        return entry is not None and self.incident.kind == "message" and entry.severity == "harmless"


@dataclass(frozen=True)
class Report:
    findings: tuple[Finding, ...] = ()  # in log order
    story: tuple[int, ...] = ()  # indexes into `findings`, what to read first leading
    harmless: tuple[Finding, ...] = ()  # known noise in a long log
    versions: Mapping[str, str] = field(default_factory=dict)
    boots: int = 1
    corpus_date: str = ""
    warnings: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """What `triage paste --json` prints."""
        from triage.render.data import report_data  # which needs this module

        return report_data(self)
