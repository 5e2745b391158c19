"""`triage update`, on repositories and servers that the tests make."""

import gzip
import json
import os
import pty
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import closing
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from kb import history
from kb.corpus import write_corpus
from kb.database import Database
from kb.entry import Entry, Fix, Origin
from tests.kb.sources.histories import Clone, trace
from tests.kb.sources.inboxes import TITLE, TRACE, Inbox, diff, patch
from triage.history.workspace import locked
from triage.match.indexing import INDEXER

OLD = Entry(
    "zfs-0123456789ab", origin=Origin("git", status="merged"), fixes=(Fix("zfs", changes=("zio_wait",)),)
)
DRBD_TITLE = "drbd: fix a crash on resize"
BOTH = ("update", "--yes", "--only", "linux-nfs,drbd")


def other_patch(name):
    function = f"{name}_probe"
    return patch(name, trace(function), title=f"{name}: fix a crash in the probe", change=diff(function))


class Mirror:
    """A folder that is laid out as lore and GitHub are."""

    def __init__(self, path):
        self.path = path
        (path / "LINBIT").mkdir(parents=True)
        self.nfs = Inbox(path / "linux-nfs/git/0.git").add(patch("a"))
        self.drbd = Clone(path / "LINBIT/drbd.git")
        self.drbd.commit(f"{DRBD_TITLE}\n\n{trace()}", "drbd-9.2.1")
        self.publish()

    def publish(self):
        manifest = {
            f"/{epoch.relative_to(self.path)}": {"fingerprint": (epoch / "refs/heads/master").read_text()}
            for epoch in self.path.glob("*/git/*.git")
        }
        (self.path / "manifest.js.gz").write_bytes(gzip.compress(json.dumps(manifest).encode()))


@pytest.fixture(autouse=True)
def index(isolated, tmp_path, monkeypatch):
    """Where the update goes. The shipped index has one record, and no address leads off this machine."""
    monkeypatch.delenv("TRIAGE_HISTORY")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for name in ("TRIAGE_LORE_URL", "TRIAGE_GITHUB_URL"):
        monkeypatch.setenv(name, (tmp_path / "mirror").as_uri())
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(history, "SHIPPED", tmp_path / "shipped.db")
    history.write_history([OLD], history.SHIPPED, INDEXER, "2024-01-01")
    return history.updated_history()


@pytest.fixture
def mirror(tmp_path):
    return Mirror(tmp_path / "mirror")


@pytest.fixture
def work(tmp_path):
    return tmp_path / "cache/kernel-triage/update"


@pytest.fixture
def server(mirror, monkeypatch):
    """Serves the mirror's files, and asks for a login at GitHub's."""

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            if not self.path.startswith("/LINBIT"):
                return super().do_GET()
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="x"')
            return self.end_headers()

        def log_message(self, *arguments):
            served.asked.append(self.path)

    subprocess.run(["git", "-C", mirror.nfs.path, "update-server-info"], check=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=mirror.path)) as served:
        served.asked = []
        threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
        for name in ("TRIAGE_LORE_URL", "TRIAGE_GITHUB_URL"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{served.server_port}")
        yield served
        served.shutdown()


def in_use():
    with closing(history.open_history(INDEXER)) as database:
        return {entry.title: entry for entry in database.entries()}


def command(*arguments, setup=""):
    """The command in a process of its own, with the tests' shipped index."""
    code = (
        f"import kb.history, pathlib; kb.history.SHIPPED = pathlib.Path({str(history.SHIPPED)!r})\n"
        f"{setup}\nimport triage.cli; triage.cli.main()"
    )
    return [sys.executable, "-c", code, *arguments]


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def test_public_sources_are_added_to_the_shipped_index_and_then_only_what_is_new(cli, mirror, index):
    first = cli(*BOTH)
    assert first.exit_code == 0
    assert "3 in all, 2 added, 0 changed" in first.stdout
    assert set(in_use()) == {"fix to zio_wait", TITLE, DRBD_TITLE}
    assert in_use()[DRBD_TITLE].fixes[0].versions == ("9.2.1",)

    written = index.stat().st_ino
    again = cli(*BOTH)
    assert "linux-nfs: no new mail" in again.stderr and "drbd: no new commits" in again.stderr
    assert "only what is new" in again.stdout and index.stat().st_ino == written

    mirror.nfs.add(other_patch("bar"))
    Inbox(mirror.path / "linux-nfs/git/1.git").add(other_patch("baz"))
    mirror.publish()
    mirror.drbd.git("branch", "-m", "renamed")
    mirror.drbd.commit(f"drbd: fix a crash on detach\n\n{trace('drbd_detach')}")
    third = cli(*BOTH)
    assert "linux-nfs: 2 new mails" in third.stderr
    assert "6 in all, 3 added, 0 changed" in third.stdout


def test_nothing_is_asked_of_a_server_without_consent(cli, server, index, work):
    dry = cli("update", "--dry-run")
    assert dry.exit_code == 0
    assert all(words in dry.stdout for words in ("linux-nfs", "lustre", " GB", "approximate", "127.0.0.1"))
    unattended = cli("update", input="y\n")
    assert unattended.exit_code == 2 and "--yes" in unattended.stderr
    assert not server.asked and not work.exists() and not index.exists()


@pytest.mark.parametrize(("answer", "status"), [(b"y\n", 0), (b"\n", 1)], ids=["yes", "enter"])
def test_a_terminal_is_asked(mirror, index, answer, status):
    ours, theirs = pty.openpty()
    os.write(ours, answer)
    done = subprocess.run(command("update", "--only", "drbd"), stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    with os.fdopen(ours, "rb", buffering=0) as terminal:
        shown = terminal.read(2000)
    assert shown.index(b"about 21 MB") < shown.index(b"Download?")
    assert (done.returncode, index.exists()) == (status, not status)


def test_a_server_that_wants_a_login_fails_alone_and_nobody_is_prompted(cli, server, tmp_path, monkeypatch):
    prompt = script(tmp_path / "bin/prompt", f"touch {tmp_path}/prompted")
    (tmp_path / "gitconfig").write_text(f"[credential]\nhelper = {prompt}\n[core]\naskPass = {prompt}\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    for name in ("GIT_ASKPASS", "SSH_ASKPASS"):
        monkeypatch.setenv(name, str(prompt))
    result = cli(*BOTH)
    assert result.exit_code == 1
    assert "drbd: failed: cannot download: the server asks for a login" in result.stderr
    assert TITLE in in_use() and not (tmp_path / "prompted").exists()

    server.asked.clear()
    assert cli("update", "--yes", "--only", "linux-nfs").exit_code == 0
    assert server.asked == ["/manifest.js.gz"]


def test_a_list_that_is_not_served_fails_unless_it_is_optional(cli, mirror):
    result = cli("update", "--yes", "--only", "lists")
    assert result.exit_code == 1
    assert "linux-xfs: failed" in result.stderr and "drbd-dev: skipped" in result.stderr
    assert "drbd-dev: failed" in cli("update", "--yes", "--only", "drbd-dev").stderr


@pytest.mark.parametrize("manifest", [b"<html>", b"\x1f\x8b\x08", gzip.compress(b"[1]"), None])
def test_trees_are_read_though_the_manifest_is_bad(cli, mirror, manifest):
    file = mirror.path / "manifest.js.gz"
    file.write_bytes(manifest) if manifest else file.unlink()
    result = cli(*BOTH)
    assert result.exit_code == 1 and "manifest.js.gz" in result.stderr
    assert DRBD_TITLE in in_use()


def test_a_kill_during_a_download_loses_only_that_download(cli, mirror, index, work, tmp_path):
    git = shutil.which("git")
    script(
        tmp_path / "bin/git",
        f'{git} "$@" || exit\ncase "$*" in *clone*drbd.part) rm -r {work}/trees/drbd.part/objects; kill -9 $PPID; esac',
    )
    environment = os.environ | {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    assert subprocess.run(command(*BOTH), env=environment, capture_output=True).returncode == -signal.SIGKILL
    assert (work / "trees/drbd.part").exists() and not index.exists()
    result = cli(*BOTH)
    assert result.exit_code == 0 and "linux-nfs: no new mail" in result.stderr
    assert {TITLE, DRBD_TITLE} < set(in_use())


def test_a_kill_before_the_swap_leaves_the_old_index_whole(cli, mirror, index, work):
    cli("update", "--yes", "--only", "linux-nfs")
    before, files = index.read_bytes(), set(index.parent.iterdir())
    setup = "import os; pathlib.Path.replace = lambda *paths: os.kill(os.getpid(), 9)"
    assert subprocess.run(command(*BOTH, setup=setup), capture_output=True).returncode == -signal.SIGKILL
    assert index.read_bytes() == before and set(index.parent.iterdir()) > files
    assert "drbd: no new commits" in cli(*BOTH).stderr
    assert DRBD_TITLE in in_use() and set(index.parent.iterdir()) == files


def test_what_a_killed_fetch_or_a_power_cut_leaves_does_no_harm(cli, mirror, index, work):
    cli(*BOTH)
    index.unlink()
    (work / "trees/drbd.git/refs/heads/main.lock").touch()
    for file in work.glob("mined/*/*"):
        file.write_bytes(file.read_bytes()[:30])
    mirror.drbd.release("drbd-9.2.2")
    assert cli(*BOTH).exit_code == 0
    assert {TITLE, DRBD_TITLE} < set(in_use())


def test_a_second_update_is_refused(cli, mirror, index, work, tmp_path):
    for lock, options in (
        (work / "lock", ()),
        (index.with_name(".history.db.lock"), ("--work", tmp_path / "w")),
    ):
        with locked(lock):
            result = cli(*BOTH, *options)
        assert result.exit_code == 2 and "another update" in result.stderr
    assert not index.exists()


@pytest.fixture
def linux(tmp_path):
    """A stable tree: the fix is in 6.3, and was backported to 6.1.20."""
    clone = Clone(tmp_path / "stable")
    source = clone.path / "drivers/foo/main.c"
    source.parent.mkdir(parents=True)
    for name in ("Kconfig", "kernel", "mm"):
        (clone.path / name).touch()

    def commit(body, message, *tags):
        source.write_text(
            f"static int foo_submit(struct foo *foo)\n{{\n\tint error;\n{body}\treturn 0;\n}}\n"
        )
        clone.git("add", "-A")
        return clone.commit(message, *tags)

    clone.clock = 1_673_000_000
    commit("", "Linux 6.1", "v6.1")
    clone.release("v6.2")
    clone.fix = commit("\tlock();\n", f"{TITLE}\n\nThe ring may be gone.\n\n{TRACE}")
    clone.release("v6.3-rc1", "v6.3")
    clone.switch("linux-6.1.y", "v6.1")
    clone.release("v6.1.19")
    commit("\tlock();\n", f"{TITLE}\n\ncommit {clone.fix} upstream.\n\nThe ring may be gone.\n\n{TRACE}")
    clone.release("v6.1.20")
    clone.switch("main")
    return clone


def test_a_linux_stable_clone_and_a_list_give_one_record_that_answers(cli, linux, mirror, tmp_path):
    assert cli("update", mirror.path / "linux-nfs").exit_code == 0
    posted = in_use()[TITLE]
    assert (posted.origin.status, posted.fixes[0].commit) == ("posted", "")
    assert "2 in all, 0 added, 1 changed" in cli("update", linux.path).stdout
    entry = in_use()[TITLE]
    assert (entry.id, entry.origin.status) == (posted.id, "released")
    assert "The ring may be gone." in entry.origin.text
    (fix,) = entry.fixes
    assert (fix.component, fix.commit, fix.versions) == ("linux", linux.fix, ("6.1.20", "6.3"))
    assert "Nothing to add" in cli("update", mirror.nfs.path, linux.path).stdout


def test_nothing_of_a_clone_is_run(cli, linux, tmp_path):
    trap = script(tmp_path / "bin/trap", f"touch {tmp_path}/ran")
    (linux.path / ".git/info").mkdir(exist_ok=True)
    (linux.path / ".git/info/attributes").write_text("* diff=trap filter=trap\n")
    for key in ("core.fsmonitor", "core.pager", "diff.external", "diff.trap.textconv", "diff.trap.command"):
        linux.git("config", key, str(trap))
    assert cli("update", linux.path).exit_code == cli("import", "git", linux.path).exit_code == 0
    assert TITLE in in_use() and not (tmp_path / "ran").exists()


def test_a_changelog_alone_gives_releases(cli, mirror, tmp_path):
    cli("update", mirror.nfs.path, "--work", tmp_path / "elsewhere")
    text = (
        f"    https://www.kernel.org/pub/linux/kernel/v6.x/ChangeLog-6.1.20\n    - {TITLE}\n"
        " -- M <m@example.org>  Sat, 01 Apr 2023 12:00:00 +0100\n"
    )
    (tmp_path / "changelog.gz").write_bytes(gzip.compress(text.encode()))
    assert cli("update", tmp_path / "changelog.gz").exit_code == 0
    assert in_use()[TITLE].fixes[0].versions == ("6.1.20",)


def test_bad_paths_are_named_and_the_rest_are_read(cli, linux, mirror, index, tmp_path):
    bad = [tmp_path / "gone\x1b[2J", linux.path / "drivers", linux.path / "Kconfig", history.SHIPPED]
    assert cli("update", *bad).exit_code == 2 and not index.exists()
    result = cli("update", *bad, mirror.nfs.path)
    assert result.exit_code == 1 and "\x1b" not in result.stderr
    for reason in ("no such file", "not a git clone", "lists no kernel patches", "use --install"):
        assert reason in result.stderr
    assert TITLE in in_use()


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (("--only", "lustr"), "try lustre"),
        (("--only", "zfs", "."), "cannot go with a PATH"),
        (("--lore-url", "mirror"), "must be like"),
        (("--github-url", "http://ann:secret@127.0.0.1"), "leave the user and password out"),
    ],
)
def test_bad_options(cli, arguments, error):
    result = cli("update", "--dry-run", *arguments)
    assert result.exit_code == 2 and error in result.stderr


def test_an_index_is_carried_in_and_what_was_mined_here_stays(cli, mirror, index, tmp_path):
    carried = tmp_path / "carried.db"
    assert cli("update", mirror.drbd.path, "--output", carried).exit_code == 0
    assert not index.exists()
    cli("update", mirror.nfs.path)
    assert cli("update", "--install", carried).exit_code == 0
    assert set(in_use()) == {"fix to zio_wait", TITLE, DRBD_TITLE}


@pytest.mark.parametrize("fault", ["cut short", "overwritten", "text", "corpus", "site"])
def test_an_unsound_file_is_neither_installed_nor_replaced(cli, mirror, index, tmp_path, fault):
    file, sound = tmp_path / "file.db", history.SHIPPED.read_bytes()
    if fault == "corpus":
        write_corpus([Entry("curated", "A curated entry")], file, INDEXER)
    elif fault == "site":
        cli("import", "git", mirror.drbd.path, "--db", file)
    else:
        damaged = {"cut short": sound[:-5000], "overwritten": sound[:-4096] + b"x" * 4096, "text": b"notes"}
        file.write_bytes(damaged[fault])
    before = file.read_bytes()
    for arguments in (("--install", file), (mirror.nfs.path, "--output", file)):
        result = cli("update", *arguments)
        assert result.exit_code == 2 and str(file) in result.stderr
    assert file.read_bytes() == before and not index.exists()


def test_a_newer_wheel_hides_the_update_until_the_next_unites_them(cli, mirror, index):
    cli("update", mirror.nfs.path)
    later = replace(OLD, id="zfs-later", fixes=(Fix("zfs", changes=("arc_read",)),))
    history.write_history([later], history.SHIPPED, INDEXER, "2999-01-01")
    assert set(in_use()) == {"fix to arc_read"}
    assert cli("update", "--install", index).exit_code == 0
    assert set(in_use()) == {"fix to arc_read", "fix to zio_wait", TITLE}


def test_the_index_that_the_environment_names_is_the_one_updated(cli, mirror, index, tmp_path, monkeypatch):
    monkeypatch.setenv("TRIAGE_HISTORY", str(tmp_path / "shared.db"))
    assert cli("update", mirror.nfs.path).exit_code == 0
    with closing(Database.open(tmp_path / "shared.db", None)) as shared:
        assert len(shared.ids()) == 2 and not index.exists()
