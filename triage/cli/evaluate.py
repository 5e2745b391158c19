"""`triage eval`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from triage.cli.console import print_json, say
from triage.cli.options import JsonOption
from triage.model import SCHEMA
from triage.render.safe import printable
from triage.site.evaluation import MEASURES, Evaluation, evaluate, read_labels


def evaluate_folder(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="One subfolder of logs for each bug.")],
    as_json: JsonOption = False,
) -> None:
    """Measure matching on your own labelled logs. No database is read or changed.

    \b
    Example:
      triage eval labelled-logs/
    """
    result = evaluate(read_labels(folder))
    if not as_json:
        say(printable("\n".join(_lines(result))))
        return
    figures = {name: {"good": sum(all_), "total": len(all_)} for name, all_ in result.outcomes.items()}
    bands = [band._asdict() for band in result.reliability()]
    print_json({"schema": SCHEMA, "figures": figures, "reliability": bands, "misses": result.misses})


def _lines(result: Evaluation) -> Iterator[str]:
    yield from result.misses + [""] * bool(result.misses)
    for name, outcomes in result.outcomes.items():
        share = f"{sum(outcomes) / len(outcomes):.0%}" if outcomes else "-"
        yield f"{name:8}{share:>5}  {sum(outcomes)} of {len(outcomes)} {MEASURES[name]}"
    yield ""
    yield "confidence  answers  stated   right"
    for band in result.reliability():
        yield f"{band.low:.2f}-{band.high:.2f}{band.answers:10}{band.stated:8.0%}{band.right:8.0%}"
