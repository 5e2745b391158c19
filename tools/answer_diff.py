"""Shows what a change to the rules does to the signatures and verdicts of real logs.

    python -m tools.answer_diff [FOLDER...] [--against REVISION]

Exits with status 1 if any answer differs.
"""

import argparse
import difflib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
# Runs in each tree, and so uses only the stable interface.
_ANALYSE = """
import json, sys, triage
with triage.open_knowledge() as base:
    for path in json.load(sys.stdin):
        try:
            print(json.dumps(triage.analyze(open(path, "rb"), base=base).to_dict()))
        except triage.InputError as error:
            print(json.dumps({"error": str(error)}))
"""


def answers(tree: Path, logs: Sequence[Path], scratch: Path) -> list[list[str]]:
    """Returns the lines of each log's answer from the program in `tree`, with no site database."""
    environment = os.environ | {"PYTHONPATH": str(tree), "TRIAGE_DB": str(scratch / "none.db")}
    if tree != ROOT:  # its compiled corpus is not worth keeping
        environment["XDG_CACHE_HOME"] = str(scratch)
    paths = json.dumps([str(log.resolve()) for log in logs])
    command = [sys.executable, "-c", _ANALYSE]
    output = subprocess.check_output(command, input=paths, text=True, cwd=tree, env=environment)
    return [list(describe(json.loads(line))) for line in output.splitlines()]


def describe(report: dict[str, Any]) -> Iterator[str]:
    if "error" in report:
        yield f"refused: {report['error']}"
    for incident in (report["incidents"][number] for number in report.get("story", ())):
        entry = f" {incident['matches'][0]['id']}" if incident["matches"] else ""
        fallout = ", fallout" if incident["fallout_of"] is not None else ""
        seen = f"{incident['count']} on {incident['kernel']}{fallout}"
        yield f"{incident['verdict']}{entry} ({seen}): {incident['signature']}"


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m tools.answer_diff", description=__doc__.partition("\n")[0]
    )
    parser.add_argument("folders", nargs="*", type=Path, default=[ROOT / "tests/data"], help="of .txt logs")
    parser.add_argument("--against", default="HEAD", metavar="REVISION")
    options = parser.parse_args(arguments)
    if not (logs := sorted(log for folder in options.folders for log in folder.rglob("*.txt"))):
        parser.error("found no .txt logs")
    archive = subprocess.run(["git", "archive", options.against], cwd=ROOT, capture_output=True)
    if archive.returncode:
        parser.error(archive.stderr.decode(errors="replace").strip())
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        subprocess.run(["tar", "-x", "-C", scratch], input=archive.stdout, check=True)
        pairs = zip(logs, answers(scratch, logs, scratch), answers(ROOT, logs, scratch), strict=True)
        changed = [(log, before, after) for log, before, after in pairs if before != after]
    for log, before, after in changed:
        print(
            os.path.relpath(log), *(f"  {x}" for x in difflib.ndiff(before, after) if x[0] != "?"), sep="\n"
        )
    print(f"{len(changed)} of {len(logs)} answers differ from those of {options.against}.")
    return int(bool(changed))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
