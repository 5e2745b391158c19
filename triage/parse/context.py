"""Keeps the kernel's lines around an incident, which often hold the error that explains it."""

from collections.abc import Iterator

from triage.model import Incident
from triage.parse.words import looks_like_kernel, message_words, sounds_troubled
from triage.read.passages import GAP, Passage
from triage.read.prefixes import BODY
from triage.read.regex import regex

_LINES_BEFORE = 24
_LINES_AROUND_A_MESSAGE = 6
_SECONDS_BEFORE = 600
_MAX_SHOWN = 4
_MAX_CHARACTERS = 200
_PART_OF_A_REPORT = (
    r"[?\[<]? ?\S*\+0x|\[<|#PF|Call [Tt]race|Code: |Modules linked|Hardware name|\"echo 0|CPU: |Tainted"
)


def lines_before(passage: Passage, start: int, earliest: int) -> tuple[str, ...]:
    """Returns the lines that lead up to a report, back to the end of the one before it."""
    index = passage.index(start)
    first = max(index - _LINES_BEFORE, passage.index(earliest) + bool(earliest))
    if (now := passage.uptime(start)) is not None:
        while first < index and now - (passage.uptime(passage.starts[first]) or now) > _SECONDS_BEFORE:
            first += 1
    return _kernel_lines(passage, first, index, index)


def lines_around(passage: Passage, index: int) -> tuple[str, ...]:
    first, last = max(index - _LINES_AROUND_A_MESSAGE, 0), index + _LINES_AROUND_A_MESSAGE + 1
    return _kernel_lines(passage, first, last, index)


def _kernel_lines(passage: Passage, first: int, last: int, own: int) -> tuple[str, ...]:
    lines = passage.bodies[first:last]
    if passage.has_prefix(own):
        return tuple(
            [body for body, row in zip(lines, passage.rows[first:last], strict=True) if any(row[:BODY])]
        )
    return tuple(filter(looks_like_kernel, lines))


def explaining_lines(incident: Incident) -> list[str]:
    """Returns the first few different errors in the context. A message keeps only its own driver's."""
    own = " ".join(incident.text.split())
    distinct: dict[tuple[str, ...], str] = {}
    for line in _errors(incident):
        if line[:60] not in own and (words := message_words(line)) != message_words(incident.headline):
            distinct.setdefault(words[:5], line[:_MAX_CHARACTERS])
    return list(distinct.values())[:_MAX_SHOWN]


def _errors(incident: Incident) -> Iterator[str]:
    source = incident.headline.split()[:1] if incident.kind == "message" else None
    for line in incident.context:
        same_source = source is None or line.split()[:1] == source
        if (
            line != GAP
            and same_source
            and not regex(_PART_OF_A_REPORT).match(line)
            and sounds_troubled(line[:400])
        ):
            yield line
