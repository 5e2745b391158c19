"""`triage import`: the group, what every source shares, and the two sources that are plain files."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kb.paths import default_database
from triage.cli.console import say, warn
from triage.cli.options import DbOption
from triage.render.safe import printable

if TYPE_CHECKING:
    from triage.site.importer import Counts, Item

DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Count what would change, and change nothing.")]
RestoreOption = Annotated[bool, typer.Option("--restore", help="Also take entries that were removed here.")]
_PROGRESS_EVERY = 10_000  # items between lines, where standard error is not a terminal
_CONFLICTS_SHOWN = 20

app = typer.Typer(
    help="Turn logs, tickets or git history into entries.\n\nExample: triage import files ./old-cases",
    no_args_is_help=True,
)


@app.command()
def files(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder of logs, or one log.")],
    db: DbOption = None,
    dry_run: DryRunOption = False,
    restore: RestoreOption = False,
) -> None:
    """Import logs: one entry a file, named by its stem, or by its path if others share the stem.

    Example: triage import files ./old-cases --dry-run
    """
    from kb.sources.files import file_tickets
    from triage.read.source import read_text
    from triage.site.file_ids import with_stored_ids

    tickets = with_stored_ids(file_tickets(folder, read_text), db)
    import_items(tickets, db=db, dry_run=dry_run, restore=restore, noun="files")


@app.command()
def toml(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH", help="Entry files, or folders of them.")],
    db: DbOption = None,
    dry_run: DryRunOption = False,
    restore: RestoreOption = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Drop local edits to these entries.")
    ] = False,
) -> None:
    """Import entry files, such as `triage export` writes. If one is faulty, none is taken.

    Example: triage import toml ./team-kb
    """
    from triage.site.exchange import read_entry_files

    import_items(read_entry_files(paths, overwrite), db=db, dry_run=dry_run, restore=restore, noun="files")


def resume_cursor(db: Path | None, key: str) -> str:
    """The cursor of the last `Checkpoint` that was saved under `key`, or ""."""
    from kb.store import saved_cursor

    return saved_cursor(db or default_database(), key)


def import_items(
    items: "Iterable[Item]", *, db: Path | None, dry_run: bool, restore: bool = False, noun: str = "tickets"
) -> "Counts":
    """Runs an import with progress, and prints the summary even if the source fails part of the way."""
    from triage.site.database import open_site
    from triage.site.importer import Counts, run_import

    source = iter(items)
    first = list(islice(source, 1))  # a source that cannot start leaves no database behind
    counts = Counts()
    with open_site(db, dry_run=dry_run) as store:
        try:
            with _progress(noun) as progress:
                run_import(store, chain(first, source), counts=counts, progress=progress, restore=restore)
        finally:
            _summarise(counts, noun, dry_run)
    return counts


@contextmanager
def _progress(noun: str) -> "Iterator[Callable[[Counts], None]]":
    def line(counts: "Counts") -> str:
        return f"{counts.read:,} {noun} read, {counts.added:,} taken, {counts.updated:,} updated"

    if not sys.stderr.isatty():
        printed = 0

        def log(counts: "Counts") -> None:
            nonlocal printed
            if counts.read >= printed + _PROGRESS_EVERY:
                printed = counts.read
                print(line(counts), file=sys.stderr)

        yield log
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), TextColumn("{task.description}"), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as display:
        task = display.add_task(f"reading {noun}")
        yield lambda counts: display.update(task, description=line(counts))


def _summarise(counts: "Counts", noun: str, dry_run: bool) -> None:
    noun = noun.removesuffix("s") if counts.read == 1 else noun
    lead = "Dry run, nothing stored. " if dry_run else ""
    say(
        f"{lead}Read {counts.read:,} {noun}: {counts.added:,} taken,"
        f" {counts.updated:,} updated, {counts.unchanged:,} unchanged, {counts.skipped.total():,} skipped."
    )
    for reason, count in counts.skipped.most_common():
        names = counts.examples[reason]
        more = ", ..." if count > len(names) else ""
        say(printable(f"{count:>9,}  {reason}: {', '.join(names)}{more}"))
    for entry_id, fields in islice(counts.conflicts.items(), _CONFLICTS_SHOWN):
        warn(f"{entry_id}: kept the local {', '.join(fields)}, where the source has another")
    if len(counts.conflicts) > _CONFLICTS_SHOWN:
        warn(f"kept local edits likewise in {len(counts.conflicts) - _CONFLICTS_SHOWN:,} more entries")
