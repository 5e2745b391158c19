"""Many clients against `triage serve` on loopback, during an import, beside `triage.analyze` in a loop.

python -m benchmarks.serve --check

Linux only, since memory is read from /proc.
"""

import argparse
import http.client
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from itertools import count, cycle, islice
from pathlib import Path

import triage
from benchmarks.timing import TRIAGE

SAMPLES = Path(__file__).resolve().parent.parent / "tests" / "data"
LEAST_RATIO = 0.5
MOST_GROWTH = 0.1
_LARGEST_LOG = 256 << 10
_IMPORT_FILES = 500
_WARM_SECONDS = 4
_LETTERS = str.maketrans("0123456789", "ghijklmnop")  # a signature masks digits


def read_logs(folder: Path) -> list[bytes]:
    logs = []
    for file in sorted(folder.rglob("*")) if folder.is_dir() else ():
        if (
            file.is_file()
            and file.suffix not in (".jsonl", ".md", ".toml")
            and file.stat().st_size <= _LARGEST_LOG
        ):
            with suppress(triage.InputError):
                triage.analyze(log := file.read_bytes(), corpus=False)
                logs.append(log)
    return logs or sys.exit(f"{folder} holds no log of up to {_LARGEST_LOG >> 10} KiB")


@contextmanager
def importing(folder: Path, db: Path) -> Iterator[None]:
    """Runs `triage import files` on made-up oopses, over and over, each time on new ones."""
    done = threading.Event()

    def run() -> None:
        numbers = count()
        while not done.is_set():
            with tempfile.TemporaryDirectory(dir=folder) as batch:
                for number in islice(numbers, _IMPORT_FILES):
                    name = "drv" + str(number).translate(_LETTERS)
                    stack = "".join(f" {name}_{step}+0x10/0x80\n" for step in ("drain", "reset", "service"))
                    Path(batch, f"{name}.txt").write_text(
                        f"BUG: unable to handle page fault\nCall Trace:\n{stack}"
                    )
                subprocess.run(
                    [*TRIAGE, "import", "files", batch, "--db", db], capture_output=True, check=True
                )

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run)
        try:
            yield
        finally:
            done.set()
        running.result()


@contextmanager
def serving(db: Path) -> Iterator[tuple[int, int]]:
    """The server's port and process id."""
    with subprocess.Popen(
        [*TRIAGE, "serve", "--port", "0", "--db", db], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            assert server.stderr
            banner = server.stderr.readline()
            port = re.search(r"127\.0\.0\.1:(\d+)", banner) or sys.exit(banner)
            yield int(port[1]), server.pid
        finally:
            server.terminate()


def loop_rate(logs: Sequence[bytes], db: Path, seconds: float) -> float:
    """The quickest such loop: the knowledge base stays open."""
    with triage.open_knowledge(db, missing_ok=True) as base:
        for log in logs:
            triage.analyze(log, base=base)
        started, calls = time.monotonic(), 0
        while (spent := time.monotonic() - started) < seconds:
            triage.analyze(logs[calls % len(logs)], base=base)
            calls += 1
    return calls / spent


def client(port: int, logs: Sequence[bytes], first: int, until: float) -> list[tuple[float, float, str]]:
    """For each request: when it ended, how long it took, and its fault if it had one."""
    requests = []
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        for log in islice(cycle(logs), first, None):
            if (started := time.monotonic()) > until:
                break
            try:
                connection.request("POST", "/api/v1/triage", log)
                answer = json.load(connection.getresponse())
                fault = "" if "incidents" in answer else str(answer)
            except (OSError, ValueError, http.client.HTTPException) as error:
                fault = repr(error)
                connection.close()
                time.sleep(0.1)
            requests.append((time.monotonic(), time.monotonic() - started, fault))
    return requests


def resident_mib(server: int) -> float:
    """Of the server and its workers."""
    pages = 0
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = stat.read_text().rpartition(")")[2].split()
            pages += int(fields[21]) * (server in (int(stat.parent.name), int(fields[1])))
    return pages * os.sysconf("SC_PAGE_SIZE") / (1 << 20)


def measure(logs: Sequence[bytes], folder: Path, clients: int, seconds: int) -> list[str]:
    """Prints the figures, and returns the targets that were missed."""
    db = folder / "site.db"
    idle = loop_rate(logs, db, seconds / 4)
    with serving(db) as (port, pid), importing(folder, db), ThreadPoolExecutor(clients) as pool:
        before = loop_rate(logs, db, seconds / 4)
        start = time.monotonic() + _WARM_SECONDS
        running = [pool.submit(client, port, logs, first, start + seconds) for first in range(clients)]
        time.sleep(_WARM_SECONDS)
        memory = []
        while time.monotonic() < start + seconds:
            memory.append(resident_mib(pid))
            time.sleep(0.5)
        requests = [request for each in running for request in each.result()]
        busy = (before + loop_rate(logs, db, seconds / 4)) / 2
    with triage.open_knowledge(db, corpus=False) as base:
        imported = sum(1 for _ in base.entries())
    waits = [wait for ended, wait, fault in requests if start <= ended <= start + seconds and not fault]
    faults = Counter(fault for _, _, fault in requests if fault)
    rate, quarter = len(waits) / seconds, max(1, len(memory) // 4)
    early, late = statistics.median(memory[:quarter]), statistics.median(memory[-quarter:])
    print(f"{len(logs)} logs, {clients} clients, {seconds} s; {imported} entries imported meanwhile")
    print(f"server               {rate:6.0f} a second, {faults.total()} errors in {len(requests)}")
    print(f"loop, during import  {busy:6.0f} a second, ratio {rate / busy:.2f}")
    print(f"loop, with no import {idle:6.0f} a second, ratio {rate / idle:.2f}")
    if len(waits) > 1:
        centiles = statistics.quantiles(waits, n=100)
        print(f"wait                 {centiles[49] * 1000:6.0f} ms median, {centiles[98] * 1000:.0f} ms p99")
    print(f"memory               {early:6.0f} MiB in the first quarter, {late:.0f} MiB in the last")
    missed = [f"{times} times: {fault}" for fault, times in faults.most_common(3)]
    missed += [f"under {LEAST_RATIO} of the loop's rate during the import"] * (rate < LEAST_RATIO * busy)
    return missed + [f"memory grew by over {MOST_GROWTH:.0%}"] * (late > early * (1 + MOST_GROWTH))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=SAMPLES, help="of logs; default: tests/data")
    parser.add_argument("--clients", type=int, default=32, choices=range(1, 65), metavar="1..64")
    parser.add_argument("--seconds", type=int, default=20, choices=range(2, 601), metavar="2..600")
    parser.add_argument("--check", action="store_true", help="fail if a target is missed")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"TRIAGE_DB": f"{folder}/none.db", "TRIAGE_READ_TOKEN": ""}
        missed = measure(read_logs(options.folder), Path(folder), options.clients, options.seconds)
    for miss in missed:
        print(f"missed: {miss}", file=sys.stderr)
    sys.exit(bool(missed and options.check))


if __name__ == "__main__":
    main()
