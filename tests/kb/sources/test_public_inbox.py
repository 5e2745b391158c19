import json
import shutil

import pytest

from kb.sources.attachments import AttachmentReader
from kb.sources.patch import changed_functions
from kb.sources.public_inbox import reading, skipping
from kb.sources.public_inbox.archive import Archive
from kb.sources.public_inbox.changelogs import read_changelog
from kb.sources.public_inbox.history import records
from kb.sources.public_inbox.records import MailedFix, MailedReport, Outcome
from kb.sources.public_inbox.state import open_state
from tests.kb.sources.inboxes import TITLE, TRACE, Inbox, diff, mail, patch

SHA, OTHER_SHA = "1a2b3c4d5e6f" + "7" * 28, "9f8e7d6c5b4a" + "3" * 28
BOB = "Bob <bob@example.org>"
DEBIAN = """\
linux (6.1.21-1) unstable; urgency=medium

  * New upstream stable update:
    https://www.kernel.org/pub/linux/kernel/v6.x/ChangeLog-6.1.20
    - [arm64,x86] foo: fix a crash on
      submit (CVE-2023-0001)
    https://www.kernel.org/pub/linux/kernel/v6.x/ChangeLog-6.1.21
    - {later}

  [ A Maintainer ]
  * Debian's own changes:
    - foo: fix a leak in the probe

 -- A Maintainer <m@example.org>  Sat, 01 Apr 2023 12:00:00 +0100
"""


@pytest.fixture
def inbox(tmp_path):
    return Inbox(tmp_path / "linux-foo.git")


@pytest.fixture
def state(tmp_path):
    with open_state(tmp_path / "state") as db:
        yield db


def read(state, inbox):
    return reading.read_archive(state, Archive(inbox.path), AttachmentReader(bytes.decode, print), print)


@pytest.fixture
def mine(state, inbox):
    def run(*mails):
        read(state, inbox.add(*mails))
        found = sorted(records(state), key=lambda it: it.date)
        return [[it for it in found if isinstance(it, kind)] for kind in (MailedFix, MailedReport)]

    return run


def backport(name, sha=SHA, day=30, message=TRACE, **more):
    return patch(
        name, f"[ Upstream commit {sha} ]\n\n{message}", "PATCH AUTOSEL 5.15 012/100", day=day, **more
    )


def reply(body, day=5):
    return mail("reply", f"Re: [PATCH] {TITLE}", body, day, "a", BOB)


def test_versions_backports_and_cross_posts_are_one_fix(tmp_path, state, mine):
    second = f'It races with foo_reset().\n{TRACE}\nFixes: {OTHER_SHA[:12]} ("foo: add the driver")'
    read(state, Inbox(tmp_path / "stable.git").add(patch("a"), backport("d", message=second, sender=BOB)))
    [fix], reports = mine(
        patch("a"),
        patch("b", second, "PATCH v2 1/3", "Foo: Fix a crash on submit.", day=2, cte="quoted-printable"),
        patch("c", second, "RESEND][PATCH v2", day=9, cte="base64"),
    )
    assert fix.message_ids == tuple(f"{name}@example.org" for name in "abcd")
    assert (fix.lists, fix.date, fix.subject) == (("linux-foo", "stable"), "2023-01-01", TITLE)
    assert (fix.changed, fix.named, fix.blamed) == (("foo_submit",), ("foo_reset",), (OTHER_SHA[:12],))
    assert fix.outcome == Outcome("merged", SHA, "backport")
    assert [text.split()[0] for text in fix.texts] == ["It", "BUG:"]
    assert "lock();" not in "".join(fix.texts)
    assert not reports


def test_a_reworded_version_is_folded_but_not_its_neighbour_in_the_series(mine):
    fixes, _ = mine(
        patch("a", tags="PATCH 1/2"),
        patch("b", tags="PATCH 2/2", title="foo: fix a leak on submit"),
        patch("c", tags="PATCH v2 1/2", title="foo: fix a NULL crash on submit", day=3),
        patch("d", tags="PATCH v2 2/2", title="foo: fix a leak on submit", day=3),
    )
    assert sorted("".join(it[0] for it in fix.message_ids) for fix in fixes) == ["ac", "bd"]


def test_a_prefix_that_the_maintainer_adds_changes_nothing(mine):
    change = diff(path="drivers/scsi/foo.c")
    copy = backport("b", title=f"scsi: {TITLE}", change=change)
    release = mail("n", "Linux 6.1.7", f"Hi\n\nAnn (1):\n      scsi: {TITLE}\n", 40)
    [fix], _ = mine(patch("a", change=change), copy, release)
    assert fix.outcome == Outcome("released", SHA, "backport", ("6.1.7",))


def test_two_fixes_with_one_subject_keep_their_own_commits(mine):
    other = {"change": diff("foo_open"), "sender": BOB}
    fixes, _ = mine(
        patch("a"), backport("b"), patch("c", day=700, **other), backport("d", OTHER_SHA, 730, **other)
    )
    assert [(fix.changed, fix.outcome.commit) for fix in fixes] == [
        (("foo_submit",), SHA),
        (("foo_open",), OTHER_SHA),
    ]


@pytest.mark.parametrize(
    ("notice", "outcome"),
    [
        (reply("Looks good."), Outcome("posted")),
        (reply("Applied to my test kernel, and it still fails."), Outcome("posted")),
        (reply("> Applied, thanks!\n\nPlease drop it."), Outcome("posted")),
        (reply("Applied to for-next, thanks."), Outcome("merged")),
        (reply(f"Applied, thanks!\n\n[1/1] {TITLE}\n      commit: {SHA}\n"), Outcome("merged", SHA, "applied")),
        (reply(f"Patch applied to foo.git, thanks.\n\n{SHA[:12]} {TITLE}\n"), Outcome("merged", SHA[:12], "applied")),
        (
            mail("n", "Re: [PATCH 0/2] foo", f"This series was applied\n  - [net,v3,1/2] {TITLE}\n    https://git.kernel.org/netdev/net/c/{SHA[:12]}\n", 5, sender="patchwork-bot+netdevbpf@kernel.org"),
            Outcome("merged", SHA[:12], "applied"),
        ),
        (patch("n", f"Commit-ID:     {SHA}\n", "tip: x86/urgent", day=5), Outcome("merged", SHA, "applied")),
        (patch("n", f'Fixes: {SHA[:12]} ("foo: fix a crash\non submit")', title="bar: fix it", day=50), Outcome("merged", SHA[:12], "cited")),
        (mail("n", "[GIT PULL] foo fixes", f"Hi\n\nAnn (2):\n      foo: other\n      {TITLE}\n", 9), Outcome("merged")),
        (mail("n", "Linux 6.1.7", f"Hi\n\nAnn (1):\n      {TITLE}\n", 9), Outcome("released", releases=("6.1.7",))),
        (patch("n", f'Fixes: {SHA[:12]} ("{TITLE}")', title="bar: fix it", day=-400), Outcome("posted")),
    ],
)  # fmt: skip
def test_what_mail_says_of_a_patch(mine, notice, outcome):
    fixes, _ = mine(patch("a"), notice)
    assert [fix.outcome for fix in fixes if fix.subject == TITLE] == [outcome]


def test_a_backport_overrules_a_hash_from_before_a_rebase(mine):
    [fix], _ = mine(
        patch("a"), reply(f"Applied\n\n[1/1] {TITLE}\n      commit: {OTHER_SHA}\n"), backport("b")
    )
    assert fix.outcome.commit == SHA


def test_only_a_merged_revert_undoes_a_fix_until_it_is_applied_again(mine):
    title = f'Revert "{TITLE}"'
    assert (
        mine(patch("a"), backport("b"), patch("c", "No.", title=title, day=40))[0][0].outcome.state
        == "merged"
    )
    assert mine(backport("d", OTHER_SHA, 50, "No.", title=title))[0][0].outcome == Outcome(
        "reverted", SHA, "backport"
    )
    again = reply(f"Applied\n\n[1/1] {TITLE}\n      commit: {'5' * 40}\n", day=61)
    assert mine(patch("e", tags="PATCH v2", day=60), again)[0][0].outcome == Outcome(
        "merged", "5" * 40, "applied"
    )


@pytest.mark.parametrize(
    ("later", "outcome"),
    [("bar: other", Outcome("released", releases=("6.1.20",))), (f'Revert "{TITLE}"', Outcome("merged"))],
)
def test_debians_changelog_gives_releases(tmp_path, state, mine, later, outcome):
    (tmp_path / "changelog").write_text(DEBIAN.format(later=later))
    assert read_changelog(state, tmp_path / "changelog") == 2
    fixes, _ = mine(patch("a"), patch("b", title="foo: fix a leak in the probe", day=1))
    assert [fix.outcome for fix in fixes] == [outcome, Outcome("posted")]


def test_an_rpm_changelog_gives_builds(tmp_path, state, mine):
    heading = "* Fri Aug 25 2023 A B <a@example.org> [5.14.0-284.30.1.el9_2]"
    (tmp_path / "spec").write_text(f"{heading}\n- {TITLE} (A B) [2222 3333] {{CVE-2023-0001}}\n")
    read_changelog(state, tmp_path / "spec")
    assert mine(patch("a"))[0][0].outcome == Outcome("merged", builds=("5.14.0-284.30.1.el9_2",))


@pytest.mark.parametrize(
    ("message", "parent", "joined"),
    [
        ("Closes: https://lore.kernel.org/all/r@example.org/T/#u", None, ["link"]),
        ("Link: https://lore.kernel.org/r/s%40example.org", None, ["link"]),
        ("Try this.", "s", ["thread"]),
        ("Link: https://lore.kernel.org/r/elsewhere@example.org", None, []),
    ],
)
def test_a_report_is_joined_to_its_fix(mine, message, parent, joined):
    quoting = mail("s", "Re: Crash", "> " + TRACE.replace("\n", "\n> ") + "\nWhich kernel?", 1, "r")
    [fix], [report] = mine(
        mail("r", "Crash", TRACE, sender=BOB), quoting, patch("a", message, day=2, parent=parent)
    )
    assert (report.message_ids, report.author, fix.texts) == (("r@example.org",), BOB, ())
    assert [(it.fix, it.by) for it in report.fixed_by] == [(fix.key, by) for by in joined]


def test_a_bugzilla_bug_is_one_report_and_is_joined_by_its_number(mine):
    [fix], [report] = mine(
        mail("bug-216851-1@https.bugzilla.kernel.org/", "[Bug 216851] New: Crash", TRACE),
        mail("bug-216851-1-x@https.bugzilla.kernel.org/", "[Bug 216851] Crash", f"Again\n{TRACE}", 1),
        patch("a", "Link: https://bugzilla.kernel.org/show_bug.cgi?id=216851", day=2),
    )
    assert (report.subject, len(report.texts), report.fixed_by[0].fix) == ("Crash", 2, fix.key)


def test_a_crash_below_a_quoted_patch_is_fixed_by_the_follow_up_alone(mine):
    quoted = "".join(f"> {line}\n" for line in diff().splitlines())
    fixes, [report] = mine(
        patch("a", "Faster."),
        reply(f"Ann wrote:\n{quoted}\nWith this I get:\n\n{TRACE}"),
        backport("b", message="Link: https://lore.kernel.org/r/a@example.org"),
        patch("c", "Closes: https://lore.kernel.org/r/reply@example.org", title="foo: fix the lock", day=6),
    )
    assert report.texts == (f"Ann wrote:\n\nWith this I get:\n\n{TRACE.strip()}",)
    assert [it.fix for it in report.fixed_by] == [fixes[1].key]


def test_a_log_is_found_in_an_attachment_or_in_the_quote_of_a_missing_mail(mine):
    attached = mail("a", "Crash", "See the file.")
    attached.add_attachment(TRACE.encode(), "application", "octet-stream", filename="dmesg.txt")
    forwarded = mail("b", "Re: Hang", "> " + TRACE.replace("\n", "\n> "), 1, "absent")
    assert [it.texts[0].strip() for it in mine(attached, forwarded)[1]] == [
        f"See the file.\n\n{TRACE.strip()}",
        TRACE.strip(),
    ]


@pytest.mark.parametrize(
    ("sent", "reason"),
    [
        (
            mail("a", "WARNING in foo", TRACE, sender="syzbot <syzbot+1@syzkaller.example.org>"),
            skipping.ROBOT,
        ),
        (mail("a", "[foo] 1234: oops", TRACE, sender="kernel test robot <x@example.org>"), skipping.ROBOT),
        (mail("a", "Crash", f"Found with our modified Syzkaller.\n{TRACE}"), skipping.ROBOT),
        (mail("a", f'FAILED: Patch "{TITLE}" failed to apply to 6.1-stable tree', TRACE), skipping.ROBOT),
        (mail("a", "CVE-2024-12345: foo: fix a crash", TRACE), skipping.ADVISORY),
        (patch("a", tags="PATCH blktests v2"), skipping.NOT_KERNEL),
        (patch("a", title="btrfs-progs: fix a crash"), skipping.NOT_KERNEL),
        (patch("a", change=diff(path="tools/testing/selftests/foo.c")), skipping.NOT_KERNEL),
        (patch("a", "Faster.", title="foo: add polling"), reading.OTHER),
        (patch("a", "Sorry.", title="foo: fix a typo"), reading.OTHER),
        (patch("a", "Tidier.", title="foo: remove a redundant NULL check"), reading.OTHER),
        (b"\xff\x00 not a mail", reading.UNREADABLE),
    ],
)
def test_what_is_left_out(state, inbox, sent, reason):
    assert read(state, inbox.add(sent)) == {reason: 1}
    assert not list(records(state))


def test_a_hunk_is_credited_to_the_function_that_it_is_in():
    hunk = "@@ -1,9 +1,9 @@ int before(void)\n }\n \n+#define X 1\n static int inside(int a,\n \t\tint b)\n {\n out:\n-\told();\n }\n"
    table = "@@ -20,2 +20,3 @@ static const struct ops foo_ops = {\n+\t.open = foo_open,\n"
    assert changed_functions(f"--- a/mm/a.c\n+++ b/mm/a.c\n{hunk}{table}") == ["inside"]


def test_an_interrupted_run_resumes_and_a_later_one_reads_only_new_mail(state, inbox, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(reading, "BATCH_MAILS", 2)
    inbox.add(*(mail(name, f"Crash {name}", TRACE) for name in "abcde"))
    with pytest.raises(KeyboardInterrupt):
        reading.read_archive(state, Archive(inbox.path), None, interrupt)
    assert read(state, inbox) == {reading.REPORT: 3}
    assert read(state, inbox) == {}
    assert read(state, inbox.add(mail("a", "Crash a", TRACE), file="d")) == {reading.DELETED: 1}
    assert sorted(it.subject[-1] for it in records(state)) == list("bcde")


def test_a_rewritten_archive_is_read_again_without_duplicates(state, inbox):
    read(state, inbox.add(patch("a"), mail("spam", "Buy", "Now")))
    shutil.rmtree(inbox.path)
    assert read(state, Inbox(inbox.path).add(patch("a"), backport("b"))) == {reading.COPY: 1, reading.FIX: 1}


def test_the_command_makes_entries_that_keep_their_ids_and_match_a_log(tmp_path, cli):
    inbox = Inbox(tmp_path / "foo" / "git" / "0.git").add(backport("b"))
    (tmp_path / "changelog").write_text(DEBIAN.format(later="bar: other"))
    command = ("import", "public-inbox", tmp_path / "foo", "--url", "https://lists.example.org/all")
    assert "1 taken" in cli(*command, "--dry-run").stdout
    assert not list(tmp_path.glob("site.db*"))
    assert "1 taken" in cli(*command).stdout
    inbox.add(patch("a"))
    assert "0 taken, 1 updated" in cli(*command, "--changelog", tmp_path / "changelog").stdout
    [listed] = json.loads(cli("list", "--json", "--no-corpus").stdout)["entries"]
    shown = cli("show", listed["id"]).stdout
    assert all(
        it in shown for it in (TITLE, SHA[:12], "6.1.20", "https://lists.example.org/all/a@example.org/")
    )
    assert listed["id"] in cli("paste", "--no-corpus", input=TRACE).stdout


def test_bad_input_gets_a_clear_error(tmp_path, cli, inbox):
    inbox.add(patch("a"))
    source = Inbox(tmp_path / "source.git").add(b"code", file="main.c")
    (text := tmp_path / "text").write_text("Neither a changelog nor a database.\n" * 50)
    for arguments, error in [
        ([tmp_path / "absent"], "no such folder"),
        ([tmp_path], "not a git repository"),
        ([source.path], "not a public-inbox archive"),
        ([inbox.path, "--changelog", text], "lists no kernel patches"),
        ([inbox.path, "--state", text], "cannot keep what was read"),
        ([inbox.path, "--state", text / "below"], "cannot keep what was read"),
        ([inbox.path, "--url", "lore"], "needs a web address"),
    ]:
        result = cli("import", "public-inbox", *arguments)
        assert result.exit_code and error in result.stderr
