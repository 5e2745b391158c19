"""Downloads and reads one source at a time, into the work folder."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol, TypeVar

from kb.errors import TriageError
from kb.sources.attachments import AttachmentReader
from kb.sources.git import GitSource
from kb.sources.git.repository import Repository
from kb.sources.public_inbox.archive import find_archives
from kb.sources.public_inbox.changelogs import read_changelog
from kb.sources.public_inbox.reading import read_archive
from kb.sources.public_inbox.state import open_state
from triage import __version__
from triage.history.checking import checked_index
from triage.history.download import download
from triage.history.manifest import Epoch, read_manifest
from triage.history.mining import git_entries, list_entries
from triage.history.sources import LIST, TREE, Local, Public, kind_of
from triage.history.workspace import Workspace
from triage.match.indexing import INDEXER
from triage.read.source import read_text

_MINER = (__version__, INDEXER.versions)  # another release may make other records of the same history
_Item = TypeVar("_Item")


class Progress(Protocol):
    def status(self, text: str) -> None:
        """What is going on now. The next status replaces it."""

    def note(self, text: str) -> None:
        """A line that stays."""


class _Tree(Repository):
    def state(self) -> object:
        """Changes when the history does."""
        depth = self._lines("rev-list", "--count", "--all") if self.shallow else []
        return self.head, depth, self._lines("for-each-ref", "refs/heads", "refs/tags", "refs/remotes")


class Reader:
    """Collects what there is to merge. Reading a source returns a few words on what it gave."""

    def __init__(self, work: Workspace, progress: Progress, locks: Sequence[int]) -> None:
        self._work = work
        self._progress = progress
        self._locks = locks
        self._manifest: dict[str, list[Epoch]] | TriageError | None = None
        self._has_mail = False
        self.trees: list[Path] = []  # files of mined records
        self.changelogs: list[Path] = []
        self.indexes: list[Path] = []

    def read(self, source: Public | Local) -> str:
        if isinstance(source, Public):
            return self._public_list(source) if source.kind == LIST else self._public_tree(source)
        if source.is_index:
            return self._index(source.path)
        kind = kind_of(source.path)
        if kind == TREE:
            return self._tree(source.path, None)
        return self._list(source.path) if kind == LIST else self._changelog(source.path)

    def mail(self) -> list[Path]:
        """The file of records made of all the mail ever read here, if this update read a list."""
        if not self._has_mail:
            return []
        self._progress.status("folding patches and reports")
        with open_state(self._work.mail_state) as db:
            query = (
                "select path, cursor, (select count(*) from claims where mail = 0) from archives order by 1"
            )
            entries = counted(list_entries(db), "mail: {:,} records made", self._progress)
            return [self._work.mined("mail", (_MINER, db.execute(query).fetchall()), entries)[0]]

    def _public_list(self, source: Public) -> str:
        epochs = self._epochs(source)
        if not epochs and source.optional:
            return f"skipped, as {source.server} does not serve it"
        if not epochs:
            raise TriageError(f"{source.server}/manifest.js.gz has no such list")
        inbox = self._work.inbox(source.name)
        for epoch in epochs:
            place = f"git/{epoch.number}.git"
            self._download(f"{source.server}/{source.name}/{place}", inbox / place, epoch.fingerprint)
        return self._list(inbox)

    def _epochs(self, source: Public) -> list[Epoch]:
        """A server that is down is asked once, and not once for each list."""
        if self._manifest is None:
            try:
                self._manifest = read_manifest(source.server)
            except TriageError as error:
                self._manifest = error
        if isinstance(self._manifest, TriageError):
            raise self._manifest
        return self._manifest.get(source.name, [])

    def _public_tree(self, source: Public) -> str:
        clone = self._work.tree(source.name)
        self._download(f"{source.server}/{source.repository}.git", clone)
        return self._tree(clone, source.name)

    def _download(self, url: str, clone: Path, fingerprint: str = "") -> None:
        download(url, clone, lambda line: self._progress.status(f"{url}: {line}"), self._locks, fingerprint)

    def _list(self, path: Path) -> str:
        archives = find_archives(path)
        attachments = AttachmentReader(
            read_text, lambda warning: None
        )  # strangers' files, which nobody can mend
        with open_state(self._work.mail_state) as db:
            new = sum(read_archive(db, it, attachments, self._progress.status).total() for it in archives)
        self._has_mail = True
        return f"{new:,} new mail{'s' * (new > 1)}" if new else "no new mail"

    def _tree(self, path: Path, component: str | None) -> str:
        tree = _Tree(path)
        if not tree.head:
            raise TriageError(f"{path}: HEAD names no commit, so the main line is not known")
        source = GitSource(path, component)
        for warning in source.warnings():
            self._progress.note(f"{path}: {warning}")
        entries = git_entries(path, source.component)
        entries = counted(entries, f"{source.component}: {{:,}} fixes found", self._progress)
        file, count = self._work.mined(str(path.resolve()), (_MINER, source.component, tree.state()), entries)
        self.trees.append(file)
        return (
            "no new commits" if count is None else f"{count:,} fix{'es' * (count != 1)} to {source.component}"
        )

    def _changelog(self, path: Path) -> str:
        with open_state(self._work.mail_state) as db:
            count = read_changelog(db, path)
        self.changelogs.append(path)
        return f"{count:,} patch{'es' * (count != 1)} listed"

    def _index(self, path: Path) -> str:
        with checked_index(path) as index:
            self.indexes.append(path)
            return f"a sound history index of {index.meta('date')}"


def counted(items: Iterable[_Item], status: str, progress: Progress) -> Iterator[_Item]:
    """Passes the items on, and shows their number in `status`."""
    for count, item in enumerate(items, 1):
        if not count % 200:
            progress.status(status.format(count))
        yield item
