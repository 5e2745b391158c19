from dataclasses import replace

import pytest

from kb.errors import TriageError
from kb.paths import default_database
from kb.sources.ticket import Checkpoint, Skipped
from kb.store import saved_cursor
from tests.site.samples import MESSAGE, SHIPPED, oops, syslog, ticket
from triage import analyze, open_knowledge
from triage.site.database import open_site
from triage.site.importer import run_import


def imported(*items, dry_run=False, **options):
    with open_site(None, dry_run=dry_run) as store:
        counts = run_import(store, items, **options)
    return counts.added, counts.updated, counts.unchanged, dict(counts.skipped)


def stored(entry_id):
    with open_knowledge() as base:
        return base.entry(entry_id)


def test_a_ticket_becomes_an_answer():
    assert imported(ticket(1, "It crashed again:\n\n" + oops() + "\nAny ideas?")) == (1, 0, 0, {})
    [match] = analyze(oops().replace("0x120", "0x88")).findings[0].matches
    assert (match.entry.id, match.verdict) == ("sup-1", "known")
    assert (match.entry.origin.key, match.entry.cause, match.entry.fix) == ("SUP-1", "", "")
    assert "ideas" not in match.entry.seen[0].log


def test_what_is_skipped_is_counted_by_reason():
    items = (
        ticket(1, "Please add a dark mode."),
        Skipped("x", "a pull request"),
        replace(ticket(2), id="../x"),
    )
    assert imported(*items)[3] == {
        "no kernel trace or message in it": 1,
        "a pull request": 1,
        "id: must be usable as a file name": 1,
    }


def test_importing_again_updates_and_keeps_local_edits():
    imported(ticket(1), ticket(2))
    with open_site(None) as store, store.transaction():
        store.put(replace(store.entry("sup-1"), title="Our title", cause="Our cause"))
    assert imported(ticket(1, title="Renamed", status="Closed"), ticket(2)) == (0, 1, 1, {})
    entry = stored("sup-1")
    assert (entry.title, entry.cause, entry.origin.status, len(entry.seen)) == (
        "Our title",
        "Our cause",
        "Closed",
        1,
    )


def test_the_last_of_one_ticket_in_a_run_wins():
    imported(ticket(1))
    imported(ticket(1, status="Closed"), ticket(1))
    assert stored("sup-1").origin.status == "Open"


def test_a_removed_entry_stays_removed_until_restored():
    imported(ticket(1))
    with open_site(None) as store, store.transaction():
        store.remove("sup-1")
    assert "removed" in next(iter(imported(ticket(1))[3]))
    assert stored("sup-1") is None
    assert imported(ticket(1), restore=True) == (1, 0, 0, {})


def test_another_source_cannot_take_an_id():
    imported(ticket(1))
    assert imported(ticket(1, oops("other"), source="github"))[3] == {
        "its id is taken by an entry from jira": 1
    }


def test_a_ticket_never_hides_the_shipped_entry_of_its_id():
    imported(replace(ticket(1, oops()), id=SHIPPED.id))
    entry = stored(SHIPPED.id)
    assert (entry.title, entry.cause, entry.patterns) == (SHIPPED.title, SHIPPED.cause, SHIPPED.patterns)
    assert (len(entry.seen), entry.origin) == (1, None)


def test_a_dry_run_counts_as_a_real_one():
    imported(ticket(1), ticket(2))
    items = ticket(1), ticket(2, status="Closed"), ticket(3), Checkpoint("key", "page 2")
    assert imported(*items, dry_run=True) == (1, 1, 1, {})
    assert (stored("sup-3"), saved_cursor(default_database(), "key")) == (None, "")
    assert imported(*items) == (1, 1, 1, {})


@pytest.mark.parametrize("failure", [TriageError("the server went away"), KeyboardInterrupt()])
def test_an_interrupted_import_keeps_its_tickets_and_its_place(failure):
    def source():
        yield from (ticket(1), Checkpoint("key", "page 2"), ticket(2))
        raise failure

    with pytest.raises(type(failure)), open_site(None) as store:
        run_import(store, source())
    assert stored("sup-1") and stored("sup-2")
    assert saved_cursor(default_database(), "key") == "page 2"
    imported(Checkpoint("key", ""))
    assert saved_cursor(default_database(), "key") == ""


def test_nothing_private_reaches_the_file():
    text = "oss12 fell over; mail maria@initech.com or see /home/maria. It talks to 172.20.1.5."
    imported(ticket(1, syslog(MESSAGE + oops()), title="Crash on oss12 \udc80", text=text))
    data = b"".join(path.read_bytes() for path in default_database().parent.glob("*.db*"))
    assert b"fell over" in data
    assert [word for word in (b"oss12", b"maria", b"initech", b"172.20") if word in data] == []
