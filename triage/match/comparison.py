"""Decides whether two logs show the same bug."""

from typing import NamedTuple

from kb.entry import VERDICTS
from triage.errors import InputError
from triage.match.samples import judge_sample
from triage.match.verdicts import banded
from triage.model import Evidence, Finding, Report

_MAX_FINDINGS = 20


class Likeness(NamedTuple):
    first: Finding
    second: Finding
    verdict: str
    confidence: float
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
    judged, chance = judge_sample(first.incident, first.signature, second.signature)
    evidence = judged.evidence or (Evidence("the two have no frame, name or message in common", False),)
    return Likeness(
        first, second, VERDICTS[judged.level], banded(judged.level, chance), evidence, judged.alignment
    )
