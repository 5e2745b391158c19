from dataclasses import replace

import pytest

from kb.entry import Entry, Fix, Origin, Seen
from kb.history_files import completed
from kb.sources.scratch import scratch_database
from tests.kb.sources.inboxes import TITLE, TRACE
from triage.history.merging import Merger
from triage.history.mining import subject_digest
from triage.history.releases import add_releases
from triage.history.traces import traces_in

SHA, REBASED = "1a2b3c4d5e6f" + "7" * 28, "9f8e7d6c5b4a" + "3" * 28
(LOG,) = traces_in([TRACE])
FACTS = Seen("", profile={"kind": "oops", "functions": ["foo_submit", "foo_queue", "foo_ioctl"]})
OTHER_FACTS = Seen("", profile={"kind": "oops", "functions": ["foo_remove"]})


def mailed(name="a", status="posted", by="", date="2023-01-01", title=TITLE, seen=(), **fix):
    origin = Origin(
        "public-inbox", f"{name}@example.org", "", status, by, "Why.", (), date, subject_digest(title)
    )
    return Entry(f"fix-{name}", title, origin=origin, seen=seen, fixes=(Fix("linux", date=date, **fix),))


def committed(commit=SHA, status="released", component="linux", **more):
    entry = mailed(status=status, commit=commit, **more)
    origin = replace(entry.origin, source="git", key=commit[:12], text="Why, as committed.")
    fix = replace(entry.fixes[0], component=component)
    return replace(entry, id=f"{component}-{commit[:12]}", origin=origin, fixes=(fix,))


def report(name, *fixes):
    mails = tuple(fix.origin.key for fix in fixes)
    origin = Origin(
        "public-inbox", name, "", "reported", "linked" * bool(fixes), "Help.", mails, "2022-12-01"
    )
    return Entry(f"report-{name}", "A crash", origin=origin, fixes=tuple(fix.fixes[0] for fix in fixes))


def shipped(entry):
    return completed(replace(entry, title="", origin=replace(entry.origin, text="")))


def merged(current, *batches, changelog=None):
    with scratch_database() as scratch:
        merger = Merger(scratch, current)
        for batch in batches:
            merger.add(batch)
        if changelog:
            add_releases(merger, changelog)
        merger.finish()
        return {entry.id: completed(entry) for entry in merger.entries()}


@pytest.mark.parametrize(
    "mined",
    [
        mailed("a", title="foo: reworded"),
        replace(mailed("a", title="foo: reworded"), id="fix-rekeyed"),
        mailed("b", title="foo: reworded", commit=SHA[:12]),
        mailed("b"),
    ],
    ids=["id", "message-id", "commit", "subject"],
)
def test_a_mined_record_replaces_its_twin_and_keeps_its_id_and_facts(mined):
    old = mailed("a", "released", "backport", commit=SHA, versions=("6.1.20",), seen=(FACTS, OTHER_FACTS))
    untouched = shipped(mailed("z", title="bar: fix a leak in the probe"))
    found = merged([shipped(old), untouched], [replace(mined, seen=(LOG,))])
    assert list(found) == ["fix-a", "fix-z"]
    entry = found["fix-a"]
    assert (entry.title, entry.origin.text, entry.origin.status) == (mined.title, "Why.", "released")
    assert (entry.fixes[0].commit, entry.fixes[0].versions) == (SHA, ("6.1.20",))
    assert entry.seen == (LOG, OTHER_FACTS)
    assert found["fix-z"] == untouched


def test_gits_commit_stands_whichever_is_read_last():
    mail = mailed("a", "released", "applied", commit=REBASED, versions=("5.15.100", "6.1.21"))
    commit = committed(versions=("6.1.20", "6.3"))
    once = merged([mail], [commit])
    assert once["fix-a"].fixes[0].versions == ("5.15.100", "6.1.20", "6.3")
    assert once["fix-a"].fixes[0].commit == SHA
    assert merged(once.values(), [mail]) == once
    assert [it.fixes for it in merged([commit], [mail]).values()] == [once["fix-a"].fixes]


def test_a_sample_is_known_by_its_profile_though_its_excerpt_reads_otherwise():
    full = replace(LOG, profile=OTHER_FACTS.profile)
    assert merged([mailed(seen=(OTHER_FACTS,))], [mailed(seen=(full,))])["fix-a"].seen == (full,)


def test_a_surer_commit_from_mail_stands():
    backported, applied = mailed(by="backport", commit=SHA), mailed(by="applied", commit=REBASED)
    for old, new in ((backported, applied), (applied, backported)):
        assert merged([old], [new])["fix-a"].fixes[0].commit == SHA


@pytest.mark.parametrize(
    "other",
    [
        committed(date="2025-01-01"),
        committed(component="zfs"),
        committed(REBASED, changes=("foo_remove",)),
        report("r", mailed(commit=SHA[::-1])),
    ],
    ids=["years later", "another project", "another commit and function", "a report of it"],
)
def test_namesakes_stay_apart(other):
    assert len(merged([mailed(by="backport", commit=SHA[::-1], changes=("foo_submit",))], [other])) == 2


def test_a_namesake_does_not_take_the_twin_of_another():
    old = mailed(by="applied", commit=SHA)
    found = merged([old], [committed(REBASED), committed(SHA)])
    assert {key: it.fixes[0].commit for key, it in found.items()} == {
        "fix-a": SHA,
        "linux-9f8e7d6c5b4a": REBASED,
    }


def test_a_revert_takes_the_releases_away_and_mail_does_not_bring_them_back():
    mail = mailed(status="released", commit=SHA, versions=("6.1.20",))
    (entry,) = merged([mail], [committed(status="reverted")], [mail]).values()
    assert (entry.origin.status, entry.fixes[0].versions) == ("reverted", ())


def test_a_report_keeps_its_fix_and_learns_the_commit_and_releases():
    mail = mailed(by="applied", commit=REBASED)
    found = merged([mail, shipped(report("r", mail))], [report("r")], [committed(versions=("6.3",))])
    entry = found["report-r"]
    assert (entry.title, entry.origin.resolution) == ("A crash", "linked")
    assert [(fix.commit, fix.versions) for fix in entry.fixes] == [(SHA, ("6.3",))]


def test_a_changelog_gives_releases_to_records_that_have_no_subject(tmp_path):
    def stanza(release, item, year):
        link = f"https://www.kernel.org/pub/linux/kernel/v6.x/ChangeLog-{release}"
        return f"    {link}\n    - {item}\n -- M <m@example.org>  Sat, 01 Apr {year} 12:00:00 +0100\n"

    changelog = tmp_path / "changelog"
    changelog.write_text(
        stanza("6.12.5", TITLE, 2025)
        + stanza("6.2.4", f'Revert "{TITLE}"', 2023)
        + stanza("6.2.3", TITLE, 2023)
        + stanza("6.1.20", TITLE, 2023)
    )
    records = [shipped(mailed(changes=("foo_submit",))), shipped(mailed("b", date="2025-01-01"))]
    found = merged(records, changelog=changelog)
    assert [it.fixes[0].versions for it in found.values()] == [("6.1.20",), ("6.12.5",)]
    assert (records[0].title, found["fix-a"].title) == ("proposed fix to foo_submit", "fix to foo_submit")
