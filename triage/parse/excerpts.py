"""Extracts the excerpts worth storing from a log or a ticket."""

import io
from collections.abc import Iterator
from typing import NamedTuple

from triage.errors import EmptyInputError
from triage.model import Incident, Signature
from triage.parse.messages import message_incident
from triage.parse.parser import Parser
from triage.parse.profile import Profile, occurrence_of, profile_of
from triage.parse.signature import fingerprint_of, sign
from triage.parse.titles import title_of
from triage.parse.words import looks_like_kernel, sounds_troubled
from triage.read.blocks import make_block, read_blocks
from triage.read.passages import make_passages
from triage.read.regex import regex
from triage.read.source import read_chunks, read_text

MOST_EXCERPTS = 6
_MIN_WORDS = 3
_MAX_SHORT_LOG_LINES = 150
_MAX_LINES_FOR_MESSAGES = 2_000
_LOG_HINTS = (
    "+0x",
    "ASSERT( ",
    ") LBUG",
    ") failed",
    "PANIC",
    "BUG:",
    "BUG at",
    "WARNING:",
    "UBSAN",
    "LustreError",
    "LNetError",
    "Lustre: ",
    "LNet: ",
    "kernel: ",
    "Kernel panic",
    "blocked for",
    " at ffff",
    "#1 [",
    "ASSERTION",
    "Call Trace",
    "ssertion fail",
)
_BULK = (  # registers, stack dumps, module lists and task tables say nothing about which bug it is
    r"(?:[A-Z][A-Z0-9_]{1,8}|[a-z]{1,2}\d{0,2} ?): ?(?:\w{4}:)?[0-9a-f]{4,16}\b(?!.*\+0x)"
    r"|[0-9a-f]{8}[0-9a-f ]*$"
    r"|Code: |Modules linked|Hardware name|\[ ?\d+\] \d+ \d+|Node \d|lowmem_reserve|\"echo 0"
)
_PARSER = Parser()


class Excerpt(NamedTuple):
    log: str
    incident: Incident
    signature: Signature
    fingerprint: str
    title: str


def might_hold_log(text: str) -> bool:
    return any(hint in text for hint in _LOG_HINTS) or bool(regex(r"\[ *\d+\.\d{6}\]").search(text))


def excerpts(log: str | bytes, *, prose: bool) -> list[Excerpt]:
    """Returns excerpts, those with a specific signature first. In prose, only sure kernel output counts.

    Messages around a report are mostly noise, so they are kept only from a short log that a user chose.
    """
    data = log.encode("utf-8", "replace") if isinstance(log, str) else log
    reports: dict[str, Excerpt] = {}
    messages: dict[str, Excerpt] = {}
    short_log = False
    try:
        for block in read_blocks(read_chunks(io.BytesIO(data))):
            for incident in _PARSER.parse(block._replace(alone=block.alone and not prose)).incidents:
                _keep(messages if incident.kind == "message" else reports, incident, prose)
            short_log = block.alone and not prose and block.owned.stop <= _MAX_SHORT_LOG_LINES
            if short_log or (block.alone and not reports):
                for incident in _bare_messages(read_text(block.data), prose, bool(messages or reports)):
                    if not any(
                        incident.message[:40] in " ".join(r.incident.text.split()) for r in reports.values()
                    ):
                        _keep(messages, incident, prose)
    except EmptyInputError:
        return []
    longest_first = sorted(messages.values(), key=lambda excerpt: -len(excerpt.signature.words))
    found = [*reports.values(), *(longest_first if short_log or not reports else ())]
    return sorted(found, key=lambda excerpt: not _is_specific(excerpt.signature))[:MOST_EXCERPTS]


def read_excerpt(log: str) -> Incident | None:
    """Parses a stored excerpt back into its incident."""
    incidents = _PARSER.parse(make_block(b"", log.encode("utf-8", "replace"), b"", 1)).incidents
    reports = [incident for incident in incidents if incident.kind != "message"]
    if reports:
        return next((report for report in reports if report.frames), reports[0])
    passages = make_passages([(1, log)])
    return incidents[0] if incidents else message_incident(passages[0], 0) if passages else None


def excerpt_of(incident: Incident) -> Excerpt:
    signature = sign(incident)
    lines = [line for line in incident.text.splitlines() if not regex(_BULK).match(line)]
    shorter = "\n".join(lines)
    reparsed = read_excerpt(shorter) if shorter != incident.text else None
    log = shorter if reparsed and _compared(reparsed) == _compared(incident) else incident.text
    return Excerpt(
        log, incident, signature, fingerprint_of(incident, signature), title_of(incident, signature)
    )


def _compared(incident: Incident) -> tuple[Signature, Profile, int]:
    signature = sign(incident)
    return signature, profile_of(incident, signature), occurrence_of(incident)


def _keep(found: dict[str, Excerpt], incident: Incident, prose: bool) -> None:
    signature = sign(incident)
    if len(found) >= 4 * MOST_EXCERPTS or fingerprint_of(incident, signature) in found:
        return
    if _is_specific(signature) or (not prose and incident.kind != "message"):
        excerpt = excerpt_of(incident)
        found[excerpt.fingerprint] = excerpt


def _is_specific(signature: Signature) -> bool:
    named = any(name.startswith(("expr=", "function=", "driver=", "cache=")) for name in signature.names)
    return bool(signature.functions) or named or len(signature.words) >= _MIN_WORDS


def _bare_messages(text: str, prose: bool, have_excerpts: bool) -> Iterator[Incident]:
    """Yields the lines that look like errors or, from a short log file with none, every line."""
    lines = [
        (passage, index)
        for passage in make_passages([(1, text)])
        if passage.from_kernel and len(passage.bodies) <= _MAX_LINES_FOR_MESSAGES
        for index, body in enumerate(passage.bodies)
        if passage.has_prefix(index)
        or (not prose and looks_like_kernel(body))
        or body.startswith(("Lustre: ", "LNet: "))
    ]
    troubled = [(passage, index) for passage, index in lines if sounds_troubled(passage.bodies[index][:400])]
    few = len(lines) <= 4 * MOST_EXCERPTS
    for passage, index in troubled or (lines if few and not prose and not have_excerpts else ()):
        yield message_incident(passage, passage.starts[index])
