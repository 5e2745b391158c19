"""`triage redact`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from triage.cli.console import read_log, say, warn
from triage.read.source import read_text
from triage.redact import Redactor
from triage.render.safe import printable

_KINDS = {"host": "hosts", "user": "users", "nid": "numeric NIDs", "iscsi": "iSCSI names"}


def redact(
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="FILE", help="Standard input without one.")
    ] = None,
    hosts: Annotated[
        list[str] | None, typer.Option("--host", help="Also swap this host. Repeatable.")
    ] = None,
    users: Annotated[
        list[str] | None, typer.Option("--user", help="Also swap this user. Repeatable.")
    ] = None,
) -> None:
    """Swap hosts, addresses, NIDs and user names for consistent stand-ins. Read the result before sharing it.

    Example: dmesg | triage redact --host zeus > shareable.txt
    """
    redactor = Redactor(hosts or (), users or ())
    texts = [printable(read_text(read_log(file))) for file in files or [Path("-")]]
    for text in texts[1:]:
        redactor.learn(text)
    for text in texts:
        say(redactor.redact(text).removesuffix("\n"))
    totals: Counter[str] = Counter()
    for kind, count in sorted(redactor.swapped.items()):
        totals[_KINDS.get(kind, "addresses")] += count
    warn("Swapped " + (", ".join(f"{label}: {n:,}" for label, n in totals.items()) or "nothing"))
