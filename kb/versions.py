"""Whether a running version has a fix, judged branch by branch."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from kb.entry import Fix

Numbers = tuple[int, ...]
_VERSION = re.compile(r"v?(\d{1,9}(?:\.\d{1,9})*)(.*)", re.S)
_CANDIDATE = re.compile(r"[-_.~]?(?:rc|RC)\d")
_SNAPSHOT = re.compile(r"\+|-dirty|[-_]\d+[-_]g[0-9a-f]{6,}(?:[-_]dirty)?")
_VENDOR_SERIES = re.compile(r"el\d+|fc\d+|amzn\d+|ddn|cray|ubuntu|pve|default|generic|amd64|aws|azure|gcp")
_BRANCHING = ("linux", "lustre", "zfs")  # a point release is a backport, and may come before the main line
_DEVELOPMENT = {"lustre": 50, "zfs": 99}  # Lustre 2.14.51 is on the way to 2.15.0


@dataclass(frozen=True)
class Judgement:
    applies: str  # affected, fixed or unknown
    reason: str
    doubtful: bool = False  # the version speaks against this bug, even where it proves nothing


def version_numbers(version: str) -> Numbers:
    """The leading numbers, with a build's: `4.4.0-62-generic` gives (4, 4, 0, 62)."""
    found = re.match(r"v?(\d{1,9}(?:[.-]\d{1,9}(?![0-9a-z]))*)", version)
    return tuple(map(int, re.split(r"[.-]", found[1]))) if found else ()


def judge(fixes: Sequence[Fix], component: str, running: str) -> Judgement:
    """Judges `running` by all of an entry's fixes for that component."""
    fixes = [fix for fix in fixes if fix.component == component]
    parsed = _VERSION.fullmatch(running.strip())
    name = f"{component} {running}"
    if not parsed:
        return Judgement("unknown", f"{name} is not a version that can be compared")
    base, suffix = tuple(map(int, parsed[1].split("."))), parsed[2]
    if component == "mofed":
        base, suffix = version_numbers(running), ""
    elif component != "linux":
        suffix = re.sub(r"^-1$", "", suffix)  # upstream's own package release
    releases = [version_numbers(version) for fix in fixes for version in fix.versions]
    upstream = _by_branch(base, releases, 1 if component == "nvidia" else 2)
    candidate, snapshot = _CANDIDATE.match(suffix), _SNAPSHOT.fullmatch(suffix)

    if suffix and not candidate and not snapshot:
        return _judge_vendor(name, running, [b for fix in fixes for b in fix.builds], upstream)
    starts = [version_numbers(fix.introduced) for fix in fixes if fix.introduced]
    if starts and _padded(base) < _padded(min(starts)):
        return Judgement("unknown", f"{name} is older than the change that brought this bug", doubtful=True)
    if upstream is None:
        return Judgement("unknown", f"no fixed release of {component} is recorded")
    if candidate and _padded(base) in map(_padded, releases):
        return Judgement("unknown", f"{name} is a candidate for the release that has the fix")
    unlisted = all(release[:2] != base[:2] for release in releases)
    fixed = Judgement("fixed", f"{name} has the fix: this is a regression or another bug", doubtful=True)
    between = Judgement("unknown", f"{name} is a build between releases, which may have the fix")
    if _padded(base)[2] >= _DEVELOPMENT.get(component, 1 << 30):
        return fixed if _padded(base) > _padded(max(releases)) and not _is_stable(max(releases)) else between
    if upstream and unlisted and component in _BRANCHING and _is_stable(max(releases)):
        return Judgement(
            "unknown", f"{name} is newer than every recorded fix, and may have it", doubtful=True
        )
    if upstream:
        return fixed
    if snapshot:
        return between
    # Only some of Linux's many stable branches are ever recorded, so silence about one proves nothing.
    if component == "linux" and unlisted and _is_stable(base):
        return Judgement("unknown", f"no backport to the branch of {name} is recorded, but there may be one")
    return Judgement("affected", f"{name} lacks the fix")


def _judge_vendor(name: str, running: str, builds: Iterable[str], base_has_fix: bool | None) -> Judgement:
    series = _series(running)
    own = [_build_numbers(build) for build in builds if _series(build) == series]
    has_fix = _by_branch(_build_numbers(running), own, 1)
    if has_fix:
        return Judgement("fixed", f"{name} has the vendor's fix: a regression or another bug", doubtful=True)
    # RHEL's minor releases, such as el9_2, get backports of their own.
    stream = re.search(r"\.el\d+_\d", running) and all(b[:1] != _build_numbers(running)[:1] for b in own)
    if has_fix is not None and not stream:
        return Judgement("affected", f"{name} is older than the vendor's first fixed build")
    if base_has_fix:
        return Judgement("unknown", f"{name} is a vendor's build, on a base that has the fix", doubtful=True)
    return Judgement("unknown", f"{name} is a vendor's build, and vendors backport fixes")


def _series(build: str) -> tuple[str, str]:
    base, tag = _VERSION.match(build), _VENDOR_SERIES.search(build)
    return base[1] if base else "", tag[0] if tag else ""


def _build_numbers(build: str) -> Numbers:
    parsed = _VERSION.match(build)
    digits = re.search(r"\d.*", parsed[2]) if parsed else None
    return version_numbers(digits[0]) if digits else ()


def _by_branch(running: Numbers, firsts: Sequence[Numbers], depth: int) -> bool | None:
    """Whether `running` has a fix whose first release on each branch is given. None with no release."""
    if not firsts or not running:
        return None
    if running[:2] in ((2, 6), (0, 6)) and max(map(len, firsts)) > 3:
        depth = 3  # Linux 2.6.32.y and ZFS 0.6.5.y were branches
    own = [first for first in firsts if _padded(first)[:depth] == _padded(running)[:depth]]
    return _padded(running) >= max(map(_padded, own or firsts))


def _is_stable(release: Numbers) -> bool:
    """Whether it is a point release. Linux 2.6.32 and ZFS 0.6.5 were main-line releases."""
    return _padded(release)[3 if release[:2] in ((2, 6), (0, 6)) else 2] > 0


def _padded(numbers: Numbers) -> Numbers:
    return numbers + (0,) * (6 - len(numbers))


def release_within(release: str, wanted: Iterable[str]) -> bool | None:
    """Whether a kernel is among releases and ranges. None where only a vendor's base version is."""
    numbers, result = version_numbers(release), set[bool | None]()
    vendor = bool(re.match(r"[\d.]+-\d", release))
    for item in wanted:
        first, _, last = item.partition(" .. ")
        low, high = version_numbers(first), version_numbers(last or first)
        inside = _padded(low) <= _padded(numbers) and numbers[: len(high)] <= high
        names_build = bool(re.match(r"[\d.]+-\d", first))
        tag = _series(first)[1]
        if vendor and not names_build and numbers[2:3] == (0,) and low[:2] <= numbers[:2] <= high[:2]:
            result.add(None)  # Debian's and Ubuntu's x.y.0 hides the stable level
        elif inside and (not tag or tag in release):
            result.add(None if vendor and not names_build else True)
    return True if True in result else None if result else False
