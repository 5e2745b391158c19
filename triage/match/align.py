"""Aligns two stacks from top to bottom, allowing for inlined and renamed functions."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

Row = tuple[str | None, str | None]
_RENAME_SIMILARITY = 76
_SYNONYMS = {"folio": "page", "folios": "pages", "hdlr": "handler", "cb": "callback"}
_OPPOSITES = {"un", "no", "not", "de", "read", "write", "get", "put", "free", "alloc", "rx", "tx", "sq", "rq"}


class Gap(NamedTuple):
    """Functions that only one side has, above a shared one or below the last."""

    ours: tuple[str, ...]
    theirs: tuple[str, ...]


class Alignment(NamedTuple):
    pairs: tuple[tuple[str, str], ...]
    gaps: tuple[Gap, ...]  # one more than pairs

    def rows(self) -> tuple[Row, ...]:
        rows: list[Row] = []
        for number, gap in enumerate(self.gaps):
            rows += [(ours, None) for ours in gap.ours] + [(None, theirs) for theirs in gap.theirs]
            rows += self.pairs[number : number + 1]
        return tuple(rows)


def bare(function: str) -> str:
    """Strips leading underscores: `__f` is the body of `f`, and inlining decides which one shows."""
    return function.lstrip("_").removesuffix("_noprof")


def is_renamed(first: str, second: str) -> bool:
    """Returns whether two names differ only by an added word (`_locked`) or a synonym (`page`, `folio`)."""
    short, long = sorted(
        ([_SYNONYMS.get(w, w) for w in bare(name).split("_")] for name in (first, second)), key=len
    )
    if short == long:
        return True
    if len(long) != len(short) + 1 or len(short) < 2 or short[0] != long[0]:
        return False
    added = next((n for n in range(len(long)) if long[:n] + long[n + 1 :] == short), None)
    if added is None or long[added] in _OPPOSITES:
        return False
    from rapidfuzz.fuzz import ratio  # slow to import, and seldom needed

    return ratio(bare(first), bare(second)) >= _RENAME_SIMILARITY


def align(ours: Sequence[str], theirs: Sequence[str]) -> Alignment:
    pairs: list[tuple[str, str]] = []
    gaps: list[Gap] = []
    mine = other = 0
    for row, column in _with_renames(ours, theirs, _shared(ours, theirs)):
        gaps.append(Gap(tuple(ours[mine:row]), tuple(theirs[other:column])))
        pairs.append((ours[row], theirs[column]))
        mine, other = row + 1, column + 1
    return Alignment(tuple(pairs), (*gaps, Gap(tuple(ours[mine:]), tuple(theirs[other:]))))


def _shared(ours: Sequence[str], theirs: Sequence[str]) -> list[tuple[int, int]]:
    """Returns the longest common subsequence, preferring exact names and the top of the stack."""
    columns: dict[str, list[int]] = {}
    for column, function in enumerate(theirs):
        columns.setdefault(bare(function), []).append(column)
    chains: list[tuple[float, list[tuple[int, int]]]] = [(0.0, [])]
    for row, function in enumerate(ours):
        earlier = list(chains)
        for column in columns.get(bare(function), ())[:3]:
            score, chain = max(
                (item for item in earlier if not item[1] or item[1][-1][1] < column), key=lambda item: item[0]
            )
            gain = 1 + 0.1 * (function == theirs[column]) - 0.001 * (row + column)
            chains.append((score + gain, [*chain, (row, column)]))
    return max(chains, key=lambda item: item[0])[1]


def _with_renames(
    ours: Sequence[str], theirs: Sequence[str], shared: list[tuple[int, int]]
) -> Iterator[tuple[int, int]]:
    """Adds renamed pairs to the shared ones, but only where the old name would have been."""
    mine = other = 0
    for row, column in (*shared, (len(ours), len(theirs))):
        while shared and mine < row and other < column and is_renamed(ours[mine], theirs[other]):
            yield mine, other
            mine, other = mine + 1, other + 1
        if row < len(ours):
            yield row, column
        mine, other = row + 1, column + 1
