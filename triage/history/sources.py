"""The sources that an update reads: public ones from a table, and local ones told apart by content."""

import os
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from urllib.parse import urlsplit

from kb.errors import TriageError
from kb.sources.git.repository import Repository
from triage.data import DATA

LIST, TREE, CHANGELOG = "mailing list", "source tree", "changelog"
LORE, GITHUB = "https://lore.kernel.org", "https://github.com"
SCHEMES = ("https", "http", "file")
_GROUPS = {"lists": LIST, "trees": TREE}
_MAIL_FILES = {"m", "d"}  # a mail, or a deleted mail
_SQLITE = b"SQLite format 3\0"


@dataclass(frozen=True)
class Public:
    name: str
    kind: str
    server: str  # the address of lore or GitHub, or of a mirror
    mb: int
    repository: str = ""
    optional: bool = False


@dataclass(frozen=True)
class Local:
    path: Path
    is_index: bool = False  # one that another machine's update wrote

    @property
    def name(self) -> str:
        return str(self.path)


def public_sources(only: Sequence[str] = (), lore: str = LORE, github: str = GITHUB) -> list[Public]:
    """The sources that `only` names, singly or by group, or else all of them."""
    table = tomllib.loads((DATA / "sources.toml").read_text(encoding="utf-8"))
    servers = {LIST: _checked_address(lore), TREE: _checked_address(github)}
    wanted = {name.strip().lower() for names in only for name in names.split(",")}
    known = [*_GROUPS, *(name for group in _GROUPS for name in table[group])]
    for name in sorted(wanted.difference(known)):
        advice = "".join(f"try {close}, or " for close in get_close_matches(name, known, 1))
        raise TriageError(f"no source is named {name!r}: {advice}list them with `triage update --dry-run`")
    return [
        # A list that was asked for by name is missed if it is not served.
        Public(name, kind, servers[kind], **(row | {"optional": False} if name in wanted else row))
        for group, kind in _GROUPS.items()
        for name, row in table[group].items()
        if not wanted or wanted & {group, name}
    ]


def kind_of(path: Path) -> str:
    """What a local path holds. Raises `TriageError` if it can be no source."""
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(_SQLITE)) == _SQLITE:
                raise TriageError(f"{path}: is a database. To take in a history index, use --install")
        return CHANGELOG
    if not path.is_dir():
        raise TriageError(f"{path}: no such file or folder")
    if any(path.glob("git/[0-9]*.git")):
        return LIST
    # Or git would look upwards, and read whatever repository the folder lies in.
    if not any(os.access(path / name, os.F_OK) for name in (".git", "HEAD")):
        raise TriageError(f"{path}: not a git clone, nor a list's folder with epochs such as git/0.git")
    names = set(Repository(path).top_level_names())
    return LIST if names and names <= _MAIL_FILES else TREE


def _checked_address(address: str) -> str:
    try:
        parts = urlsplit(address)
        located = parts.path.startswith("/") if parts.scheme == "file" else parts.hostname and parts.port != 0
    except ValueError:
        located = False
    if not located or parts.scheme not in SCHEMES or parts.query or parts.fragment:
        raise TriageError("a mirror's address must be like https://mirror.example.org or file:///srv/mirror")
    if "@" in parts.netloc:
        raise TriageError("leave the user and password out of a mirror's address: an update never logs in")
    return address.rstrip("/")
