"""Journals and vmcores, read by stand-ins for their programs, and by the real journalctl if it is here."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.scan.logs import NOON, dmesg, hang, oops, tar
from triage import InputError, analyze
from triage.read import programs

KDUMP = b"KDUMP   " + bytes(99)
ELF_CORE = b"\x7fELF\x02\x01\x01" + bytes(9) + b"\x04\x00" + bytes(99)
REMOTE = Path("/usr/lib/systemd/systemd-journal-remote")


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a Python program where only such programs are found."""
    folder, which = tmp_path / "bin", shutil.which
    folder.mkdir()
    monkeypatch.setattr(shutil, "which", lambda name, path=None: which(name, path=folder))

    def write(name, code):
        (folder / name).write_text(f"#!{sys.executable}\nimport sys\nLOG = {dmesg(oops())!r}\n{code}\n")
        (folder / name).chmod(0o755)

    return write


@pytest.fixture
def crash(tmp_path):
    folder = tmp_path / "-a $(crash) [1]"
    folder.mkdir()
    (folder / "vmcore").write_bytes(KDUMP)
    return folder


def kinds(report):
    return [finding.incident.kind for finding in report.findings]


def test_makedumpfile_gets_the_path_as_one_argument(install, crash):
    check = f"assert sys.argv[1:3] == ['--dump-dmesg', {str(crash / 'vmcore')!r}]"
    install("makedumpfile", f"{check}\nprint('Completed.')\nopen(sys.argv[3], 'x').write(LOG)")
    with (crash / "vmcore").open("rb") as opened:
        assert [kinds(analyze(case)) for case in (crash, crash / "vmcore", opened)] == [["oops"]] * 3


def test_vmcore_dmesg_reads_an_elf_dump_that_makedumpfile_cannot(install, crash):
    (crash / "vmcore").write_bytes(ELF_CORE)
    install("makedumpfile", "sys.exit(1)")
    install("vmcore-dmesg", "print(LOG)")
    assert kinds(analyze(crash)) == ["oops"]


def test_a_dump_is_left_alone_if_its_log_lies_beside_it(install, crash):
    install("makedumpfile", "open(sys.argv[3], 'x').write(LOG)")
    (crash / "vmcore-dmesg.txt").write_text(dmesg(hang()))
    for case in (crash, tar({"c/vmcore": KDUMP, "c/vmcore-dmesg.txt": dmesg(hang())})):
        report = analyze(case)
        assert (kinds(report), report.warnings) == (["hung-task"], ())


def test_without_the_program_the_command_is_printed(install, cli, crash):
    result = cli("paste", crash)
    assert result.exit_code == 2
    assert result.stderr.endswith(f"run: makedumpfile --dump-dmesg '{crash}/vmcore' vmcore-dmesg.txt\n")


def test_no_program_is_run_on_an_archives_member(install):
    members = {
        "vmcore": KDUMP,
        "j/a.journal": b"LPKSHHRH",
        "j/b.journal": b"LPKSHHRH",
        "dmesg": dmesg(hang()),
    }
    dump, journals = analyze(tar(members)).warnings
    assert dump.startswith("vmcore: ") and dump.endswith("makedumpfile --dump-dmesg FILE vmcore-dmesg.txt")
    assert journals.startswith("j: ") and "journalctl --directory=FOLDER _TRANSPORT=kernel" in journals


@pytest.mark.parametrize(
    ("code", "seconds", "message"),
    [("sys.exit('no vmcoreinfo.')", 60, r"could not read it \(no vmcoreinfo\)"),
     ("import time; time.sleep(60)", 0.1, "was stopped after")],
)  # fmt: skip
def test_a_program_that_fails_is_named_with_the_cause(install, crash, monkeypatch, code, seconds, message):
    monkeypatch.setattr(programs, "MAX_SECONDS", seconds)
    install("makedumpfile", code)
    with pytest.raises(InputError, match=f"makedumpfile {message}"):
        analyze(crash)


@pytest.mark.skipif(not REMOTE.exists(), reason="`apt-get install systemd-journal-remote` adds it")
def test_the_real_journalctl_gives_the_kernels_messages_of_every_boot(cli, crash):
    boots = [("kernel", "a", oops()), ("stdout", "a", oops("a_program")), ("kernel", "b", hang())]
    export = "".join(
        f"__REALTIME_TIMESTAMP={(NOON + 900 * n) * 10**6 + at}\n__MONOTONIC_TIMESTAMP={(n + 1) * 10**6 + at}\n"
        f"_BOOT_ID={boot * 32}\n_TRANSPORT={transport}\n_HOSTNAME=oss3\nSYSLOG_IDENTIFIER=kernel\nMESSAGE={line}\n\n"
        for n, (transport, boot, lines) in enumerate(boots)
        for at, line in enumerate(lines)
    )
    (crash / "vmcore").unlink()
    subprocess.run([REMOTE, "-o", crash / "system.journal", "-"], input=export.encode(), check=True)
    for path in (crash / "system.journal", crash):
        answer = json.loads(cli("paste", path, "--json").stdout)
        assert [(i["culprit"], i["boot"], i["hosts"]) for i in answer["incidents"]] == [
            ("quux_put", 0, ["oss3"]), ("zork_wait", 1, ["oss3"]),
        ]  # fmt: skip
        assert len(json.loads(cli("scan", path, "--json").stdout)["groups"]) == 2
