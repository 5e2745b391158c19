"""`triage update`: says what it will do, asks, and shows progress."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kb.errors import TriageError
from kb.paths import cache_folder
from triage.cli.console import say, warn
from triage.render.safe import printable

if TYPE_CHECKING:
    from triage.history.sources import Local, Public
    from triage.history.updating import Outcome
    from triage.history.workspace import Workspace

_SECONDS_BETWEEN_LINES = 15  # of progress, where standard error is not a terminal


def update(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[PATH]...",
            help="Read only these, and download nothing: clones of lists or source trees, or changelogs.",
        ),
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A public source, or `lists` or `trees`; repeatable."),
    ] = None,
    install: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Check and take in an index from another machine.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the index here, and leave this machine's alone."),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Download without asking.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would be done.")] = False,
    work: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keeps clones and what was read. Default: in the cache folder."),
    ] = None,
    lore_url: Annotated[
        str | None, typer.Option(metavar="URL", envvar="TRIAGE_LORE_URL", help="A mirror of lore.kernel.org.")
    ] = None,
    github_url: Annotated[
        str | None,
        typer.Option(metavar="URL", envvar="TRIAGE_GITHUB_URL", help="A mirror of the trees on GitHub."),
    ] = None,
) -> None:
    """Bring the history of public fixes and reports up to date, from the public sources or local clones.

    \b
    Examples:
      triage update --only lustre --only linux-rdma
      triage update ~/src/linux-stable
      triage update --yes --output history.db    # and elsewhere: triage update --install history.db
    """
    from triage.history.sources import GITHUB, LORE, Local, public_sources
    from triage.history.updating import own_index, run_update
    from triage.history.workspace import Workspace

    local = [*([Local(install, is_index=True)] if install else []), *map(Local, dict.fromkeys(paths or ()))]
    if local and only:
        raise TriageError("--only chooses among the public sources, and cannot go with a PATH or --install")
    public = [] if local else public_sources(only or (), lore_url or LORE, github_url or GITHUB)
    workspace, target = Workspace(work or cache_folder() / "update"), output or own_index()
    if public or dry_run:
        for line in _downloads(public, workspace) if public else map(_described, local):
            say(printable(line))
        say(printable(f"The index is written to {target}."))
    if dry_run:
        return
    if public and not yes:
        _ask()
    with _progress() as progress:
        outcome = run_update([*local, *public], target, workspace, progress)
    _summarise(outcome, target)
    if not output and os.environ.get("TRIAGE_HISTORY") == "":
        warn("TRIAGE_HISTORY is empty, which turns the history index off: unset it to use this one")
    if outcome.failed:
        raise typer.Exit(1)


def _downloads(sources: "Sequence[Public]", workspace: "Workspace") -> Iterator[str]:
    """Asks nothing of any server."""
    from triage.history.sources import LIST

    new = [source for source in sources if not workspace.has(source)]
    for server, kind in dict.fromkeys((source.server, source.kind) for source in sources):
        yield f"From {server}:"
        for source in sources:
            if source.kind == kind:
                size = f"about {source.mb:,} MB" if source in new else "what is new"
                yield f"  {source.name:<20}{kind:<14}{size:>14}"
    if new:
        total = sum(source.mb for source in new)
        rest = ", and what is new in the rest" * (len(new) < len(sources))
        yield f"To download: about {f'{total / 1000:.1f} GB' if total >= 1000 else f'{total} MB'}{rest}."
    else:
        yield "To download: only what is new since the last update."
    if any(source.kind == LIST for source in new):
        yield "Sizes are approximate. A list's counts mail since July 2019 at most, so expect more."
    yield f"Clones are kept in {workspace.folder}."


def _described(source: "Local") -> str:
    from triage.history.checking import checked_index
    from triage.history.sources import kind_of

    if not source.is_index:
        return f"Would read {source.name}, a {kind_of(source.path)}."
    with checked_index(source.path) as index:
        return f"Would take in {source.name}, a sound history index of {index.meta('date')}."


def _ask() -> None:
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        raise TriageError("nothing was downloaded: add --yes to agree to it")
    if not typer.confirm("Download?"):
        raise typer.Abort


class _Progress:
    def __init__(self, show: Callable[[str], None]) -> None:
        self._show = show

    def status(self, text: str) -> None:
        self._show(printable(text))

    def note(self, text: str) -> None:
        warn(text)


@contextmanager
def _progress() -> Iterator[_Progress]:
    if not sys.stderr.isatty():
        printed = time.monotonic()

        def log(text: str) -> None:
            nonlocal printed
            if time.monotonic() >= printed + _SECONDS_BETWEEN_LINES:
                printed = time.monotonic()
                warn(text)

        yield _Progress(log)
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=Console(stderr=True), transient=True) as display:
        task = display.add_task("")
        yield _Progress(lambda text: display.update(task, description=text))


def _summarise(outcome: "Outcome", target: Path) -> None:
    totals = outcome.totals
    if totals is None:
        raise TriageError("no source could be read, and the index is as it was")
    if outcome.written:
        changes = f"{totals.added:,} added, {totals.changed:,} changed"
        say(printable(f"Wrote {target}. Records: {totals.records:,} in all, {changes}."))
    else:
        say(printable(f"Nothing to add to {target}. Records: {totals.records:,} in all."))
    if outcome.failed:
        warn(f"Could not read {', '.join(outcome.failed)}. Run the same command to try again.")
