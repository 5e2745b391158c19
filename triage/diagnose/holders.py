"""Links a blocked task to the task that the kernel names as its lock's owner."""

from collections.abc import Sequence
from dataclasses import replace

from triage.model import Finding

_HOLDER_MEANING = "The kernel printed this task's stack because another task has waited long for its lock."


def with_holders(findings: Sequence[Finding]) -> list[Finding]:
    linked = list(findings)
    for number, waiter in enumerate(findings):
        if (holder := _holder_of(waiter, findings)) is not None:
            linked[number] = replace(linked[number], blocked_by=holder)
            linked[holder] = _as_holder(linked[holder], waiter)
    return linked


def _holder_of(waiter: Finding, findings: Sequence[Finding]) -> int | None:
    if "owner_pid" not in waiter.incident.facts:
        return None
    pid = f":{waiter.incident.facts['owner_pid']}"
    for number, other in enumerate(findings):
        same_boot = not waiter.places.keys().isdisjoint(other.places)
        if other is not waiter and same_boot and any(task.endswith(pid) for task in other.tasks):
            return number
    return None


def _as_holder(holder: Finding, waiter: Finding) -> Finding:
    facts, explanation = waiter.incident.facts, holder.explanation
    holds = f"the {facts['lock']} that {facts.get('task', 'a task')} waits for (the kernel says so)"
    explanation = explanation._replace(details=(("Holds", holds), *explanation.details))
    if holder.incident.kind == "backtrace":
        explanation = explanation._replace(meaning=_HOLDER_MEANING, now=waiter.explanation.now)
    return replace(holder, explanation=explanation)
