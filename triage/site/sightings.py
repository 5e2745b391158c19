"""Records which ticket a log came with, so that a later paste can report where it was seen before."""

from datetime import UTC, datetime
from pathlib import Path

from kb.errors import TriageError
from triage.model import Report
from triage.parse.excerpts import excerpt_of
from triage.redact import Redactor
from triage.site.database import open_site

MAX_TICKET_CHARACTERS = 200


def record_sightings(db: Path | None, report: Report, ticket: str) -> int:
    """Records a sighting of each incident, known or not. Returns how many were new for the ticket."""
    ticket = ticket.strip()
    if not ticket or not ticket.isprintable() or len(ticket) > MAX_TICKET_CHARACTERS:
        raise TriageError(f"a ticket's id is one line of 1 to {MAX_TICKET_CHARACTERS} characters")
    if not report.findings:
        return 0
    redactor = Redactor(hosts=[host for finding in report.findings for host in finding.hosts])
    logs = {
        finding.fingerprint: redactor.redact(excerpt_of(finding.incident).log) for finding in report.findings
    }
    today = datetime.now(UTC).date().isoformat()
    with open_site(db) as store, store.transaction():
        return sum(store.add_sighting(fingerprint, ticket, today, log) for fingerprint, log in logs.items())
