"""The history index as text: sorted JSON lines, in one file for each component and year."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

import msgspec

from kb.codec import entry_to_mapping
from kb.entry import Entry
from kb.errors import EntryError
from kb.titles import title_from_facts

MAILED = "public-inbox"
_DATE_FILE = "date.txt"  # of the mining, as the wheel may be built long after


def lore_url(message_id: str) -> str:
    return f"https://lore.kernel.org/all/{quote(message_id, safe='@+=')}/"


def completed(entry: Entry) -> Entry:
    """Adds what follows from a record's facts, and so is not stored: its title, and a mail's link."""
    if entry.origin and entry.origin.source == MAILED and not entry.origin.url:
        entry = replace(entry, origin=replace(entry.origin, url=lore_url(entry.origin.key)))
    return entry if entry.title else replace(entry, title=title_from_facts(entry))


def read_records(folder: Path) -> Iterator[Entry]:
    """Yields the completed entries. Raises `EntryError`, naming the file and line."""
    decoder = msgspec.json.Decoder(Entry)
    for path in sorted(folder.glob("*.jsonl")):
        with path.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                try:
                    yield completed(decoder.decode(line))
                except (msgspec.DecodeError, UnicodeError) as error:
                    raise EntryError(f"{path}:{number}: {error}") from error


def read_date(folder: Path) -> str:
    path = folder / _DATE_FILE
    return path.read_text().strip() if path.exists() else ""


def write_records(entries: Iterable[Entry], folder: Path, date: str) -> None:
    """Replaces the folder's records. Lines go by date and id, so that new ones land at a file's end."""
    files = defaultdict[str, list[tuple[str, str, bytes]]](list)
    for entry in entries:
        day = entry.origin.date if entry.origin else ""
        component = entry.fixes[0].component if entry.fixes else "linux"
        line = msgspec.json.encode(entry_to_mapping(entry))
        files[f"{component}-{day[:4] or 'undated'}.jsonl"].append((day, entry.id, line))
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in files.items():
        (folder / name).write_bytes(b"".join(line + b"\n" for *_, line in sorted(rows)))
    for path in folder.glob("*.jsonl"):
        if path.name not in files:
            path.unlink()
    (folder / _DATE_FILE).write_text(f"{date}\n")
