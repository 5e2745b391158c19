"""Measures matching on a site's own labelled logs."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from kb.base import KnowledgeBase
from kb.corpus import database_of
from kb.entry import SURE_VERDICTS, VERDICTS, Entry, Origin, Seen
from triage.analysis import analyze
from triage.errors import InputError
from triage.match.indexing import INDEXER
from triage.model import Match
from triage.parse.excerpts import excerpts
from triage.read.source import read_text

MEASURES = {
    "listed": "other logs of a taught bug that get it among the first three matches",
    "found": "the same logs, with it first, as known or likely",
    "known": "the same logs, as known",
    "precise": "known answers that are right",
    "honest": "all questions with no wrong known",
    "quiet": "logs of an untaught bug that get no known or likely",
}
_BINS = (0.0, 0.2, 0.5, 0.8, 0.95, 1.001)
_INDEX = "index.jsonl"


class Labelled(NamedTuple):
    path: Path
    bug: str
    twin: str | None = None  # a bug that this one only looks like
    cluster: str = ""  # shared by look-alikes; training keeps them in one fold
    source: str = ""


class Band(NamedTuple):
    low: float
    high: float
    answers: int
    stated: float
    right: float


@dataclass
class Evaluation:
    outcomes: dict[str, list[bool]] = field(default_factory=lambda: {name: [] for name in MEASURES})
    answers: list[tuple[float, bool]] = field(default_factory=list)
    misses: list[str] = field(default_factory=list)

    def reliability(self) -> Iterator[Band]:
        """Yields, for each confidence band, the stated confidence and how often the answer was right."""
        for low, high in pairwise(_BINS):
            if inside := [(stated, right) for stated, right in self.answers if low <= stated < high]:
                stated, right = (sum(column) / len(inside) for column in zip(*inside, strict=True))
                yield Band(low, min(high, 1), len(inside), stated, right)


def read_labels(folder: Path) -> list[Labelled]:
    """Reads labels from index.jsonl or, if there is none, treats each subfolder as one bug."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    if (folder / _INDEX).exists():
        lines = enumerate(read_text((folder / _INDEX).read_bytes()).splitlines(), 1)
        labels = [_label(folder, number, line) for number, line in lines if line.strip()]
    else:
        files = sorted(path for path in folder.glob("*/*") if path.is_file())
        labels = [Labelled(p, p.parent.name) for p in files if "." not in (p.name[0], p.parent.name[0])]
    if len({label.bug for label in labels}) < 2:
        raise InputError(f"{folder} needs logs of two bugs or more: one subfolder for each, or an {_INDEX}")
    return labels


def _label(folder: Path, number: int, line: str) -> Labelled:
    try:
        record = json.loads(line)
        twin = record.get("lookalike_of")
        cluster, source = str(record.get("cluster", "")), str(record.get("source", ""))
        return Labelled(
            folder / record["file"], str(record["bug"]), str(twin) if twin else None, cluster, source
        )
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f'{folder / _INDEX}, line {number}: needs {{"file": ..., "bug": ...}}') from error


def evaluate(labels: list[Labelled]) -> Evaluation:
    """Runs two folds. Each teaches one log for each of half the bugs, then queries all the other logs."""
    logs = defaultdict(list)
    for label in labels:
        logs[label.bug].append(label)
    half = {bug: number % 2 for number, bug in enumerate(sorted(logs))}
    for bug in sorted(logs):  # a look-alike is asked about while its twin is taught and it is not
        if (twin := logs[bug][0].twin) and twin in half:
            half[bug] = 1 - half[twin]
    result = Evaluation()
    for side in (0, 1):
        taught = {bug: same[0] for bug, same in logs.items() if half[bug] == side}
        with KnowledgeBase(None, database_of(map(_entry, taught.values()), INDEXER)) as base:
            for label in labels:
                if taught.get(label.bug) != label:
                    _ask(label, label.bug in taught, base, result)
    return result


def _read(label: Labelled) -> str:
    try:
        return read_text(label.path.read_bytes())
    except InputError as error:
        raise InputError(f"{label.path}: {error}") from error


def _entry(label: Labelled) -> Entry:
    seen = tuple(Seen(excerpt.log) for excerpt in excerpts(_read(label), prose=False))
    return Entry(label.bug, label.bug, origin=Origin("files"), seen=seen)


def _ask(label: Labelled, is_taught: bool, base: KnowledgeBase, result: Evaluation) -> None:
    findings = analyze(_read(label), base=base).findings
    answers: list[Match] = [finding.matches[0] for finding in findings if finding.matches]
    answers.sort(key=lambda match: (VERDICTS.index(match.verdict), match.confidence), reverse=True)
    claims = [match.entry.id == label.bug for match in answers if match.verdict == "known"]
    sure = answers[0] if answers and answers[0].verdict in SURE_VERDICTS else None
    outcome = {"honest": all(claims)}
    if is_taught:
        outcome["listed"] = any(match.entry.id == label.bug for f in findings for match in f.matches[:3])
        outcome["found"] = bool(sure and sure.entry.id == label.bug)
        outcome["known"] = bool(outcome["found"] and sure and sure.verdict == "known")
    else:
        outcome["quiet"] = sure is None
    for name, good in outcome.items():
        result.outcomes[name].append(good)
    result.outcomes["precise"] += claims
    result.answers += [(match.confidence, match.entry.id == label.bug) for match in answers[:1]]
    if not all(good for name, good in outcome.items() if name not in ("known", "listed")):
        answer = f"{answers[0].verdict} {answers[0].entry.id}" if answers else "unknown"
        result.misses.append(
            f"{label.path.name} ({label.bug}, {'taught' if is_taught else 'new'}): says {answer}"
        )
