"""Counts rarity, fits the model and prints its cross-validated figures. See docs/matching.md."""

import argparse
import json
import sys
from pathlib import Path
from random import Random

from kb.errors import TriageError
from tools.training import mined, validation
from tools.training.fitting import fit
from tools.training.logs import read_collection
from tools.training.questions import ask
from triage.data import DATA
from triage.match.model import WEIGHTS
from triage.match.rarity import FREQUENCIES, Rarity

SEED = 1
ROUNDS = 3
_LEAST_TRACES = 20


def _options(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tools.training", description=__doc__)
    add = parser.add_argument
    add("labelled", type=Path, help="labelled logs, as for `triage eval`, and perhaps a crowd.jsonl.xz")
    add("--archives", type=Path, nargs="+", default=[], help="clones of public-inbox archives")
    add("--state", type=Path, help="keeps the mail that was read, as for `triage import public-inbox`")
    add("--history", type=Path, nargs="+", default=[], help="databases made by `triage import git`")
    add("--into", type=Path, default=DATA, help="where to write; by default, the package itself")
    return parser.parse_args(arguments)


def main(arguments: list[str]) -> None:
    options = _options(arguments)
    labelled = read_collection(options.labelled)
    traces = mined.mailed_traces(options.state, options.archives)
    traces += [trace for path in options.history for trace in mined.imported_traces(path)]
    traces = mined.without_labelled(mined.without_copies(traces), labelled.logs)
    if min(len(traces), len(labelled.logs)) < _LEAST_TRACES:
        raise TriageError(f"training needs {_LEAST_TRACES} labelled logs, and as many mined traces")
    rarity = Rarity.counted(trace.profile for trace in traces)
    trained, held_out = mined.mined_collections(traces, labelled.logs)

    random = Random(SEED)
    questions, more = ask(labelled, rarity, ROUNDS, random), ask(trained, rarity, 1, random)
    outcomes = validation.cross_validate(questions, more)
    likely, known = validation.thresholds(outcomes)
    model = fit([*questions, *more], questions)._replace(likely=likely, known=known)
    (options.into / FREQUENCIES.name).write_text(rarity.text(), encoding="utf-8")
    (options.into / WEIGHTS.name).write_text(json.dumps(model._asdict(), indent=2) + "\n", encoding="utf-8")

    print(f"Rarity from {len(traces)} traces. likely from {likely}, known from {known}.")
    for collection in (labelled, trained, held_out):
        bugs = len({log.bug for log in collection.logs})
        print(f"{collection.name}: {len(collection.logs)} logs, {bugs} bugs, {len(collection.crowd)} others")
    tested = {
        "Cross-validated, first round": [it for it in outcomes if not it.question.round],
        f"Cross-validated, {ROUNDS} rounds": outcomes,
        "Mined pairs, held out": validation.outcomes_of(model, ask(held_out, rarity, 1, random)),
    }
    print("\n| Questions | listed | found | quiet | known | precise |\n|---|--:|--:|--:|--:|--:|")
    print("\n".join(validation.figures_row(label, results, model) for label, results in tested.items()))
    for label, results in list(tested.items())[1:]:
        print(f"\n{label}\n\n| Confidence | Answers | Stated | Right |\n|---|--:|--:|--:|")
        print("\n".join(validation.reliability_rows(results)))


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except (TriageError, OSError) as error:
        sys.exit(str(error))
