"""Finds the problems that only followed from another."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from triage.model import Finding, Incident, Place

_STUCK = ("hung-task", "soft-lockup", "hard-lockup", "rcu-stall")
_WAIT_FOR_A_CPU = ("soft-lockup", "rcu-stall", "hung-task")
_NEAR = 2_000  # lines
_MOST_CAUSES = 50
_JUST_BEFORE = 5  # seconds
_CORRUPTION = ("list=", "refcount=", "cache=", "what=KASAN", "what=KFENCE")
_PANICS_AFTER = {"hung_task": "hung-task", "softlockup": "soft-lockup", "out of memory": "oom"}


def with_fallout(findings: Sequence[Finding], first: int = 0) -> list[Finding]:
    """Sets `fallout_of` in the findings from index `first` on. It names the root of a chain."""
    causes = [n for n, found in enumerate(findings) if found.incident.kind != "message" or found.matches]
    causes.sort(key=lambda n: (not findings[n].incident.is_crash, findings[n].incident.kind == "message"))
    causes = sorted(causes[:_MOST_CAUSES], key=lambda n: (findings[n].incident.kind == "message", n))
    marked = list(findings)
    for number, effect in enumerate(findings[first:], first):
        for other in causes:
            cause = marked[other]
            if other != number and cause.fallout_of is None and (reason := _follows(cause, effect)):
                marked[number] = replace(effect, fallout_of=other, fallout_reason=reason)
                break
    for number, finding in enumerate(marked[first:], first):
        root = finding.fallout_of
        while root is not None and marked[root].fallout_of is not None:
            root = marked[root].fallout_of
            marked[number] = replace(finding, fallout_of=root)
        if root is not None and finding.incident.is_crash:
            marked[root] = _with_consequence(marked[root], finding)
    return marked


def _with_consequence(cause: Finding, crash: Finding) -> Finding:
    """Adds the crash to its cause's explanation, whose own advice may be that no reboot is needed."""
    fatal = "panicked" in crash.incident.facts
    if "panicked" in cause.incident.facts or (cause.incident.is_crash and not fatal):
        return cause
    then = (
        "Then",
        "The kernel panicked: the whole machine stopped." if fatal else f"A task crashed: {crash.title}.",
    )
    details = tuple(dict.fromkeys((*cause.explanation.details, then)))
    return replace(cause, explanation=cause.explanation._replace(details=details, now=crash.explanation.now))


def names_as_fallout(cause: Finding, effect: Finding) -> bool:
    """Returns whether the cause's entry lists the effect's message as its fallout."""
    if not cause.answer or not cause.answer.fallout or (effect.answer and effect.answer.type == "bug"):
        return False
    incident = effect.incident
    own = (
        hit
        for hit in (*incident.hits, *incident.nearby_hits)
        if incident.line <= hit.line <= incident.last_line
    )
    return any(hit.central and hit.template in cause.answer.fallout for hit in own)


def _follows(cause: Finding, effect: Finding) -> str | None:
    """Returns why the effect follows from the cause, if it does so on every host and boot that had it."""
    if not effect.places.keys() <= cause.places.keys():
        return None

    def always(holds: Callable[[Place, Place], bool]) -> bool:
        return all(holds(cause.places[where], place) for where, place in effect.places.items())

    earlier, later = cause.incident, effect.incident
    if cause.answer and names_as_fallout(cause, effect):
        return f"{cause.answer.id} causes this"
    if earlier.kind == "hard-lockup" and later.kind in _WAIT_FOR_A_CPU and always(_is_near):
        return "a CPU that is stuck with interrupts off holds up the others"
    if later.kind == "message" or not always(Place.precedes):
        return None
    reason = later.message.lower()
    if later.kind == "panic" and any(
        w in reason and earlier.kind == kind for w, kind in _PANICS_AFTER.items()
    ):
        return "the machine is set to panic on that"
    if (
        later.is_crash
        and _shows_corruption(earlier)
        and _same_task(cause, effect)
        and always(_is_just_before)
    ):
        return "the same task had just met freed or corrupt memory"
    died = earlier.is_crash and earlier.kind != "panic"
    if died and later.kind in _STUCK:
        return "a task that crashed earlier may have died holding a lock"
    tainted = "D" in later.facts.get("taint", "") or later.facts.get("oops_number", 1) > 1
    if died and (tainted or later.kind == "panic"):
        return "the kernel had already crashed once, so its state cannot be trusted"
    return None


def _is_near(first: Place, second: Place) -> bool:
    return first.log != second.log or abs(first.line - second.line) < _NEAR


def _shows_corruption(incident: Incident) -> bool:
    return any(name.startswith(_CORRUPTION) for name in incident.names)


def _same_task(first: Finding, second: Finding) -> bool:
    return not set(first.tasks).isdisjoint(second.tasks)


def _is_just_before(first: Place, second: Place) -> bool:
    if first.uptime is None or second.uptime is None:
        return _is_near(first, second)
    return second.uptime - first.uptime <= _JUST_BEFORE
