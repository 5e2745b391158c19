import json

import pytest

from kb.entry import Entry, Origin
from kb.history_files import read_records
from tests.kb.sources.histories import Clone, trace
from tests.kb.sources.inboxes import TITLE, TRACE, Inbox, diff, mail, patch
from tools import history as tool
from triage.history.facts import facts_alone
from triage.history.mining import subject_digest
from triage.history.traces import traces_in

SHA = "1a2b3c4d5e6f" + "7" * 28
WARNING = """\
WARNING: CPU: 1 PID: 12 at drivers/foo/main.c:77 foo_submit+0x12/0x40 [foo]
CPU: 1 PID: 12 Comm: foo Not tainted 6.1.2-rc3-annes-laptop+ #1
Call Trace:
 foo_queue+0x22/0x90 [foo]
 foo_ioctl+0x33/0x190 [foo]
"""


def stamped(text):
    return "".join(f"[   12.000001] {line}\n" for line in text.splitlines())


def profile(text):
    return facts_alone(Entry("x", seen=traces_in([text]))).seen[0].profile


@pytest.fixture
def inbox(tmp_path):
    (tmp_path / "clones").mkdir()
    return Inbox(tmp_path / "clones" / "linux-foo.git")


@pytest.fixture
def mine(inbox, tmp_path):
    def run(*mails):
        inbox.add(*mails)
        return {
            e.origin.key.partition("@")[0]: e for e in tool.mine(inbox.path.parent, (), tmp_path / "state")
        }

    return run


def test_a_fix_has_its_commit_functions_and_explanation(mine):
    [fix] = mine(
        patch("a"), patch("b", f"[ Upstream commit {SHA} ]\n\n{TRACE}", "PATCH AUTOSEL 5.15 1/9", day=30)
    ).values()
    assert (fix.title, fix.origin.status, fix.origin.resolution) == (TITLE, "merged", "backport")
    assert (fix.fixes[0].commit, fix.fixes[0].changes, fix.fixes[0].date) == (
        SHA,
        ("foo_submit",),
        "2023-01-01",
    )
    assert fix.origin.url == "https://lore.kernel.org/all/a@example.org/"
    assert (
        fix.origin.digest
        == subject_digest("Foo: Fix a crash on submit.")
        != subject_digest("foo: fix a leak")
    )
    assert "foo_queue+0x22" in fix.seen[0].log


def test_a_posted_fix_without_a_trace_counts_only_if_a_report_points_to_it(mine):
    link = "It crashed.\n\nCloses: https://lore.kernel.org/all/report@example.org/"
    found = mine(
        mail("report", "foo crashes", TRACE),
        patch("linked", link, day=2),
        patch("alone", "It leaked.", title="bar: fix a leak in the probe", change=diff("bar_probe")),
    )
    assert set(found) == {"report", "linked"}
    origin = found["report"].origin
    assert (origin.status, origin.resolution, origin.duplicates) == (
        "reported",
        "linked",
        ("linked@example.org",),
    )
    assert [(fix.date, fix.changes) for fix in found["report"].fixes] == [("2023-01-03", ())]


def test_a_reply_to_a_patch_is_no_report(mine):
    feature = patch("a", "It is faster.", title="foo: add a ring")
    assert set(
        mine(feature, mail("reply", "Re: [PATCH] foo: add a ring", TRACE, 1, "a"), mail("own", "Oops", TRACE))
    ) == {"own"}


def test_only_the_first_three_traces_are_kept_and_no_bare_message():
    texts = [
        "[ 12.000001] foo 0000:01:00.0: failed to reset the adapter, error -5",
        *(trace(f"acme_{n}") for n in "abcd"),
    ]
    assert [profile(seen.log)["functions"][0] for seen in traces_in(texts)] == ["acme_a", "acme_b", "acme_c"]


@pytest.mark.parametrize(
    "remark",
    ["My colleague Anne sees this daily:", "Reported-by: Anne Smith", "foo: anne's fix for the ring"],
)
@pytest.mark.parametrize("form", [str, stamped])
def test_a_remark_is_not_taken_for_the_kernels_message(remark, form):
    found = profile(f"{remark}\n{form(WARNING)}")
    assert found["functions"][0] == "foo_submit"
    assert "anne" not in json.dumps(found).lower()


def test_the_kernels_message_is_kept_and_masked():
    found = profile(stamped(f"foo: ring 7 stuck for db1.corp.example.com at 10.1.2.3\n{WARNING}"))
    assert found["words"] == ("foo", "ring", "stuck", "for", "at")
    assert found["release"] == "6.1.2-rc3"


@pytest.mark.parametrize(
    ("url", "kept"),
    [
        ("https://review.whamcloud.com/c/fs/lustre-release/+/5", True),
        ("https://jira.corp.example/X-1", False),
    ],
)
def test_only_a_public_link_ships(url, kept):
    assert facts_alone(Entry("x", origin=Origin("git", url=url))).origin.url == url * kept


def test_the_tool_writes_facts_alone_and_reads_only_new_mail(inbox, tmp_path, capsys):
    inbox.add(patch("a", f"Anne explains it.\n\n{TRACE}"))
    Clone(inbox.path.parent / "lustre").commit(f"LU-1 acme: mend the ring\n\nAnne explains it.\n\n{trace()}")
    Clone(inbox.path.parent / "other").commit(f"Mend the ring\n\n{trace()}")
    arguments = [
        str(inbox.path.parent),
        "--state",
        str(tmp_path / "state"),
        "--output",
        str(tmp_path / "out"),
    ]
    tool.main(arguments)
    inbox.add(mail("report", "foo crashes", TRACE, 400))
    capsys.readouterr()
    tool.main(arguments)
    assert "linux-foo: 1 new mails" in capsys.readouterr().err
    files = sorted((tmp_path / "out").glob("*.jsonl"))
    assert [path.stem for path in files] == [
        "linux-2023",
        "linux-2024",
        "lustre-2020",
    ]
    assert not any(word in path.read_text() for path in files for word in ("Anne", "mend", "crash", "+0x"))
    assert [entry.title for entry in read_records(tmp_path / "out")][:2] == [
        "NULL pointer dereference in foo_submit (proposed fix)",
        "NULL pointer dereference in foo_submit (report)",
    ]


@pytest.mark.parametrize(("name", "error"), [("typo", "no such folder"), (".", "holds no clone")])
def test_the_tool_keeps_the_records_when_it_has_nothing_to_mine(tmp_path, capsys, name, error):
    (tmp_path / "linux-2020.jsonl").write_text("{}")
    with pytest.raises(SystemExit):
        tool.main([str(tmp_path / name), "--output", str(tmp_path)])
    assert error in capsys.readouterr().err
    assert (tmp_path / "linux-2020.jsonl").exists()
