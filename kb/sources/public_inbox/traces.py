"""Tells whether a text holds a stack trace, without parsing it."""

import re

# Each pattern begins with a literal, as `re` finds those fastest.
_FRAMES = (
    re.compile(r"\+0x[0-9a-f]{1,5}/0x[0-9a-f]"),
    re.compile(r"\) from \[<[0-9a-f]{8}>\]"),  # 32-bit Arm
    re.compile(r"\] \w+ at [0-9a-f]{8}"),  # the crash utility
)
_HEADING = re.compile(r"Call [Tt]race:")
_FEWEST_FRAMES = 2
_LONGEST_TEXT = 60_000
_OPENING = 4_000
_BEFORE, _AFTER = 3_000, 1_500


def might_hold_trace(body: bytes) -> bool:
    return b"/0x" in body or b"race:" in body or b") from [<" in body or b" at ffff" in body


def holds_trace(text: str) -> bool:
    return bool(_HEADING.search(text)) or any(len(it.findall(text)) >= _FEWEST_FRAMES for it in _FRAMES)


def around_traces(text: str) -> str:
    """Shortens a long text, such as a whole dmesg, to its opening and the lines around its first traces."""
    if len(text) <= _LONGEST_TEXT:
        return text
    spans = [[0, _OPENING]]
    for start in sorted(found.start() for it in (*_FRAMES, _HEADING) for found in it.finditer(text)):
        if start - _BEFORE > spans[-1][1]:
            spans.append([text.rfind("\n", 0, start - _BEFORE) + 1, start])
        spans[-1][1] = max(spans[-1][1], start + _AFTER)
    return "\n\n".join(_whole_lines(text[start:end]) for start, end in spans)[:_LONGEST_TEXT]


def _whole_lines(text: str) -> str:
    return text.rpartition("\n")[0] or text
