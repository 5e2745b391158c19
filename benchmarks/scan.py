"""Times `triage scan` against grep on generated logs, and checks that it counts what was planted.

python -m benchmarks.scan --megabytes 100 1000

Exits with status 1 if a target is missed.
"""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.logs import SPACING, make_log
from benchmarks.timing import TRIAGE, Command, Run, measure

MOST_MEGABYTES = 200  # of memory, in any one process
_TARGET_SIZE = 1000  # megabytes; the time targets are set for this, and the others for any size
_TARGETS = {("calm", "all"): 1.0, ("calm", "1"): 1.5, ("storm", "all"): 15.0}  # times grep's time
# What an operator would grep for. The list is fixed, since a longer one slows grep and so eases the targets.
_HEADLINES = (
    "ASSERTION(", "Backtrace:", "blocked for more than", "BUG: ", "Call Trace:", "Call trace:",
    "controller is down", "cut here", "detected stall", "general protection fault", "hard LOCKUP",
    "Hardware Error", "Hardware Unit Hang", "Internal error:", "invoked oom-killer", "kernel BUG at",
    "Kernel panic", "LBUG", "NETDEV WATCHDOG", "nobody cared", "not responding", "NVRM: Xid", "Oops:",
    "Out of memory:", "page allocation failure", "PANIC at", "PCIe Bus Error", "possible circular locking",
    "possible recursive locking", "soft lockup", "SYN flooding", "table full, dropping", "Timed out tx",
    "UBSAN:", "Unable to handle kernel", "unregister_netdevice", "VERIFY3(", "WARNING: at", "WARNING: CPU:",
    "was evicted",
)  # fmt: skip


def fastest(command: Sequence[str | Path], environment: dict[str, str], repeats: int) -> Run:
    runs = [measure(command, environment) for _ in range(repeats)]
    return min(runs)._replace(cpu=min(run.cpu for run in runs), megabytes=max(run.megabytes for run in runs))


def compare(options: argparse.Namespace, scratch: Path, megabytes: int) -> Iterator[tuple[str, bool]]:
    log = scratch / "cluster.log"
    headlines = "\n".join(_HEADLINES)
    for work, every in SPACING.items():
        planted = make_log(log, megabytes, every)
        grep = fastest(["grep", "-c", "-F", "-e", headlines, log], {"LC_ALL": "C"}, options.repeats)
        for jobs in ("all", "1"):
            command: Command = [
                *TRIAGE,
                "scan",
                "--json",
                log,
                *["--jobs", jobs] * (jobs != "all"),
            ]
            run = fastest(command, {"TRIAGE_DB": str(scratch / "none.db")}, options.repeats)
            counted = sum(group["count"] for group in json.loads(run.output)["groups"])
            ratio, target = (
                run.wall / grep.wall,
                _TARGETS.get((work, jobs)) if megabytes >= _TARGET_SIZE else None,
            )
            held = counted == planted and run.megabytes < MOST_MEGABYTES and ratio <= (target or ratio)
            cells = (
                f"{work}, {megabytes} MB", jobs, f"{grep.wall:.2f}", f"{run.wall:.2f}", f"{ratio:.2f}",
                target or "", f"{run.cpu / grep.cpu:.2f}", planted, counted, f"{run.megabytes:.0f}",
                "yes" if held else "NO",
            )  # fmt: skip
            yield f"| {' | '.join(map(str, cells))} |", held


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--megabytes", type=int, nargs="+", default=[1000], help="the targets are set for 1000"
    )
    parser.add_argument("--repeats", type=int, default=3, help="the fastest run counts")
    options = parser.parse_args()
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}\n")
    print(
        "| Log | Jobs | grep s | scan s | Ratio | Target | CPU ratio | Planted | Counted | Peak MB | Holds |"
    )
    print("|---" * 11 + "|")
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        for megabytes in options.megabytes:
            for row, held in compare(options, Path(scratch), megabytes):
                print(row, flush=True)
                missed |= not held
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
