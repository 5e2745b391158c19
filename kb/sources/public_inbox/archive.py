"""One git archive of a mailing list: each commit holds a mail as `m`, or a deleted mail as `d`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from kb.errors import TriageError
from kb.sources.git.repository import Repository
from kb.sources.mbox.split import MAX_MESSAGE_BYTES


class Stored(NamedTuple):
    raw: bytes  # empty if the clone lacks the mail, or it is too large
    deleted: bool


class Archive(Repository):
    """Checks at once that the repository is a list's archive."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        if self.head and not {"m", "d"} & set(self.top_level_names()):
            raise TriageError(
                f"{path}: not a public-inbox archive, whose commits each hold one mail as the file 'm'"
            )
        # public-inbox commits in the name of the list's address.
        committer = self._lines("rev-list", "-1", "--format=%ce", self.head, "--")[-1] if self.head else ""
        self.list_name = committer.partition("@")[0] or path.resolve().name

    def commits_after(self, cursor: str) -> list[str]:
        """Oldest first. If the history was rewritten and `cursor` is gone, these are all the commits."""
        if not self.head:
            return []
        since = [f"^{cursor}"] if cursor else []
        return self._lines("rev-list", "--reverse", "--ignore-missing", self.head, *since, "--")

    def mails(self, commits: Sequence[str]) -> Iterator[Stored]:
        """Yields one item for each commit."""
        with self._run("cat-file", "--batch", "--buffer", feed=(f"{sha}:m" for sha in commits)) as output:
            for sha in commits:
                raw = _next_object(output)
                yield Stored(raw, False) if raw is not None else self._deletion(sha)

    def _deletion(self, commit: str) -> Stored:
        with self._run("cat-file", "--batch", feed=[f"{commit}:d"]) as output:
            raw = _next_object(output)
        return Stored(raw or b"", raw is not None)


def find_archives(path: Path) -> list[Archive]:
    """The archive at `path`, or each epoch of the inbox there: `git/0.git`, `git/1.git` and so on."""
    epochs = sorted(path.glob("git/[0-9]*.git"), key=lambda it: (len(it.name), it.name))
    return [Archive(it) for it in epochs or [path]]


def _next_object(output: IO[bytes]) -> bytes | None:
    header = output.readline().split()
    if len(header) != 3:
        return None
    size = int(header[2])
    if size <= MAX_MESSAGE_BYTES:
        raw = output.read(size)
        output.read(1)
        return raw
    for start in range(0, size + 1, 1 << 20):
        output.read(min(1 << 20, size + 1 - start))
    return b""
