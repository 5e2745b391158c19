"""The words for each kind of report, and a title for a record that has only facts."""

from collections.abc import Mapping
from typing import Any

from kb.entry import SHORT_HASH, Entry

BY_ADDRESS = {
    "null": "NULL pointer dereference",
    "error-pointer": "error pointer dereference",
    "list-poison": "use of a deleted list entry",
    "slab-poison": "use of freed or uninitialised memory",
}
BY_KIND = {
    "oops": "bad memory access",
    "bug": "kernel BUG",
    "warning": "kernel warning",
    "assertion": "assertion failed",
    "hung-task": "task hung",
    "soft-lockup": "soft lockup",
    "hard-lockup": "hard lockup",
    "rcu-stall": "RCU stall",
    "lockdep": "locking error",
    "backtrace": "stack trace",
    "panic": "kernel panic",
    "oom": "out of memory",
    "alloc-failure": "allocation failed",
}
_MOST_FUNCTIONS = 2
_LONGEST_EXPRESSION = 60


def title_from_facts(entry: Entry) -> str:
    """Such as "task hung in foo (fix 1234abcd5678)", or without a trace "LU-18225: fix to ll_foo"."""
    fix = entry.fixes[0] if entry.fixes else None
    status = entry.origin.status if entry.origin else ""
    ticket = f"{fix.ticket}: " if fix and fix.ticket else ""
    what = {"posted": "proposed fix", "reverted": "reverted fix"}.get(status, "fix")
    commit = f" {fix.commit[:SHORT_HASH]}" if fix and fix.commit else ""
    if profile := next((seen.profile for seen in entry.seen if seen.profile), None):
        return f"{ticket}{_symptom(profile)} ({'report' if status == 'reported' else what + commit})"
    if not fix or not (fix.changes or fix.names):
        return f"{ticket}{what}{commit}"
    functions = fix.changes or fix.names
    more = f" and {len(functions) - _MOST_FUNCTIONS} more" * (len(functions) > _MOST_FUNCTIONS)
    verb = "to" if fix.changes else "that names"
    return f"{ticket}{what} {verb} {', '.join(functions[:_MOST_FUNCTIONS])}{more}"


def _symptom(profile: Mapping[str, Any]) -> str:
    names = dict(name.partition("=")[::2] for name in profile.get("names", ()))
    kind = profile.get("kind", "")
    if driver := names.get("driver"):
        return f"transmit queue timed out on {driver}"
    what = BY_ADDRESS.get(names.get("address_class", "")) or names.get("what") or BY_KIND.get(kind, kind)
    if kind == "oops" and not names.keys() & {"address_class", "what"}:
        what = "kernel oops"
    culprit = next(iter(profile.get("functions", ())), "")
    place = names.get("function", culprit) if kind == "assertion" else culprit or names.get("function")
    title = f"{what} in {place}" if place else str(what)
    expression = names.get("expr", "")
    return f"{title}: {expression}" if 0 < len(expression) <= _LONGEST_EXPRESSION else title
