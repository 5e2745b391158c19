"""Reads labelled logs into what an import would store, and what a paste would look up."""

import json
import lzma
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from kb.base import KnowledgeBase
from kb.entry import Entry, Origin, Seen
from kb.index import IndexItem
from triage.analysis import analyze
from triage.match.indexing import index_items
from triage.parse.excerpts import excerpts
from triage.parse.profile import Profile, profile_of
from triage.read.source import read_text
from triage.site.evaluation import read_labels

_CROWD = "crowd.jsonl.xz"


class Log(NamedTuple):
    name: str
    bug: str
    cluster: str  # look-alikes share one, and so fall in one fold
    items: tuple[IndexItem, ...]  # what teaching it adds to the index
    asked: tuple[Profile, ...]  # of the incidents that pasting it finds
    source: str = ""  # a link that ends in the Message-ID, if it came by mail


class Collection(NamedTuple):
    name: str
    logs: list[Log]
    crowd: list[Log]  # always taught, and never the answer


def log_of(name: str, bug: str, cluster: str, text: str, source: str = "") -> Log:
    findings = analyze(text, base=KnowledgeBase(None, None)).findings
    asked = tuple(profile_of(finding.incident, finding.signature) for finding in findings)
    return Log(name, bug, cluster, _items(text), asked, source)


def _items(text: str) -> tuple[IndexItem, ...]:
    seen = tuple(Seen(excerpt.log) for excerpt in excerpts(text, prose=False))
    return tuple(index_items(Entry("log", origin=Origin("files"), seen=seen)))


def read_collection(folder: Path) -> Collection:
    """Reads a folder in the form that `triage eval` takes, with its crowd if it has one."""
    logs = [
        log_of(it.path.name, it.bug, it.cluster or it.bug, read_text(it.path.read_bytes()), it.source)
        for it in read_labels(folder)
    ]
    return Collection(folder.name, logs, list(_crowd(folder / _CROWD)))


def _crowd(path: Path) -> Iterator[Log]:
    if path.exists():
        with lzma.open(path, "rt", encoding="utf-8") as lines:
            for number, line in enumerate(lines):
                name = f"other-{number}"
                yield Log(name, name, name, _items(json.loads(line)["log"]), ())
