"""Boots one guest under QEMU, with no network, no disk and no acceleration."""

import subprocess
import time
from pathlib import Path

from tools.crash_lab import LabError
from tools.crash_lab.console import cut_log, has_begun, is_finished
from tools.crash_lab.host import QEMU, Kernel

# `quiet` saves seconds of boot messages; init raises the log level again.
_PARAMETERS = "console=ttyS0 quiet"


def qemu_options(kernel: Kernel, initramfs: Path, parameters: str, console: Path, shell: Path) -> list[str]:
    return [
        *("-nodefaults", "-display", "none", "-no-reboot", "-nic", "none"),
        *("-accel", "tcg", "-smp", "2", "-m", "256"),
        *("-kernel", str(kernel.image), "-initrd", str(initramfs), "-append", f"{_PARAMETERS} {parameters}"),
        *("-serial", f"file:{console}", "-serial", f"file:{shell}"),
    ]


def boot(kernel: Kernel, initramfs: Path, parameters: str, work: Path, timeout: float) -> str:
    """Returns the kernel's log of the scenario. An error ends with the guest's last words."""
    console, shell, errors = work / "console.txt", work / "shell.txt", work / "qemu.txt"
    command = [QEMU, *qemu_options(kernel, initramfs, parameters, console, shell)]
    try:
        # Under emulation a kernel now and then panics while it boots, before the module is loaded.
        for _ in range(2):
            for path in (console, shell):
                path.write_text("")
            _run(command, console, errors, timeout)
            if has_begun(_read(console)):
                break
        return cut_log(_read(console))
    except LabError as error:
        last = [line for path in (console, shell, errors) for line in _read(path).splitlines()[-10:]]
        raise LabError("\n    ".join([str(error), *last])) from None


def _run(command: list[str], console: Path, errors: Path, timeout: float) -> None:
    deadline = time.monotonic() + timeout
    with errors.open("wb") as stderr:
        qemu = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=stderr)
    try:
        while not is_finished(_read(console)):
            if qemu.poll() is not None:
                raise LabError(f"QEMU ended early, with status {qemu.returncode}")
            if time.monotonic() > deadline:
                raise LabError(f"the guest did not finish in {timeout:g} s; see --timeout")
            time.sleep(0.2)
    finally:
        # A guest with a stuck CPU cannot power itself off.
        qemu.kill()
        qemu.wait()


def _read(path: Path) -> str:
    """Text mode turns the serial port's CRLF into LF."""
    return path.read_text(errors="replace")
