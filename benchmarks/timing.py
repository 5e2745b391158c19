"""Times whole commands."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

TRIAGE = (sys.executable, "-m", "triage")
Command = Sequence[str | Path]


class Run(NamedTuple):
    wall: float
    cpu: float  # of the process and its workers
    megabytes: float  # the peak of whichever of them was largest
    output: bytes


def measure(command: Command, environment: Mapping[str, str] | None = None, keep_output: bool = True) -> Run:
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as complaints:
        start = time.perf_counter()
        stdout = output if keep_output else subprocess.DEVNULL
        process = subprocess.Popen(
            command, stdout=stdout, stderr=complaints, env={**os.environ, **(environment or {})}
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        complaints.seek(0)
        if process.returncode:
            sys.exit(f"{command[0]} ended with status {process.returncode}\n{complaints.read().decode()}")
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return Run(wall, usage.ru_utime + usage.ru_stime, peak / 1e6, output.read())


def in_turns(
    commands: Sequence[Command], repeats: int, environment: Mapping[str, str] | None = None
) -> list[Run]:
    """Each command's median run. They take turns, so that all meet the same load."""
    rounds = [[measure(command, environment) for command in commands] for _ in range(repeats)]
    return [sorted(runs)[repeats // 2] for runs in zip(*rounds, strict=True)]
