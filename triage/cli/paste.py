"""`triage paste` and its options."""

from pathlib import Path
from typing import Annotated

import typer

from triage.cli.options import DbOption, FailOnOption, HaveOption, JsonOption, NoCorpusOption
from triage.cli.pasting import Paste, run_paste


def paste(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="PATH", help="Logs, folders, archives, journals or vmcores. Without any, standard input."
        ),
    ] = None,
    as_json: JsonOption = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print Markdown, for a ticket.")] = False,
    explain: Annotated[bool, typer.Option("--explain", help="Show every incident, and the working.")] = False,
    have: HaveOption = None,
    ticket: Annotated[
        str | None, typer.Option("--ticket", metavar="ID", help="Record that this log was seen in a ticket.")
    ] = None,
    fail_on: FailOnOption = None,
    db: DbOption = None,
    no_corpus: NoCorpusOption = False,
) -> None:
    """Say what a kernel log means, whether it is a known bug, and what to do.

    \b
    Examples:
      dmesg | triage paste
      triage paste vmcore-dmesg.txt --have lustre=2.12.6
      triage paste sosreport-oss3.tar.xz
      triage paste /var/crash
      triage paste kern.log.2.gz --markdown
    """
    request = Paste(files or (), as_json, markdown, explain, db, no_corpus, have or (), ticket, fail_on)
    raise typer.Exit(run_paste(request))
