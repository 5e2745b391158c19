"""Counts the main-line releases between two kernels."""

from kb.versions import version_numbers

_RELEASES_BEFORE = {3: 40, 4: 60, 5: 81, 6: 101}  # each major number, counting from 2.6.0
_RELEASES_PER_MAJOR = 20


def releases_between(first: str, second: str) -> int | None:
    ours, theirs = _ordinal(first), _ordinal(second)
    return None if ours is None or theirs is None else abs(ours - theirs)


def _ordinal(release: str) -> int | None:
    numbers = version_numbers(release)
    if len(numbers) < 2 or numbers[0] < 2:
        return None
    major, minor, patch = (*numbers, 0)[:3]
    if major == 2:
        return patch if minor == 6 else 0
    known = min(major, max(_RELEASES_BEFORE))
    return _RELEASES_BEFORE[known] + (major - known) * _RELEASES_PER_MAJOR + minor
