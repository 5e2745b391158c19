"""Mines clones of lists and projects, and writes the facts to corpus/history/. See docs/history.md."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from kb.entry import Entry
from kb.errors import TriageError
from kb.history import SOURCES
from kb.history_files import write_records
from kb.sources.attachments import AttachmentReader
from kb.sources.git.component import guess_component
from kb.sources.git.repository import Repository
from kb.sources.public_inbox.archive import Archive
from kb.sources.public_inbox.changelogs import read_changelog
from kb.sources.public_inbox.reading import read_archive
from kb.sources.public_inbox.state import open_state
from triage.history.facts import facts_alone
from triage.history.mining import git_entries, list_entries
from triage.read.source import read_text

COMPONENTS = ("lustre", "zfs", "drbd", "scst")
FIRST_DATE = "2010-01-01"  # of fixes without a trace: older ones would take the wheel past 30 MB
_DEPTH = 3  # as in linux-nfs/git/0.git


def find_clones(folder: Path, depth: int = _DEPTH) -> Iterator[Path]:
    if (folder / ".git").exists() or ((folder / "HEAD").is_file() and (folder / "objects").is_dir()):
        yield folder
    elif depth:
        for inner in sorted(filter(Path.is_dir, folder.iterdir())):
            yield from find_clones(inner, depth - 1)


def sort_clones(clones: Iterable[Path]) -> tuple[list[Archive], dict[str, Path]]:
    """Returns the lists' archives, and the clone of each component."""
    archives, projects = [], dict[str, Path]()
    for path in clones:
        repository = Repository(path)
        names = repository.top_level_names()
        if names in (["m"], ["d"]):
            archives.append(Archive(path))
        elif (component := guess_component(path, names, ())) not in COMPONENTS:
            _say(f"{path}: skipped, as it is neither a list's archive nor one of {', '.join(COMPONENTS)}")
        elif projects.setdefault(component, path) != path:
            raise TriageError(f"{projects[component]} and {path} both hold {component}; keep one")
    return archives, projects


def mine(folder: Path, changelogs: Iterable[Path], state: Path | None) -> Iterator[Entry]:
    if not folder.is_dir():
        raise TriageError(f"{folder}: no such folder")
    archives, projects = sort_clones(find_clones(folder))
    if not archives and not projects:
        raise TriageError(f"{folder}: holds no clone to mine")
    with open_state(state) as mails:
        for path in changelogs:
            _say(f"{path}: {read_changelog(mails, path):,} patches listed")
        for archive in archives:
            counts = read_archive(mails, archive, AttachmentReader(read_text, _say), _say)
            _say(f"{archive.list_name}: {counts.total():,} new mails")
        yield from list_entries(mails)
    for component, path in projects.items():
        _say(f"{component}: reading {path}")
        yield from filter(is_shipped, git_entries(path, component))


def is_shipped(entry: Entry) -> bool:
    return bool(entry.seen or (entry.origin and entry.origin.date >= FIRST_DATE))


def _say(text: str) -> None:
    print(text, file=sys.stderr)


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.history", description=__doc__)
    parser.add_argument("clones", type=Path, help="a folder of clones, bare or not")
    parser.add_argument(
        "--changelog",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="FILE",
        help="of Debian or RHEL kernels",
    )
    parser.add_argument("--state", type=Path, metavar="FILE", help="keeps the mail read, for the next run")
    parser.add_argument(
        "--output", type=Path, default=SOURCES, metavar="DIR", help="its records are replaced"
    )
    options = parser.parse_args(arguments)
    try:
        entries = list(map(facts_alone, mine(options.clones, options.changelog, options.state)))
        write_records(entries, options.output, datetime.now(UTC).date().isoformat())
    except (TriageError, OSError) as error:
        parser.error(str(error))
    counts = Counter(
        (entry.fixes[0].component if entry.fixes else "linux", bool(entry.seen)) for entry in entries
    )
    for component in sorted({component for component, _ in counts}):
        print(f"{component}: {counts[component, True]:,} with a trace, {counts[component, False]:,} without")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
