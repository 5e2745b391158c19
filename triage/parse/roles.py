"""Classifies stack functions by role, using data/frames.txt."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from triage.data import sections

COMMON = "common"
ORDINARY = "ordinary"


class _Globs(NamedTuple):
    prefixes: tuple[str, ...]
    suffixes: tuple[str, ...]
    parts: tuple[str, ...]
    ends: tuple[tuple[str, str], ...]

    def matches(self, name: str) -> bool:
        return (
            name.startswith(self.prefixes)
            or name.endswith(self.suffixes)
            or any(part in name for part in self.parts)
            or any(name.startswith(head) and tail in name[len(head) :] for head, tail in self.ends)
        )


@cache
def _table() -> tuple[dict[str, str], dict[str, _Globs]]:
    exact: dict[str, str] = {}
    globs = {}
    for role, lines in sections("frames.txt").items():
        split = [name.split("*") for line in lines for name in line.split()]
        exact |= {pieces[0]: role for pieces in split if len(pieces) == 1}
        starred = [pieces for pieces in split if len(pieces) > 1]
        globs[role] = _Globs(
            prefixes=tuple(head for head, tail, *_ in starred if head and not tail),
            suffixes=tuple(tail for head, tail, *more in starred if not head and not more),
            parts=tuple(tail for head, tail, *more in starred if not head and more),
            ends=tuple((head, tail) for head, tail, *_ in starred if head and tail),
        )
    return exact, globs


@lru_cache(maxsize=1 << 15)
def role_of(function: str) -> str:
    exact, globs = _table()
    name = function.lstrip("_")
    return exact.get(name) or next((role for role, glob in globs.items() if glob.matches(name)), ORDINARY)


def is_informative(function: str) -> bool:
    return role_of(function) in (ORDINARY, COMMON)


def distinctive(functions: Iterable[str]) -> list[str]:
    """Returns the functions that are neither generic infrastructure nor common to many faults."""
    return [function for function in functions if role_of(function) == ORDINARY]
