"""Gives the fixes in the index their releases from a kernel's changelog, by the digests of their subjects."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from time import gmtime, strftime
from typing import NamedTuple

from kb.entry import Entry
from kb.sources.public_inbox import claims
from kb.sources.public_inbox.changelogs import listed_patches
from kb.sources.public_inbox.records import MERGED, POSTED, RELEASED, REVERTED
from kb.versions import version_numbers
from triage.history import twins
from triage.history.merging import Merger
from triage.history.mining import subject_digest

_REVERT = "revert"


class _Listing(NamedTuple):
    kind: str  # a release, or a vendor's build
    version: str
    date: str
    is_revert: bool


def add_releases(merger: Merger, changelog: Path) -> None:
    """A line counts for the last fix of its subject that is not newer than the release."""
    listings = defaultdict[str, list[_Listing]](list)
    for claim, sent in listed_patches(changelog):
        topic = claim.topic.removeprefix(_REVERT)
        if len(topic) >= twins.SHORTEST_TOPIC:
            day = strftime("%Y-%m-%d", gmtime(max(sent, 0)))
            listings[subject_digest(topic)].append(
                _Listing(claim.kind, claim.value, day, topic != claim.topic)
            )
    for digest, lines in listings.items():
        namesakes = merger.with_key(twins.subject_key("linux", digest))
        for entry in sorted(namesakes, key=lambda it: twins.origin_of(it).date, reverse=True):
            origin = twins.origin_of(entry)
            own = [line for line in lines if line.date >= origin.date]
            lines = [line for line in lines if line.date < origin.date]
            if own and origin.status != REVERTED:
                merger.put(_listed(entry, own))


def _listed(entry: Entry, lines: Sequence[_Listing]) -> Entry:
    origin, fix = twins.origin_of(entry), entry.fixes[0]
    fix = replace(
        fix,
        versions=twins.united_versions(fix.versions, _firsts(lines, claims.RELEASED)),
        builds=twins.united_versions(fix.builds, _firsts(lines, claims.BUILT)),
    )
    status = RELEASED if fix.versions else MERGED if fix.builds and origin.status == POSTED else origin.status
    return replace(entry, origin=replace(origin, status=status), fixes=(fix, *entry.fixes[1:]))


def _firsts(lines: Sequence[_Listing], kind: str) -> list[str]:
    """The first version on each branch that is not followed by a revert."""
    firsts: dict[str, str] = {}
    for line in sorted(lines, key=lambda it: (version_numbers(it.version), it.is_revert)):
        if line.kind == kind and line.is_revert:
            firsts.pop(twins.branch_of(line.version), None)
        elif line.kind == kind:
            firsts.setdefault(twins.branch_of(line.version), line.version)
    return list(firsts.values())
