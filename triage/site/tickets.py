"""Converts a ticket to an entry: finds its logs and redacts everything."""

import re
from dataclasses import replace

from kb.entry import Entry, Reference, Seen
from kb.errors import TriageError
from kb.sources.ticket import NO_LOG, Skipped, Ticket
from triage.parse.excerpts import Excerpt, excerpts, might_hold_log
from triage.redact import Redactor

MOST_EXCERPTS = 8
_MAX_TEXT = 8000
_MAX_TITLE = 200


def entry_of(ticket: Ticket, is_shipped: bool) -> Entry | Skipped:
    found, fault = _excerpts(ticket)
    if not found and not ticket.is_fix:
        return Skipped(ticket.id, fault or NO_LOG)
    redactor = _redactor(ticket, found)
    for text in (ticket.title, ticket.origin.text, *ticket.texts):
        redactor.learn(text[: _MAX_TEXT * 4])
    seen = tuple(Seen(redactor.redact(excerpt.log)) for excerpt in found)
    if is_shipped:
        # The reviewed entry of this id keeps its text and versions, and gains only what surely belongs to it.
        sure = bool(found) and (found[0].incident.kind != "message" or not _is_prose(ticket))
        links = (Reference(ticket.origin.url, "the imported ticket"),) if ticket.origin.url else ()
        return Entry(ticket.id, extends=True, seen=seen[:1] if sure else (), references=links)
    title = " ".join(_shorten(ticket.title, _MAX_TITLE).split()) or (found[0].title if found else ticket.id)
    origin = replace(ticket.origin, text=redactor.redact(_shorten(ticket.origin.text.strip(), _MAX_TEXT)))
    return Entry(ticket.id, redactor.redact(title), origin=origin, seen=seen, fixes=ticket.fixes)


def may_give_entry(ticket: Ticket) -> bool:
    return ticket.is_fix or not _is_prose(ticket) or any(map(might_hold_log, ticket.texts))


def _redactor(ticket: Ticket, found: list[Excerpt]) -> Redactor:
    """A title such as "LU-5 kernel: ..." looks like a line of syslog, but names no host."""
    project = re.match(r"([A-Z]+)-\d+$", ticket.origin.key)
    keys = re.findall(rf"\b{project[1]}-\d+\b", f"{ticket.title}\n{ticket.origin.text}") if project else []
    hosts = (excerpt.incident.stamp.host for excerpt in found)
    # A commit's subject speaks of code: "check for user buffer".
    words = filter(str.isalpha, ticket.title.split()) if ticket.origin.source == "git" else ()
    return Redactor([host for host in hosts if host != ticket.origin.key], words=[*keys, *words])


def _is_prose(ticket: Ticket) -> bool:
    return ticket.origin.source != "files"


def _excerpts(ticket: Ticket) -> tuple[list[Excerpt], str]:
    """Returns the ticket's excerpts and last error. An unreadable text, such as a binary, is skipped."""
    prose = _is_prose(ticket)
    found: dict[str, Excerpt] = {}
    fault = ""
    for text in ticket.texts:
        if prose and not might_hold_log(text):
            continue
        try:
            for excerpt in excerpts(text, prose=prose):
                found.setdefault(excerpt.fingerprint, excerpt)
        except TriageError as error:
            fault = str(error)
    # A trace in a late comment is more useful than a bare message in the description.
    ranked = sorted(found.values(), key=lambda excerpt: excerpt.incident.kind == "message")
    return ranked[:MOST_EXCERPTS], fault


def _shorten(text: str, limit: int) -> str:
    """Cuts between words, as half an address would escape redaction."""
    if len(text) <= limit:
        return text
    return "".join(text[:limit].rsplit(None, 1)[:-1]) + " ..."
