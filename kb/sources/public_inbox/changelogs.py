"""Reads which release has which patch from a Debian kernel's changelog, or which build from an RPM's."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from pathlib import Path

from kb.errors import InputError
from kb.sources.public_inbox.claims import BUILT, RELEASED, Claim
from kb.sources.public_inbox.posting import DAY
from kb.sources.public_inbox.state import digest
from kb.sources.public_inbox.subject import read_subject
from kb.streams import bounded_lines, open_text

_STABLE_RELEASE = re.compile(r" +https?://\S+/ChangeLog-(\d{1,3}\.\d{1,3}\.\d{1,4})\s*$")
_DEBIAN_NOTES = re.compile(r"(?: \((?:CVE-|Closes:|regression in )[^()]*\))+$", re.I)
_RPM_HEADING = re.compile(r"\* \w{3} (\w{3} +\d+ \d{4}) .*\[(?:kernel-)?(\d[\w.]*-[\w.]+)\]\s*$")
_RPM_ITEM = re.compile(r"- (.+) \([^()]+\)(?: \[[^\]]*\])?(?: \{[^}]*\})?\s*$")
_LONGEST_LINE = 2000


def read_changelog(db: sqlite3.Connection, path: Path) -> int:
    """Stores what the changelog says, and returns how many patches it lists."""
    count = 0
    with db:
        for claim, sent in listed_patches(path):
            count += 1
            row = (digest(claim.topic), claim.kind, claim.value, sent)
            db.execute("insert or ignore into claims values (?, ?, ?, ?, 0)", row)
    if not count:
        raise InputError(
            f"{path}: lists no kernel patches. Give a Debian kernel's changelog, or a RHEL kernel's"
        )
    return count


def listed_patches(path: Path) -> Iterator[tuple[Claim, int]]:
    """Yields each patch with its release or build, and the time of that."""
    with open_text(path) as stream:
        yield from _claims(bounded_lines(stream, _LONGEST_LINE))


def _claims(lines: Iterable[str]) -> Iterator[tuple[Claim, int]]:
    """Debian dates an entry at its end, and RPM at its start."""
    release, build, built = "", "", 0
    items: list[list[str]] = []  # the release, then the lines of one subject
    for line in lines:
        if release and line.startswith("    - "):
            items.append([release, line[6:]])
        elif release and items and line.startswith("      "):
            items[-1].append(line)
        elif found := _STABLE_RELEASE.match(line):
            release = found[1]
        elif line.startswith(" -- "):
            with suppress(ValueError, OverflowError):
                sent = int(parsedate_to_datetime(line.rpartition(">")[2]).timestamp())
                yield from ((Claim(_topic(" ".join(it[1:])), RELEASED, it[0]), sent) for it in items)
            release, items = "", []
        elif line.startswith("* "):
            build, built = _rpm_heading(line)
        elif build and (found := _RPM_ITEM.match(line)):
            yield Claim(_topic(found[1]), BUILT, build), built
        else:
            release = ""  # Debian's own changes follow


def _rpm_heading(line: str) -> tuple[str, int]:
    with suppress(ValueError):
        if found := _RPM_HEADING.match(line):
            return found[2], int(
                datetime.strptime(found[1], "%b %d %Y").replace(tzinfo=UTC).timestamp()
            ) + DAY
    return "", 0


def _topic(item: str) -> str:
    return read_subject(_DEBIAN_NOTES.sub("", " ".join(item.split()))).topic
