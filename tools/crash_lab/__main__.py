"""Makes a real kernel fail in known ways, inside QEMU, and writes each log as SCENARIO-SERIES.txt."""

import argparse
import signal
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from tools.crash_lab import LabError
from tools.crash_lab.build import build_initramfs, build_module
from tools.crash_lab.host import Kernel, check_programs, find_kernel
from tools.crash_lab.machine import boot
from tools.crash_lab.scenarios import SCENARIOS, Scenario


def run(scenarios: Sequence[Scenario], kernel: Kernel, into: Path, timeout: float) -> int:
    """Returns how many scenarios gave no log."""
    into.mkdir(parents=True, exist_ok=True)
    failures = 0
    with tempfile.TemporaryDirectory(prefix="crash-lab-") as folder:
        work = Path(folder)
        module = build_module(kernel, work)
        for scenario in scenarios:
            initramfs = build_initramfs(module, scenario.script, work)
            start = time.monotonic()
            try:
                log = boot(kernel, initramfs, scenario.parameters, work, timeout)
            except LabError as error:
                print(f"{scenario.name}: {error}", file=sys.stderr)
                failures += 1
                continue
            path = into / f"{scenario.name}-{kernel.series}.txt"
            path.write_text(log)
            print(f"{path}: {len(log.splitlines())} lines, {time.monotonic() - start:.0f} s", flush=True)
    return failures


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.crash_lab", description=__doc__)
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help="default: all")
    parser.add_argument("--kernel", metavar="RELEASE", help="or a series, such as 6.1; default: the newest")
    parser.add_argument("--into", metavar="DIR", type=Path, default="build/lab", help="default: %(default)s")
    parser.add_argument(
        "--timeout", metavar="SECONDS", type=float, default=120, help="per boot; default: 120"
    )
    parser.add_argument("--list", action="store_true", help="print the scenarios and their causes")
    options = parser.parse_args(arguments)

    if options.list:
        for scenario in SCENARIOS:
            print(f"{scenario.name:20}{scenario.cause}")
        return 0
    by_name = {scenario.name: scenario for scenario in SCENARIOS}
    if unknown := [name for name in options.scenarios if name not in by_name]:
        parser.error(f"no such scenario: {', '.join(unknown)}; see --list")
    chosen = [by_name[name] for name in options.scenarios or by_name]
    try:
        check_programs()
        failures = run(chosen, find_kernel(options.kernel), options.into, options.timeout)
    except (LabError, OSError) as error:
        print(f"crash lab: {error}", file=sys.stderr)
        return 2
    return 1 if failures else 0


if __name__ == "__main__":
    # Unwind on either signal, so that no guest is left spinning.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    sys.exit(main())
