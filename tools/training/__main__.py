"""Retrains the model and recounts the background frequencies. See docs/matching.md."""

import argparse
import json
import sys
from pathlib import Path
from random import Random

from kb.errors import TriageError
from tools.training.fitting import FOLDS, cross_validate, fit, tabulate
from tools.training.pairs import Case, cases_of, function_frequencies, make_pairs
from triage.analysis import open_knowledge
from triage.data import DATA
from triage.match.align import LEAST_FREQUENT
from triage.match.evidence import Features
from triage.match.model import WEIGHTS
from triage.parse.roles import ORDINARY, role_of

SEED = 1


def _write_frequencies(cases: list[Case], path: Path) -> None:
    counts = sorted(function_frequencies(cases).items())
    lines = [
        f"{name} {count}\n" for name, count in counts if count > LEAST_FREQUENT and role_of(name) == ORDINARY
    ]
    heading = "# How many distinct bugs run through each function. Made by `python -m tools.training`.\n"
    path.write_text(f"{heading}\n[bugs]\n{''.join(lines)}", encoding="utf-8")


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.training", description=__doc__)
    parser.add_argument("history", type=Path, help="a database made by `triage import git`")
    parser.add_argument(
        "--into", type=Path, default=DATA, help="where to write; by default, the package itself"
    )
    options = parser.parse_args(arguments)
    with open_knowledge(options.history) as base:
        cases = cases_of(base.entries())
    if len({case.bug for case in cases}) < FOLDS * FOLDS:
        raise TriageError("there are too few bugs with logs to train on")
    _write_frequencies(cases, options.into / "frequencies.txt")
    table = tabulate(list(make_pairs(cases, Random(SEED))))
    print("\n".join(cross_validate(table)))
    model = fit(table.inputs, table.same, table.bugs)
    exported = {"weights": dict(zip(Features._fields, model.weights, strict=True)), "bias": model.bias}
    (options.into / WEIGHTS.name).write_text(json.dumps(exported, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except (TriageError, OSError) as error:
        sys.exit(str(error))
