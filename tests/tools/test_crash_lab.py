"""The crash lab's parts that need no QEMU, and the logs that it has made."""

import re
import tomllib
from pathlib import Path

import pytest

from tools.crash_lab import LabError
from tools.crash_lab.__main__ import main
from tools.crash_lab.build import GUEST
from tools.crash_lab.console import cut_log, is_finished
from tools.crash_lab.host import QEMU, Kernel, find_kernel
from tools.crash_lab.machine import boot, qemu_options
from tools.crash_lab.scenarios import SCENARIOS

LOGS = Path(__file__).parent.parent / "data/lab"
BOOT = "[    5.1] widget: loading out-of-tree module taints kernel.\n[    5.2] crash-lab: begin\n"
OOPS = "[    5.3] BUG: kernel NULL pointer dereference, address: 0000000000000008\n"
PANIC = "[    5.4] ---[ end Kernel panic - not syncing: Fatal exception ]---\n"
END = "[    5.5] crash-lab: end\n"
KERNEL = Kernel("6.1.0-9-amd64", Path("vmlinuz"), Path("headers"))

each_scenario = pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.name)


@each_scenario
def test_a_scenario_has_logs_that_state_its_cause(scenario):
    logs = list(LOGS.glob(f"{scenario.name}-[0-9]*.txt"))
    assert logs
    for log in logs:
        expected = tomllib.loads(log.with_suffix(".toml").read_text())
        assert expected["cause"] == scenario.cause
        assert all(incident["kernel"] in log.read_text() for incident in expected["incidents"])
        assert "crash-lab" not in log.read_text()


def test_every_log_has_a_scenario():
    assert {path.stem.rpartition("-")[0] for path in LOGS.iterdir()} == {each.name for each in SCENARIOS}


def test_the_scenarios_make_the_requests_that_the_module_knows():
    known = re.findall(r'\{ "([\w-]+)", widget_', (GUEST / "widget.c").read_text())
    made = re.findall(r"widgetctl ([\w-]+)", "\n".join(scenario.script for scenario in SCENARIOS))
    assert set(made) == set(known)


def test_the_log_is_what_lies_between_the_marks():
    assert cut_log(BOOT + OOPS + END + OOPS) == OOPS


def test_a_panic_ends_the_log_with_its_last_line():
    assert cut_log(BOOT + OOPS + PANIC) == OOPS + PANIC


def test_half_a_line_does_not_finish_a_run():
    assert is_finished(BOOT + END)
    assert is_finished(BOOT + PANIC)
    assert not is_finished(BOOT + OOPS + PANIC[:40])


@pytest.mark.parametrize(("console", "message"), [(PANIC, "did not reach"), (BOOT + END, "printed nothing")])
def test_a_run_without_the_failure_gives_no_log(console, message):
    with pytest.raises(LabError, match=message):
        cut_log(console)


def test_the_guest_has_no_network_and_no_acceleration():
    options = " ".join(qemu_options(KERNEL, Path("initramfs"), "", Path("console"), Path("shell")))
    assert "-nic none" in options
    assert "-accel tcg" in options


@pytest.fixture
def boot_stand_in(tmp_path, monkeypatch):
    """Boots with a shell script in QEMU's place."""

    def run(script, timeout):
        (tmp_path / QEMU).write_text(f"#!/bin/sh\ncd {tmp_path}\n{script}\n")
        (tmp_path / QEMU).chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path))
        return boot(KERNEL, Path("initramfs"), "", tmp_path, timeout)

    return run


@pytest.mark.parametrize(
    ("script", "message"),
    [("exec /bin/sleep 60", "did not finish in 1 s"), ("echo no room >&2; exit 3", "status 3\n +no room")],
)
def test_a_boot_that_fails_says_why(boot_stand_in, script, message):
    with pytest.raises(LabError, match=message):
        boot_stand_in(script, timeout=1)


def test_a_guest_that_panics_while_booting_gets_a_second_try(boot_stand_in):
    first = f"[ -e tried ] || {{ : >tried; printf '{PANIC}' >console.txt; exec /bin/sleep 60; }}"
    second = f"printf '{BOOT + OOPS + END}' >console.txt; exec /bin/sleep 60"
    assert boot_stand_in(f"{first}\n{second}", timeout=30) == OOPS


@pytest.fixture
def root(tmp_path):
    (tmp_path / "boot").mkdir()
    for release in ("6.1.0-9-amd64", "6.1.0-40-amd64", "6.12.9+deb12-amd64"):
        (tmp_path / f"boot/vmlinuz-{release}").touch()
    for release in ("6.1.0-40-amd64", "6.12.9+deb12-amd64"):
        (tmp_path / f"usr/src/linux-headers-{release}").mkdir(parents=True)
    return tmp_path


def test_the_newest_kernel_that_fits_is_chosen(root):
    assert find_kernel(None, root).series == "6.12"
    assert find_kernel("6.1", root).release == "6.1.0-40-amd64"


@pytest.mark.parametrize(
    ("release", "package"),
    [("6.1.0-9-amd64", "linux-headers-6.1.0-9-amd64"), ("5.10.0-1-amd64", "linux-image-5.10.0-1-amd64")],
)
def test_a_missing_kernel_package_is_named(root, release, package):
    with pytest.raises(LabError, match=f"apt-get install .*{package}"):
        find_kernel(release, root)


def test_missing_programs_are_named_by_package(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert main([]) == 2
    assert "qemu-system-x86 busybox-static" in capsys.readouterr().err


def test_an_unknown_scenario_is_refused(capsys):
    with pytest.raises(SystemExit):
        main(["meteor"])
    assert "no such scenario: meteor" in capsys.readouterr().err
