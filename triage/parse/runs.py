"""Leaves out most of a run of frames that is deeper than any kernel's stack, before its lines are read."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from triage.parse.frames import STACK_ENDS

_MOST_FRAMES = 2_000  # lines
_FRAME_SHARE = 0.95  # of a window's lines; a storm of real reports has far fewer


def without_endless_runs(windows: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Takes and yields (number of the first line, text). A window is split where lines are left out."""
    for first, text in windows:
        count = text.count("\n")
        if count <= _MOST_FRAMES or text.count("+0x") < _FRAME_SHARE * count:
            yield first, text
            continue
        lines, start, end = text.split("\n"), 0, 0
        for is_frame, run in groupby(lines, _is_inner_frame):
            length = sum(1 for _ in run)
            end += length
            if is_frame and length > _MOST_FRAMES:
                yield first + start, "\n".join(lines[start : end - length + _MOST_FRAMES]) + "\n"
                start = end
        if any(lines[start:]):
            yield first + start, "\n".join(lines[start:])


def _is_inner_frame(line: str) -> bool:
    return "+0x" in line and not any(map(line.__contains__, STACK_ENDS))
