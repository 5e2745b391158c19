"""Where a bug began and where it was fixed, such that the beginning comes first."""

from typing import NamedTuple

from kb.sources.git.releases import Release, Releases


class Span(NamedTuple):
    introduced: str
    fixed: tuple[str, ...]
    note: str = ""


def bug_span(releases: Releases, cause: int, fix: int) -> Span:
    """`cause` and `fix` are the releases that have each."""
    firsts = releases.firsts(fix)
    names = tuple(first.name for first in firsts)
    if not cause:
        return Span("", names)
    broken = cause & ~fix
    start = releases.earliest(broken)
    notes = [] if start or not firsts else ["no release had the bug"]
    # Most such bugs came and went between two releases, and only development builds had them.
    start = start or releases.earliest_preview(broken) or releases.earliest_preview(cause)
    early = [first for first in firsts if start is None or not _precedes(start, first)]
    if not all(releases.holds(first, cause) for first in early):
        return Span("", names)  # a branch without the cause needed the fix, so the bug is older
    if start is None or (early and len(early) == len(firsts)):
        return Span("", names, "; ".join(notes))
    notes += [f"{first.name} got the fix together with its cause" for first in early]
    return Span(start.name, names[len(early) :], "; ".join(notes))


def _precedes(start: Release, release: Release) -> bool:
    return start.numbers < release.numbers or (start.numbers == release.numbers and start.is_candidate)
