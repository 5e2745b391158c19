"""Decides whether two kinds of incident can come from the same bug."""

from triage.parse.signature import LOCKUPS

SAME, COMPATIBLE, DIFFERENT = "same", "compatible", "different"
FAULTS = ("oops", "bug", "warning", "assertion")  # the code fails at one exact place
_NO_HEADLINE = ("backtrace", "message")  # no evidence either way
_FAMILIES = (
    LOCKUPS,
    ("oops", "bug"),  # a bad pointer faults, or a debug check sees it first
    ("bug", "warning"),
    ("bug", "assertion"),
    ("oom", "alloc-failure"),
    *(("panic", kind) for kind in (*FAULTS, *LOCKUPS, "oom")),
)


def compare_kinds(first: str, second: str) -> str:
    if first in _NO_HEADLINE or second in _NO_HEADLINE:
        return COMPATIBLE
    if first == second:
        return SAME
    return COMPATIBLE if any(first in family and second in family for family in _FAMILIES) else DIFFERENT
