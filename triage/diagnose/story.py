"""The story of a log: which incident began first, and which only followed from another."""

from collections.abc import Sequence
from dataclasses import replace

from triage.model import Finding, Incident
from triage.read.clock import wall_seconds

_CRASHES = ("oops", "bug", "assertion")
_STUCK = ("hung-task", "soft-lockup", "hard-lockup", "rcu-stall")
_WAIT_FOR_A_CPU = ("soft-lockup", "rcu-stall", "hung-task")
_NEAR = 2_000  # lines
_MOST_CAUSES = 50
_PANICS_AFTER = {"hung_task": "hung-task", "softlockup": "soft-lockup", "out of memory": "oom"}


def tell(findings: Sequence[Finding]) -> tuple[tuple[Finding, ...], tuple[int, ...]]:
    """The findings with their fallout marked, and the order in which to read them."""
    causes = [
        n for n, finding in enumerate(findings) if finding.incident.kind != "message" or finding.matches
    ]
    causes = sorted(causes, key=lambda n: findings[n].incident.kind == "message")[:_MOST_CAUSES]
    told = list(findings)
    for number, finding in enumerate(findings):
        for other in causes:
            cause = told[other]
            if other == number or cause.fallout_of is not None or not _same_boot(cause, finding):
                continue
            if reason := _follows(cause, finding):
                told[number] = replace(finding, fallout_of=other, fallout_reason=reason)
                break
    for number, finding in enumerate(told):  # a cause found to be fallout hands its own on
        root = finding.fallout_of
        while root is not None and told[root].fallout_of is not None:
            root = told[root].fallout_of
        told[number] = replace(finding, fallout_of=root)
    onsets = _onsets(told)
    order = sorted(range(len(told)), key=lambda n: (*_standing(told[n]), onsets[n], n))
    return tuple(told), tuple(order)


def _same_boot(first: Finding, second: Finding) -> bool:
    return first.boot == second.boot and first.incident.stamp.host == second.incident.stamp.host


def _follows(cause: Finding, effect: Finding) -> str | None:
    earlier, later = cause.incident, effect.incident
    if (entry := cause.answer) and entry.fallout:
        lines = range(later.line, later.last_line + 1)
        said = {m.template for m in (*later.hits, *later.nearby_hits) if m.line in lines and m.central}
        specific = effect.answer and effect.answer.type == "bug"
        if not specific and not said.isdisjoint(entry.fallout):
            return f"{entry.id} causes this"
    if (
        earlier.kind == "hard-lockup"
        and later.kind in _WAIT_FOR_A_CPU
        and abs(earlier.line - later.line) < _NEAR
    ):
        return "a CPU that is stuck with interrupts off holds up the others"
    if earlier.line > later.line or later.kind == "message":
        return None
    if later.kind == "panic" and any(
        word in later.message.lower() and earlier.kind == kind for word, kind in _PANICS_AFTER.items()
    ):
        return "the machine is set to panic on that"
    died = earlier.kind in ("oops", "assertion") or (earlier.kind == "bug" and "oops_number" in earlier.facts)
    if died and later.kind in _STUCK:
        return "a task that crashed earlier may have died holding a lock"
    tainted = "D" in later.facts.get("taint", "") or later.facts.get("oops_number", 1) > 1
    if died and (tainted or later.kind == "panic"):
        return "the kernel had already crashed once, so its state cannot be trusted"
    return None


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
