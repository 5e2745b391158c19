"""`triage compare`."""

from pathlib import Path
from typing import Annotated

import typer

from kb.base import KnowledgeBase
from triage import Report, analyze
from triage.cli.console import open_log, print_json, say, use_colour
from triage.cli.options import JsonOption
from triage.match.comparison import compare_reports
from triage.model import SCHEMA
from triage.render.reasons import confidence_text, evidence_rows, ignored_rows, side_by_side
from triage.render.rows import Row, Section
from triage.render.text import sections_text

_ANSWERS = {
    "known": "The same bug",
    "likely": "Probably the same bug",
    "related": "They share a code path or a symptom, and no more can be said",
    "unknown": "Nothing shows them to be the same bug",
}


def compare(
    first: Annotated[Path, typer.Argument(metavar="A", help="A log.")],
    second: Annotated[Path, typer.Argument(metavar="B", help="Another log.")],
    as_json: JsonOption = False,
) -> None:
    """Say whether two logs show the same bug, and why.

    \b
    Example:
      triage compare monday.txt friday.txt
    """
    found = compare_reports(_report(first), _report(second))
    if as_json:
        print_json(
            {
                "schema": SCHEMA,
                "verdict": found.verdict,
                "confidence": found.confidence,
                "measured": found.measured,
                "evidence": [str(item) for item in found.evidence],
                "alignment": found.alignment,
                "incidents": [found.first.to_dict(), found.second.to_dict()],
            }
        )
        return
    sides = (("A", first, found.first), ("B", second, found.second))
    rows = [Row(label, f"{side.title} ({path}, line {side.incident.line})") for label, path, side in sides]
    rows += [*side_by_side(found.alignment, "A", "B"), *evidence_rows(found.evidence)]
    rows += [
        row._replace(text=f"in {label}, {row.text}") for label, _, side in sides for row in ignored_rows(side)
    ]
    heading = f"{_ANSWERS[found.verdict]} ({confidence_text(found.confidence, found.measured)})"
    say(sections_text([Section(found.verdict, heading, rows)], use_colour()))


def _report(path: Path) -> Report:
    with open_log(path) as stream:
        return analyze(stream, base=KnowledgeBase(None, None))
