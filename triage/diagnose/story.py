"""Puts findings in the order in which to read them."""

from collections.abc import Sequence

from triage.model import Finding, Incident
from triage.read.clock import wall_seconds

_CRASHES = ("oops", "bug", "assertion")


def story_order(findings: Sequence[Finding]) -> tuple[int, ...]:
    onsets = _onsets(findings)
    return tuple(sorted(range(len(findings)), key=lambda n: (*_standing(findings[n]), onsets[n], n)))


def _standing(finding: Finding) -> tuple[int, ...]:
    """Causes before fallout, trouble before noise; and of many blocked tasks, the odd ones out first."""
    kind, entry = finding.incident.kind, finding.answer
    if entry and entry.severity == "harmless":
        weight = 3
    elif kind == "message":
        grave = entry and (entry.severity == "data-loss" or entry.type == "bug")
        weight = 2 if finding.verdict != "known" else 0 if grave else 1
    elif kind == "backtrace" and finding.signature.inferred_kind in _CRASHES:
        weight = -1  # of the CPUs in `bt -a`, the one that crashed
    else:
        weight = int("expedited" in finding.incident.headline)  # reported after milliseconds
    is_crowd = kind in ("hung-task", "backtrace") and len(finding.tasks) > 2
    idle = kind == "backtrace" and not finding.signature.functions
    return finding.fallout_of is not None, weight + idle, finding.boot, finding.count if is_crowd else 0


def _onsets(findings: Sequence[Finding]) -> list[float]:
    """Watchdogs report late, so their wait is taken off. Without one clock for all, log order stands."""
    incidents = [finding.incident for finding in findings]
    one_host = len({incident.stamp.host for incident in incidents}) == 1
    uptimes = [incident.stamp.uptime for incident in incidents if one_host]
    for times in (uptimes, [wall_seconds(incident.stamp.wall) for incident in incidents]):
        known = [time for time in times if time is not None]
        if len(known) == len(incidents):
            return [_onset(incident, time) for incident, time in zip(incidents, known, strict=True)]
    return [incident.line for incident in incidents]


def _onset(incident: Incident, reported: float) -> float:
    return reported - int(incident.facts.get("waited_seconds", 0))
