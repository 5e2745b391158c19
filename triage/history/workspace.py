"""The folder in which an update keeps its clones and what it has read, so that the next one goes on."""

import fcntl
import gzip
import hashlib
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from kb.codec import entry_to_mapping
from kb.entry import Entry
from kb.errors import TriageError
from triage.history.sources import LIST, Public


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self.mail_state = self.folder / "mail.db"
        self.lock = self.folder / "lock"

    def inbox(self, name: str) -> Path:
        """A list's folder, laid out as public-inbox does."""
        return self.folder / "lists" / name

    def tree(self, name: str) -> Path:
        return self.folder / "trees" / f"{name}.git"

    def has(self, source: Public) -> bool:
        """Whether some of it has been downloaded."""
        is_list = source.kind == LIST
        return any(self.inbox(source.name).glob("git/*.git")) if is_list else self.tree(source.name).exists()

    def mined(self, source: str, state: object, entries: Iterable[Entry]) -> tuple[Path, int | None]:
        """Saves a source's entries, and returns the file and their number.

        If `state` is as it last was, `entries` is left unread and the number is None.
        """
        folder = self.folder / "mined" / _digest(source)
        file = folder / f"{_digest(state)}.jsonl.gz"
        if _is_whole(file):
            return file, None
        folder.mkdir(parents=True, exist_ok=True)
        for outdated in folder.iterdir():
            outdated.unlink()
        partial, count = folder / "partial", 0
        with gzip.open(partial, "wb", compresslevel=1) as lines:
            for entry in entries:
                lines.write(msgspec.json.encode(entry_to_mapping(entry)) + b"\n")
                count += 1
        return partial.rename(file), count


def read_mined(file: Path) -> Iterator[Entry]:
    with gzip.open(file) as lines:
        yield from map(msgspec.json.Decoder(Entry).decode, lines)


@contextmanager
def locked(path: Path) -> Iterator[int]:
    """Yields the lock's descriptor. The system releases it however the process ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise TriageError(
                f"another update, or a download that it began, is still running: it holds {path}"
            ) from None
        yield file.fileno()


def _is_whole(file: Path) -> bool:
    """A power cut can leave a renamed file without its contents."""
    try:
        with gzip.open(file) as stream:
            while stream.read(1 << 20):
                pass
        return file.stat().st_size > 0
    except (OSError, EOFError, zlib.error):
        return False


def _digest(value: object) -> str:
    return hashlib.blake2b(ascii(value).encode(), digest_size=8).hexdigest()
