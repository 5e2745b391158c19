"""Times a cold `triage paste`: against importing typer, against a large site, and on long logs.

python -m benchmarks.paste
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from random import Random

from benchmarks.logs import SPACING, make_log, make_report
from benchmarks.timing import TRIAGE, in_turns
from kb.corpus import write_corpus
from kb.entry import Entry, Origin, Seen
from triage import analyze
from triage.match.indexing import INDEXER

Figure = tuple[str, float, float]  # what, its value, and the most that is allowed
_COLD_RUNS = 21
_MESSAGES_IN = 10  # one entry in so many is a bare message


def crowd(count: int, report: Path) -> Iterator[Entry]:
    """Distinct bugs whose functions follow Zipf's law. The commonest are the report's own."""
    dice = Random(1)
    own = [
        function for found in analyze(report.read_bytes()).findings for function in found.signature.functions
    ]
    functions = own + [f"driver{number % 500}_step{number}" for number in range(40_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(functions) + 1)))
    for number in range(count):
        stack = [f"bug{number}_site", *dice.choices(functions, cum_weights=weights, k=7)]
        dice.shuffle(stack)
        log = "INFO: task a:1 blocked for more than 120 seconds.\nCall Trace:\n"
        log += "".join(f" {function}+0x10/0x80\n" for function in stack)
        if number % _MESSAGES_IN == 0:
            word = "".join(dice.choices("abcdefghijklmnop", k=9))
            log = f"acme: {word} queue timed out after 5 seconds"
        yield Entry(f"bug-{number}", f"Bug {number}", origin=Origin("files"), seen=(Seen(log),))


def cold(report: Path, entries: int, scratch: Path) -> Iterator[Figure]:
    write_corpus(crowd(entries, report), scratch / "large.db", INDEXER)
    paste = (*TRIAGE, "paste", report)
    commands = [(sys.executable, "-c", "import typer"), paste, (*paste, "--db", scratch / "large.db")]
    typer, alone, crowded = in_turns(commands, _COLD_RUNS, {"TRIAGE_DB": str(scratch / "none.db")})
    yield f"cold paste ({alone.wall:.3f} s) / import typer ({typer.wall:.3f} s)", alone.wall / typer.wall, 2
    yield f"with {entries:,} entries ({crowded.wall:.3f} s) / with none", crowded.wall / alone.wall, 1.5


def growth(scratch: Path) -> Iterator[Figure]:
    for name, every in SPACING.items():
        logs = {size: scratch / f"{size}.log" for size in (10, 100)}
        planted = [make_log(log, size, every) for size, log in logs.items()]
        commands = [(*TRIAGE, "paste", "--json", log) for log in logs.values()]
        small, large = in_turns(commands, 3, {"TRIAGE_DB": str(scratch / "none.db")})
        counted = sum(incident["count"] for incident in json.loads(large.output)["incidents"])
        yield (
            f"{name}: time, 100 MB ({large.wall:.2f} s) / 10 MB ({small.wall:.2f} s)",
            large.wall / small.wall,
            11,
        )
        sizes = f"100 MB ({large.megabytes:.0f} MB) / 10 MB ({small.megabytes:.0f} MB)"
        yield f"{name}: peak memory, {sizes}", large.megabytes / small.megabytes, 1.25
        yield f"{name}: miscounted, of {planted[1]:,} planted", abs(counted - planted[1]), 0


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=100_000)
    options = parser.parse_args(arguments)
    missed = False
    print("| Measure | Figure | Target |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        # A child's peak memory starts from its parent's, so that is measured while this process is small.
        for figures in (
            growth(Path(folder)),
            cold(make_report(Path(folder, "report.txt")), options.entries, Path(folder)),
        ):
            for what, value, most in figures:
                print(f"| {what} | {value:.2f} | {most}{'' if value <= most else ' (missed)'} |", flush=True)
                missed |= value > most
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
