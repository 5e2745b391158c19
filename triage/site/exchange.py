"""Exports and imports a site's entries as TOML files, so that a team can keep them in git."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from kb.database import Database
from kb.entry import Entry
from kb.errors import EntryError, TriageError
from kb.files import entry_files, read_entry
from kb.fulltext import storable
from kb.store import Store
from kb.writing import entry_toml
from triage.site.importer import EntryFile
from triage.site.lessons import with_logs_redacted

_FAULTS_SHOWN = 20


def read_entry_files(paths: Iterable[Path], overwrite: bool) -> list[EntryFile]:
    """Reads entry files. Raises `EntryError` listing the invalid ones, if there are any."""
    found: dict[str, EntryFile] = {}
    faults = []
    for file in (file for path in paths for file in entry_files(path)):
        try:
            item = EntryFile(_read(file), _key(file), overwrite)
        except EntryError as error:
            faults.append(str(error))
            continue
        if (first := found.setdefault(item.entry.id, item)).file != item.file:
            faults.append(f"{file}: id: {first.file} has the same one")
    if faults:
        more = [f"and {len(faults) - _FAULTS_SHOWN} more"] if len(faults) > _FAULTS_SHOWN else []
        raise EntryError("nothing was imported: " + "\n".join(faults[:_FAULTS_SHOWN] + more))
    return list(found.values())


@dataclass
class Export:
    written: int = 0
    unchanged: int = 0
    held: list[Path] = field(default_factory=list)  # files with changes that the database lacks
    leftover: list[Path] = field(default_factory=list)  # files of entries that were removed
    agreed: list[EntryFile] = field(default_factory=list)  # files that newly equal their entries


def export_entries(site: Database, entries: Iterable[Entry], folder: Path, *, force: bool) -> Export:
    """Writes entries as files. A file stays in its subfolder, and keeps its comments if unchanged."""
    result = Export()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        present = {file.stem: file for file in entry_files(folder)}
        for entry in entries:
            file = present.get(entry.id, folder / f"{entry.id}.toml")
            on_disk, last = _read_if_valid(file), site.last_import(entry.id, _key(file))
            if on_disk == entry:
                result.unchanged += 1
            elif force or entry.id not in present or (on_disk and on_disk == last):
                _replace(file, entry_toml(entry))
                result.written += 1
            else:
                result.held.append(file)
                continue
            if entry != last:
                result.agreed.append(EntryFile(entry, _key(file)))
    except OSError as error:
        raise TriageError(f"cannot write {error.filename or folder}: {error.strerror}") from error
    result.leftover = [
        present[name] for (name,) in site.query("SELECT entry FROM tombstones") if name in present
    ]
    return result


def note_export(store: Store, agreed: Sequence[EntryFile]) -> None:
    """Records the export, so that the next import can tell file edits from database edits."""
    with store.transaction():
        for item in agreed:
            store.note_import(item.entry, item.file)


def _read(file: Path) -> Entry:
    return with_logs_redacted(read_entry(file))


def _read_if_valid(file: Path) -> Entry | None:
    try:
        return _read(file)
    except EntryError:
        return None


def _replace(file: Path, text: str) -> None:
    partial = file.with_name(f".{os.urandom(4).hex()}.part")
    try:
        partial.write_text(text, encoding="utf-8", errors="replace", newline="")
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)


def _key(file: Path) -> str:
    return storable(str(file.resolve()))
