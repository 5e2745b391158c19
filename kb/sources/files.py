"""A folder of logs: each file is one ticket, named by its stem where that is unique."""

import os
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

from kb.entry import Origin
from kb.errors import TriageError
from kb.sources.ticket import Skipped, Ticket

MAX_FILE_BYTES = 256 << 20


def file_tickets(folder: Path, decode: Callable[[bytes], str]) -> Iterator[Ticket | Skipped]:
    """`folder` may also be one file. `decode` raises `TriageError` for what is not a log."""
    if not os.access(folder, os.F_OK):
        raise TriageError(f"{folder}: no such file or folder")
    top = folder if folder.is_dir() else folder.parent
    top_name = top.resolve().name
    paths = list(_walk(folder)) if folder.is_dir() else [folder]
    stems = Counter(path.stem for path in paths if isinstance(path, Path))
    for path in paths:
        if isinstance(path, Skipped):
            yield path
            continue
        name = path.relative_to(top).as_posix()
        try:
            text = decode(_read(path))
        except (OSError, TriageError) as error:
            yield Skipped(name, getattr(error, "strerror", None) or str(error))
            continue
        entry_id = path.stem if stems[path.stem] == 1 else path_ids(name)[0]
        yield Ticket(entry_id, "", Origin("files", key=f"{top_name}/{name}"), (text,))


def path_ids(path: str) -> list[str]:
    """Returns ids made from a whole path, the plainest first: `a/dmesg.txt` gives `a-dmesg`."""
    named = path.replace("/", "-")
    digest = zlib.crc32(path.encode("utf-8", "replace"))
    return [PurePosixPath(named).stem, named, f"{named}-{digest:08x}"]


def _walk(folder: Path) -> Iterator[Path | Skipped]:
    """In order of name, without hidden files. Links to folders are not followed, as they can loop."""
    faults: list[OSError] = []
    for parent, folders, files in os.walk(folder, onerror=faults.append):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(files) if not name.startswith("."))
    yield from (Skipped(str(fault.filename), str(fault.strerror)) for fault in faults)


def _read(path: Path) -> bytes:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise TriageError(f"larger than {MAX_FILE_BYTES >> 20} MiB")
    if not path.is_file():
        raise TriageError("not a regular file")
    return path.read_bytes()
