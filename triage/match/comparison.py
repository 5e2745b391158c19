"""Decides whether two logs show the same bug."""

from typing import NamedTuple

from kb.entry import VERDICTS
from triage.errors import InputError
from triage.match.judged import KNOWN
from triage.match.samples import among_rivals, judge_sample
from triage.match.verdicts import confidence_of
from triage.model import Evidence, Finding, Report
from triage.parse.profile import profile_of

_MAX_FINDINGS = 20


class Likeness(NamedTuple):
    first: Finding
    second: Finding
    verdict: str
    confidence: float
    measured: bool  # as for a `Match`
    evidence: tuple[Evidence, ...]
    alignment: tuple[tuple[str | None, str | None], ...]


def compare_reports(first: Report, second: Report) -> Likeness:
    """Compares the closest pair of incidents. Skips fallout, and uses lone messages only as a last resort."""
    pairs = (
        _compare(ours, theirs) for ours in _causes(first, "first") for theirs in _causes(second, "second")
    )
    return max(pairs, key=lambda pair: (VERDICTS.index(pair.verdict), pair.confidence))


def _causes(report: Report, which: str) -> list[Finding]:
    causes = [finding for n in report.story if (finding := report.findings[n]).fallout_of is None]
    if not causes:
        raise InputError(f"the {which} log holds no kernel incident to compare")
    return ([finding for finding in causes if finding.incident.kind != "message"] or causes)[:_MAX_FINDINGS]


def _compare(first: Finding, second: Finding) -> Likeness:
    ours, theirs = (profile_of(finding.incident, finding.signature) for finding in (first, second))
    judged = among_rivals(judge_sample(first.incident, ours, theirs), ())
    if first.incident.text == second.incident.text:
        copy = Evidence("the two are copies of one report")
        judged = judged._replace(level=KNOWN, evidence=(copy, *judged.evidence), chance=None)
    evidence = judged.evidence or (Evidence("the two have no frame, name or message in common", False),)
    verdict, measured = VERDICTS[judged.level], judged.chance is not None
    return Likeness(first, second, verdict, confidence_of(judged), measured, evidence, judged.alignment)
