import subprocess

import pytest

from kb.entry import Entry
from kb.errors import TriageError
from kb.sources.git import FOLDED, GitSource, relevance
from kb.sources.ticket import Skipped, Ticket
from tests.kb.sources.histories import Clone, holds_trace, trace

FIX = f"acme: fix a crash\n\n{trace()}\n"


def tickets(clone, component=None, earlier=()):
    known = [Entry(it.id, it.title, origin=it.origin, fixes=it.fixes) for it in earlier]
    return [
        it for it in GitSource(clone.path, component).tickets(holds_trace, known) if isinstance(it, Ticket)
    ]


def only_fix(clone, component=None):
    [ticket] = tickets(clone, component)
    [fix] = ticket.fixes
    return fix


@pytest.fixture
def branched(clone):
    """A stable branch from 1.0, and main checked out."""
    clone.release("v1.0")
    clone.git("branch", "stable")
    return clone


def test_a_commit_with_a_log_becomes_a_ticket(clone):
    clone.release("v2_6_0_0")
    sha = clone.commit(
        f"LU-5 {FIX}\nSigned-off-by: dev <dev@example.org>\nReviewed-on: https://review.example.org/12\n"
    )
    clone.release("2.6.54", "2.7.0-RC1", "v2_7_0_0", "2.7.50", "2.8.0")
    *skipped, ticket = GitSource(clone.path, "lustre").tickets(holds_trace)
    assert [it.reason for it in skipped] == [relevance.VERSION_BUMP] * 6
    assert (ticket.id, ticket.title) == (f"lustre-{sha[:12]}", "LU-5 acme: fix a crash")
    assert (ticket.origin.key, ticket.origin.url, ticket.origin.status) == (
        "LU-5",
        "https://review.example.org/12",
        "released",
    )
    assert ticket.texts == (f"LU-5 {FIX.strip()}",)
    [fix] = ticket.fixes
    assert (fix.component, fix.commit, fix.versions, fix.ticket) == ("lustre", sha, ("2.7.0",), "LU-5")


@pytest.mark.parametrize(
    "link",
    [
        "(cherry picked from commit {sha})",
        "commit {sha} upstream.",
        "[ Upstream commit {sha} ]",
        "Lustre-commit: {sha}",
        "Upstream-commit: {sha:.10}",
        "Lustre-change: https://review.example.org/c/fs/acme/+/12\nLustre-commit: TBD",
        "Change-Id: I0123456789abcdef",
        "Was-Change-Id: I0123456789abcdef",
    ],
)
@pytest.mark.parametrize("body", ["Shortened.", trace()])
def test_a_backport_is_folded_into_its_original(branched, link, body):
    sha = branched.commit(
        f"{FIX}\nChange-Id: I0123456789abcdef\nReviewed-on: http://review.example.org/12\n", "v1.1"
    )
    branched.switch("stable")
    branched.release("v1.0.1")
    branched.commit(f"Reworded\n\n{body}\n\n{link.format(sha=sha)}\n")
    branched.release("v1.0.2", "v1.0.3")
    branched.switch("main")
    fix = only_fix(branched)
    assert (fix.commit, fix.versions) == (sha, ("1.0.2", "1.1"))


def test_a_plain_cherry_pick_is_folded_and_counted(branched):
    sha = branched.commit(FIX, "v1.1")
    branched.switch("stable")
    branched.git("cherry-pick", "--allow-empty", sha)
    copy = branched.git("rev-parse", "HEAD")
    branched.release("v1.0.1")
    branched.switch("main")
    assert only_fix(branched).versions == ("1.0.1", "1.1")
    assert Skipped(copy[:12], FOLDED) in GitSource(branched.path).tickets(holds_trace)


def test_a_mention_of_a_commit_is_no_backport(branched):
    sha = branched.commit(FIX, "v1.1")
    branched.switch("stable")
    branched.commit(f"Other\n\nSee also commit {sha} upstream.\nUpstream commit {sha} does more.\n", "v1.0.1")
    branched.switch("main")
    assert only_fix(branched).versions == ("1.1",)


def test_one_subject_is_a_backport_on_another_branch_and_a_follow_up_on_the_same(branched):
    subject = "LU-7 acme: keep the ring while it is in use"
    branched.commit(f"{subject}\n\n{trace()}", "v1.1")
    branched.switch("stable")
    branched.commit(f"{subject}\n\nRewritten for this branch.", "v1.0.1")
    branched.switch("main")
    assert only_fix(branched).versions == ("1.0.1", "1.1")
    branched.commit(f"{subject}\n\n{trace('acme_other')}", "v1.2")
    assert [it.fixes[0].versions for it in tickets(branched)] == [("1.1",), ("1.2",)]


def test_a_squashed_backport_counts_for_each_fix_and_joins_none(branched):
    first, second = branched.commit(FIX), branched.commit(f"Second\n\n{trace('acme_other')}", "v1.1")
    branched.switch("stable")
    branched.commit(f"Both\n\n{trace()}\n\nLustre-commit: {first}\nLustre-commit: {second}\n", "v1.0.1")
    branched.switch("main")
    assert [(it.fixes[0].commit, it.fixes[0].versions) for it in tickets(branched)] == [
        (first, ("1.0.1", "1.1")),
        (second, ("1.0.1", "1.1")),
    ]


def test_subversion_merges_count_for_their_revisions(branched):
    branched.commit(f"{FIX}\ngit-svn-id: http://svn.example.org/trunk@12 abc\n", "v1.1")
    branched.switch("stable")
    for verb, revision, tag in (("Blocked", 20, "v1.0.1"), ("Merged", 21, "v1.0.2")):
        branched.commit(
            f"{verb} revisions 9,11-13 via svnmerge\n\n{FIX}\ngit-svn-id: http://svn.example.org/1.0@{revision} abc\n",
            tag,
        )
    branched.switch("main")
    assert only_fix(branched).versions == ("1.0.2", "1.1")


def test_a_fix_that_is_merged_upwards_names_each_branch(branched):
    branched.release("v1.1")
    branched.switch("stable")
    branched.commit(FIX, "v1.0.1")
    branched.switch("main")
    branched.release("v1.1.1")
    branched.git("merge", "-q", "-m", "Merge", "stable")
    branched.release("v1.1.2", "v1.2", "v1.3")
    assert only_fix(branched).versions == ("1.0.1", "1.1.2", "1.2")


def test_newer_branches_without_the_fix_are_noted(branched):
    branched.release("v1.1")
    branched.switch("stable")
    branched.commit(FIX, "v1.0.1")
    branched.switch("main")
    assert tickets(branched)[0].origin.resolution == "not found in 1.1 or later"


def test_a_reverted_commit_is_no_fix(clone):
    sha = clone.commit(FIX, "v1.0")
    revert = clone.revert(sha, "v1.1")
    [ticket] = tickets(clone)
    assert (ticket.fixes, ticket.origin.status) == ((), "reverted")
    assert revert[:12] in ticket.origin.resolution


def test_a_revert_is_found_by_its_subject_when_the_hash_is_stale(clone):
    clone.commit(FIX, "v1.0")
    clone.commit(f'Revert "acme: fix a crash"\n\nThis reverts commit {"ab" * 20}.\n')
    assert tickets(clone)[0].origin.status == "reverted"


@pytest.mark.parametrize("tick", [0, -60])
def test_equal_or_backward_dates_change_nothing(clone, tick):
    clone.tick = tick
    kept = clone.commit(FIX)
    clone.git("branch", "a-stable")
    undone = clone.commit(f"Other\n\n{trace('acme_other')}", "v1.1")
    clone.revert(undone)
    clone.revert(clone.revert(kept, "v1.2"))
    clone.release("v1.3", "v1.4")
    clone.switch("a-stable")
    for number in range(6):
        clone.commit(f"Port {number}")
    clone.release("v1.0.1")
    clone.switch("main")
    found = {it.title: [fix.versions for fix in it.fixes] for it in tickets(clone)}
    assert found == {"acme: fix a crash": [("1.0.1", "1.1", "1.3")], "Other": []}


def test_a_partial_revert_leaves_the_fix(clone):
    sha = clone.commit(FIX, "v1.0")
    clone.commit(f"Keep the old name\n\nThis partially reverts commit {sha}.\n", "v1.1")
    assert only_fix(clone).versions == ("1.0",)


def test_a_reverted_revert_restores_the_fix(clone):
    revert = clone.revert(clone.commit(FIX), "v1.0")
    clone.revert(revert, "v1.1")
    assert only_fix(clone).versions == ("1.1",)


def test_a_second_try_replaces_the_reverted_one(clone):
    subject = "LU-7 acme: keep the ring while it is in use"
    clone.revert(clone.commit(f"{subject}\n\n{trace()}"), "v1.0")
    again = clone.commit(f"{subject}\n\nDone right.\n{trace()}", "v1.1")
    [ticket] = tickets(clone)
    assert (ticket.id, ticket.fixes[0].commit, ticket.fixes[0].versions) == (
        f"acme-{again[:12]}",
        again,
        ("1.1",),
    )


@pytest.mark.parametrize(
    "wording",
    [
        "This reverts commit {copy} which is\ncommit {sha} upstream.",
        "This reverts commit {sha}.\n\nChange-Id: I0123456789abcdef",
    ],
)
def test_a_revert_on_a_branch_undoes_that_branch_alone(branched, wording):
    sha = branched.commit(f"{FIX}\nChange-Id: I0123456789abcdef\n", "v1.1")
    branched.switch("stable")
    copy = branched.commit(f"Port\n\ncommit {sha} upstream.\n", "v1.0.1")
    branched.commit(f'Revert "Port"\n\n{wording.format(copy=copy, sha=sha)}\n', "v1.0.2")
    branched.switch("main")
    assert only_fix(branched).versions == ("1.1",)


def test_a_revert_with_its_own_log_is_a_fix_and_one_that_quotes_is_not(clone):
    bad = clone.commit("Go faster", "v1.0")
    revert = clone.commit(f'Revert "Go faster"\n\nThis reverts commit {bad}.\n\n{trace()}', "v1.1")
    fix = only_fix(clone)
    assert (fix.commit, fix.versions, fix.introduced) == (revert, ("1.1",), "1.0")
    other = clone.commit(f"Other\n\n{trace('acme_other')}")
    clone.commit(f'Revert "Other"\n\nThis reverts commit {other}.\n\nIt said:\n{trace("acme_other")}')
    assert [it.origin.status for it in tickets(clone)] == ["released", "reverted"]


def test_fixes_gives_the_first_release_with_the_bug_even_by_backport(branched):
    bad = branched.commit("Go faster", "v1.1")
    branched.commit(f'{FIX}\nFixes: {bad[:12]} ("Go faster")\n', "v1.2")
    assert only_fix(branched).introduced == "1.1"
    branched.switch("stable")
    branched.commit(f"Port\n\ncommit {bad} upstream.\n", "v1.0.1")
    assert only_fix(branched).introduced == "1.0.1"


def test_a_cause_outside_the_repository_leaves_the_start_unknown(clone):
    bad = clone.commit("Go faster", "v1.1")
    clone.commit(f"{FIX}\nFixes: {bad[:12]}\nFixes: abcdefabcdef\n", "v1.2")
    assert only_fix(clone).introduced == ""


@pytest.mark.parametrize(
    ("component", "tags", "versions", "builds"),
    [
        ("linux", ["for-linus-6.1", "v6.1-rc1", "v6.1", "v6.2"], ("6.1",), ()),
        ("linux", ["v5.4.99"], ("5.4.99",), ()),
        ("zfs", ["zfs-2.1.99", "zfs-2.2.0-rc1", "zfs-2.2.0"], ("2.2.0",), ()),
        ("drbd", ["drbd-9.0.16-0rc1", "drbd-10.0.0a1", "drbd-9.0.16-1"], ("9.0.16",), ()),
        (
            "lustre",
            ["1.10.0.33", "v1_8_2_01", "2.5.3.90", "v2_14_51", "GIT_EPOCH", "v2_15_0_0"],
            ("2.15.0",),
            (),
        ),
        ("lustre", ["2.14.0-ddn9", "2.14.0-ddn10"], (), ("2.14.0-ddn9",)),
        ("lustre", ["2.14.0", "2.14.0-ddn1"], ("2.14.0",), ()),
        ("nvidia", ["535.54.03", "535.86.05"], ("535.54.03",), ()),
        ("acme", ["widget/v1.2.3"], ("1.2.3",), ()),
    ],
)
def test_releases_are_told_from_other_tags(clone, component, tags, versions, builds):
    clone.commit(FIX)
    clone.release(*tags)
    fix = only_fix(clone, component)
    assert (fix.versions, fix.builds) == (versions, builds)


def test_a_project_that_counts_up_to_fifty_has_such_releases(clone):
    clone.release("v1.0.49")
    clone.commit(FIX, "v1.0.50")
    assert only_fix(clone).versions == ("1.0.50",)


def test_tags_of_tags_count_and_tags_of_trees_do_not(clone):
    clone.commit(FIX, "inner")
    clone.git("tag", "-a", "-m", "tree", "v0.9", "HEAD^{tree}")
    clone.git("tag", "-a", "-m", "nested", "v1.0", "inner")
    assert only_fix(clone).versions == ("1.0",)


@pytest.mark.parametrize(
    ("message", "key"),
    [
        ("x\n\nCloses #12\nCloses #13", "#12"),
        ("x\n\nFixes: https://github.com/a/b/issues/7", "#7"),
        ("b=123 x", "bz123"),
        ("UTF-8 names", ""),
    ],
)
def test_the_ticket_is_read_from_the_message(clone, message, key):
    clone.commit(f"{message}\n{trace()}")
    assert only_fix(clone).ticket == key


def test_an_entry_keeps_its_id_through_a_rebase_and_a_later_landing(branched):
    branched.switch("stable")
    branched.commit(FIX)
    branched.switch("main")
    [first] = tickets(branched)
    assert first.origin.status == "not merged"
    branched.switch("stable")
    branched.commit(f"{FIX}\nAmended.", options=["--amend"])
    branched.switch("main")
    [second] = tickets(branched, earlier=[first])
    branched.git("cherry-pick", "--allow-empty", "-x", "stable")
    [third] = tickets(branched, earlier=[second])
    assert first.id == second.id == third.id
    assert (third.origin.status, third.fixes[0].commit) == ("merged", branched.git("rev-parse", "main"))


def test_pull_requests_are_not_read(branched):
    branched.git("update-ref", "refs/pull/1/head", branched.commit(FIX))
    branched.git("reset", "-q", "--hard", "v1.0")
    assert tickets(branched) == []


def test_the_component_comes_from_files_then_tags_then_the_folder(tmp_path):
    clone = Clone(tmp_path / "My Driver.git")
    clone.commit("Start")
    assert GitSource(clone.path).component == "my-driver"
    clone.release("drbd-9.0.1")
    assert GitSource(clone.path).component == "drbd"
    for name in ("lustre", "lnet"):
        (clone.path / name).touch()
    clone.git("add", ".")
    clone.commit("Add files")
    assert (GitSource(clone.path).component, GitSource(clone.path, "Other").component) == ("lustre", "other")


def test_odd_messages_and_settings_change_nothing(clone, monkeypatch):
    clone.commit("", options=["--allow-empty-message"])
    clone.git(
        "-c",
        "i18n.commitEncoding=latin1",
        "commit",
        "--allow-empty",
        "-F-",
        feed=f"Caf\xe9\r\n\n{'x ' * 99_000}\n{trace()}".encode("latin1"),
    )
    clone.git("config", "i18n.logOutputEncoding", "UTF-16")
    clone.git("config", "format.pretty", "oneline")
    monkeypatch.setenv("GIT_DIR", str(clone.path / "absent"))
    [ticket] = tickets(clone)
    assert ticket.title == "Caf\xe9"
    assert ticket.texts[0].endswith(trace())


def test_the_number_of_git_calls_does_not_grow(clone, monkeypatch):
    def calls():
        made, real = [], subprocess.Popen
        with monkeypatch.context() as patch:
            patch.setattr(
                subprocess, "Popen", lambda *given, **named: made.append(given) or real(*given, **named)
            )
            return len(tickets(clone)), len(made)

    clone.commit(FIX, "v1.0")
    _, few = calls()
    for number in range(1, 9):
        clone.commit(f"Fix {number}\n\n{trace(f'acme_{number}')}", f"v1.{number}")
    assert calls() == (9, few)


def test_an_empty_or_shallow_clone_gets_a_warning(clone, tmp_path):
    assert tickets(clone) == []
    assert ["no tag" in it for it in GitSource(clone.path).warnings()] == [True]
    clone.release("v1.0", "v1.1")
    clone.git("clone", "-q", "--bare", "--depth=1", clone.path.as_uri(), str(tmp_path / "shallow"))
    assert ["shallow" in it for it in GitSource(tmp_path / "shallow").warnings()] == [True]


def test_faults_name_their_cause(clone, tmp_path, monkeypatch):
    with pytest.raises(TriageError, match="no such folder"):
        GitSource(tmp_path / "absent")
    with pytest.raises(TriageError, match="not a git repository"):
        GitSource(tmp_path)
    with pytest.raises(TriageError, match="letters, digits"):
        GitSource(clone.path, "../x")
    lost = clone.commit("Start")
    clone.commit(FIX, "v1.0")
    (clone.path / ".git/objects" / lost[:2] / lost[2:]).unlink()
    with pytest.raises(TriageError, match=lost):
        tickets(clone)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(TriageError, match="cannot run git"):
        GitSource(clone.path)
