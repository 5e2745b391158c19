"""Gets the kernel's log out of a binary journal or a vmcore, with the program that reads it."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from triage.errors import InputError
from triage.read.binaries import FILE, OUTPUT, Binary
from triage.read.source import decode

MAX_SECONDS = 120


@contextmanager
def extracted(kind: Binary, name: str, path: str) -> Iterator[IO[bytes]]:
    """Opens the text of the file at `path`, which is absolute, or empty if the file is not on disk as it is.

    Raises `InputError` with the command to run, if no program here can be given the file.
    """
    advice = kind.advice.replace(FILE, shlex.quote(name) if path and name else kind.blank)
    if not path:
        raise InputError(f"{kind.name} can be read only from disk, unpacked. There, run: {advice}")
    failures = []
    for program, *arguments in kind.commands:
        if not (found := shutil.which(program) or shutil.which(program, path="/usr/sbin:/sbin")):
            continue
        with TemporaryDirectory(prefix="triage-") as folder:
            output = Path(folder, "log")
            if not (failure := _run(found, arguments, path, output)):
                with output.open("rb") as stream:
                    yield stream
                return
        failures.append(f"{program} {failure}")
    if failures:
        raise InputError(f"{failures[0]}. On the machine that wrote it, run: {advice}")
    if kind.commands:
        missing = f"{kind.name} needs {kind.commands[0][0]}, which is not installed"
        raise InputError(f"{missing}. Where it is, run: {advice}")
    raise InputError(f"{kind.name} must be rearranged first. Run: {advice}")


def _run(program: str, arguments: list[str], path: str, output: Path) -> str:
    """Has the program write the log to `output`. Returns how it failed, if it did."""
    filled = {
        FILE: path,
        OUTPUT: str(output),
        f"--file={FILE}": "--file=" + re.sub(r"[][*?{}\\]", r"\\\g<0>", path),  # journalctl expands globs
        f"--directory={FILE}": f"--directory={path}",
    }
    try:
        with Path(os.devnull if OUTPUT in arguments else output).open("wb") as sink:
            done = subprocess.run(
                [program, *(filled.get(argument, argument) for argument in arguments)],
                stdin=subprocess.DEVNULL, stdout=sink, stderr=subprocess.PIPE, timeout=MAX_SECONDS,
                env={**os.environ, "LC_ALL": "C.UTF-8", "SYSTEMD_COLORS": "0"},
            )  # fmt: skip
    except subprocess.TimeoutExpired:
        return f"was stopped after {MAX_SECONDS} s"
    except OSError as error:
        return f"could not be run ({error.strerror})"
    complaint = decode(done.stderr).strip().partition("\n")[0][:200].rstrip(".")
    if done.returncode or not output.exists() or (complaint and not output.stat().st_size):
        return f"could not read it ({complaint or f'status {done.returncode}'})"
    return ""
