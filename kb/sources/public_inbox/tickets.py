"""The fixes and reports that hold a trace, as tickets."""

import sqlite3
from collections.abc import Container, Iterator
from urllib.parse import quote

from kb.entry import Fix, Origin
from kb.sources.public_inbox.history import records
from kb.sources.public_inbox.posting import key_of
from kb.sources.public_inbox.records import BY_LINK, BY_THREAD, REVERTED, MailedFix, MailedReport, Outcome
from kb.sources.ticket import NO_LOG, Skipped, Ticket

SOURCE = "public-inbox"


def list_tickets(
    db: sqlite3.Connection, url: str = "", known: Container[str] = ()
) -> Iterator[Ticket | Skipped]:
    """`url` is where the mail is served. A `known` id is kept, though an older posting turns up."""
    for record in records(db):
        if not record.texts:
            yield Skipped(record.key, NO_LOG)
            continue
        kind, first = record.key.partition("-")[0], record.message_ids[0]
        keys = (key_of(kind, it) for it in record.message_ids)
        link = f"{url.rstrip('/')}/{quote(first, safe='@+=')}/" if url else ""
        if isinstance(record, MailedFix):
            origin = Origin(SOURCE, first, link, record.outcome.state, text=record.message)
            fixes = _fixes(record.outcome)
        else:
            origin = Origin(SOURCE, first, link, "reported", _resolution(record), record.texts[0])
            linked = (it for it in record.fixed_by if it.by == BY_LINK)
            fixes = tuple(fix for it in linked for fix in _fixes(it.outcome))
        yield Ticket(
            next((it for it in keys if it in known), record.key), record.subject, origin, record.texts, fixes
        )


def _fixes(outcome: Outcome) -> tuple[Fix, ...]:
    if outcome.state == REVERTED or not (outcome.commit or outcome.releases or outcome.builds):
        return ()
    return (Fix("linux", outcome.commit, outcome.releases, outcome.builds),)


def _resolution(report: MailedReport) -> str:
    verbs = {BY_LINK: "linked from", BY_THREAD: "answered with"}
    return "; ".join(
        f'{verbs[it.by]} the patch "{it.subject}" ({it.outcome.state})' for it in report.fixed_by
    )
