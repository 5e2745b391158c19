"""Exported searches. The content tells XML from CSV, whatever the file is called."""

from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

from kb.errors import InputError, TriageError
from kb.sources.jira.csv_export import csv_issues
from kb.sources.jira.issue import ticket_of
from kb.sources.jira.xml_export import xml_issues
from kb.sources.ticket import Skipped, Ticket
from kb.streams import bounded_lines, open_text

MAX_CHARACTERS = 64 << 20  # of an XML item or a CSV cell


def export_tickets(
    path: Path, component: str | None, warn: Callable[[str], None]
) -> Iterator[Ticket | Skipped]:
    with open_text(path) as stream:
        lines = bounded_lines(stream, MAX_CHARACTERS)
        blank, first = next(((count, line) for count, line in enumerate(lines) if line.strip()), (0, ""))
        if not first:
            raise InputError("is empty")
        # A browser puts a sentence about style above XML that is copied from it.
        if first.lstrip().startswith(("<", "This XML file")):
            issues = xml_issues(
                chain([first], lines), MAX_CHARACTERS, lambda message: warn(f"{path}: {message}")
            )
        else:
            issues = csv_issues(chain("\n" * blank, [first], lines), MAX_CHARACTERS)
        try:
            for issue in issues:
                yield issue if isinstance(issue, Skipped) else ticket_of(issue, component)
        except TriageError as error:
            raise InputError(str(error)) from error  # `open_text` adds the name of the file
