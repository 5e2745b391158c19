"""Turns the state into fixes and reports."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from kb.sources import patch
from kb.sources.public_inbox.folding import Run, folded_fixes
from kb.sources.public_inbox.joining import Place, reports_fixed
from kb.sources.public_inbox.outcome import outcome_of
from kb.sources.public_inbox.posting import COLUMNS, Posting, common_fields, distinct
from kb.sources.public_inbox.records import Join, MailedFix, MailedReport
from kb.sources.public_inbox.skipping import found_by_robot

_INDEXES = """
create index if not exists claims_by_topic on claims (topic);
create index if not exists fixes_by_topic on kept (topic, sent, message_id) where is_fix;
create index if not exists reports_by_thread on kept (thread, topic, sent) where not is_fix;
"""
# The lines in which copies of one commit message differ.
_BOOKKEEPING = re.compile(
    r"^(?:[\w-]+-by:|cc:|link:|message-id:|stable-dep-of:|from:|\[ ?upstream commit|commit \w+ upstream"
    r"|\S+ review patch\.|-{5,}$).*",
    re.I | re.M,
)
_MOST_TEXTS = 12


def records(db: sqlite3.Connection) -> Iterator[MailedFix | MailedReport]:
    """Yields every fix, with a trace or without, and then every report."""
    db.executescript(_INDEXES)
    joins: dict[Place, list[Join]] = defaultdict(list)
    for runs in folded_fixes(db):
        postings = sorted((it for run in runs for it in run.postings), key=lambda it: it.sent)
        fix = _fix(db, runs, postings)
        for place, by in reports_fixed(db, postings).items():
            joins[place].append(Join(fix.key, by, fix.subject, fix.outcome))
        yield fix
    rows = db.execute(f"select {COLUMNS} from kept where not is_fix order by thread, topic, sent, message_id")
    for place, mails in groupby((Posting(*row) for row in rows), lambda it: (it.thread, it.topic)):
        yield _report(db, list(mails), joins.get(place, []))


def _fix(db: sqlite3.Connection, runs: Sequence[Run], postings: Sequence[Posting]) -> MailedFix:
    own = [it for it in postings if not it.is_copy] or postings[:1]
    last = own[-1]
    changed = tuple(last.functions.split())
    with_trace = [it for it in (*reversed(own), *postings) if it.has_trace]
    texts: dict[str, str] = {}
    for posting in with_trace:
        texts.setdefault("".join(_BOOKKEEPING.sub("", posting.message).split()), posting.text)
    return MailedFix(
        **common_fields(db, "fix", postings),
        subject=last.subject.title,
        author=_author(own[0]),
        texts=tuple(texts.values())[:_MOST_TEXTS],
        message=last.message,
        subjects=distinct(run.postings[-1].subject.title for run in runs),
        outcome=outcome_of(db, runs),
        paths=tuple(last.paths.split()),
        changed=changed,
        named=tuple(
            it for it in patch.named_functions(last.subject.title, last.message) if it not in changed
        ),
        blamed=distinct(patch.blamed_commits(last.message)),
        found_by_robot=found_by_robot(last.message),
    )


def _author(posting: Posting) -> str:
    """Someone who sends another's patch names the author in its first line."""
    return posting.text[6:].partition("\n")[0] if posting.text.startswith("From: ") else posting.author


def _report(db: sqlite3.Connection, mails: Sequence[Posting], joins: Sequence[Join]) -> MailedReport:
    return MailedReport(
        **common_fields(db, "report", mails),
        subject=mails[0].subject.title,
        author=mails[0].author,
        texts=distinct(it.text for it in mails)[:_MOST_TEXTS],
        about_patch=mails[0].subject.is_patch,
        fixed_by=tuple(sorted(joins, key=lambda it: (it.by, it.fix))),
    )
