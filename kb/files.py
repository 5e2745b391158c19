"""Entries as TOML files."""

import tomllib
from pathlib import Path

from kb.codec import check_entry, entry_from_mapping
from kb.entry import Entry
from kb.errors import EntryError, InputError
from kb.streams import open_text

MAX_FILE_BYTES = 16 << 20


def entry_files(path: Path) -> list[Path]:
    """The file itself, or every entry file below a folder."""
    if not path.is_dir():
        return [path]
    return sorted(file for file in path.rglob("*.toml") if not file.name.startswith("."))


def parse_entry(text: str, entry_id: str) -> Entry:
    try:
        entry = entry_from_mapping({"id": entry_id} | tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise EntryError(f"not valid TOML: {error}") from error
    except RecursionError as error:
        raise EntryError("not valid TOML: nested too deeply") from error
    check_entry(entry)
    return entry


def read_entry(path: Path) -> Entry:
    """Raises `EntryError`, naming the file, the field and the reason."""
    try:
        with open_text(path) as stream:
            text = stream.read(MAX_FILE_BYTES + 1)
        if len(text) > MAX_FILE_BYTES:
            raise EntryError(f"larger than {MAX_FILE_BYTES >> 20} MiB")
        return parse_entry(text, path.stem)
    except InputError as error:
        raise EntryError(str(error)) from error
    except EntryError as error:
        raise EntryError(f"{path}: {error}") from error
