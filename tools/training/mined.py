"""Mines real traces, and pairs of them, from mailing lists and imported histories."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from kb.sources.public_inbox.archive import find_archives
from kb.sources.public_inbox.history import records
from kb.sources.public_inbox.reading import read_archive
from kb.sources.public_inbox.records import MailedFix, MailedReport
from kb.sources.public_inbox.state import open_state
from tools.training.logs import Collection, Log, log_of
from triage.analysis import open_knowledge
from triage.match.align import bare
from triage.parse.excerpts import excerpts, read_excerpt
from triage.parse.profile import Profile, profile_of
from triage.parse.signature import sign
from triage.read.regex import regex

_MOST_MAILS = 4
_PLACE = 2  # frames; traces that start alike are kept in one fold


class Trace(NamedTuple):
    """The first trace of a fix, or of one mail in a report's thread."""

    key: str
    log: str
    profile: Profile
    bug: str = ""  # its fix or, failing that, its thread; empty where neither says which bug it is
    is_fixed: bool = False  # the fix was merged
    message_ids: tuple[str, ...] = ()

    def paste(self) -> tuple[str, ...]:
        """What copies of one paste share, however they were trimmed: the offsets in its top functions."""
        found = regex(r"(\w+)[\w.]*\+ ?(0x[0-9a-f]+)").findall(self.log)
        offsets = dict(reversed(found))
        return tuple(f"{name}+{offsets.get(name)}" for name in self.profile.functions[:_PLACE])


def mailed_traces(state: Path | None, archives: Sequence[Path]) -> list[Trace]:
    """Reads the archives' new mails into `state`, and returns all its traces, fixes first."""
    with open_state(state) as db:
        for archive in (archive for path in archives for archive in find_archives(path)):
            read_archive(db, archive, None, lambda _: None)
        return [trace for record in records(db) if record.texts for trace in _traces_of(record)]


def _traces_of(record: MailedFix | MailedReport) -> Iterator[Trace]:
    if isinstance(record, MailedFix):
        texts, usable, fixes = record.texts[:1], not record.found_by_robot, [(record.key, record.outcome)]
    else:
        texts, usable = record.texts[:_MOST_MAILS], not record.about_patch
        fixes = [(join.fix, join.outcome) for join in record.fixed_by]
    merged = {outcome.commit[:12] or key for key, outcome in fixes if outcome.commit or outcome.releases}
    bug = min(merged, default=record.key) if usable and len(merged) < 2 else ""
    for number, text in enumerate(texts):
        if found := [excerpt for excerpt in excerpts(text, prose=True) if excerpt.signature.functions]:
            profile = profile_of(found[0].incident, found[0].signature)
            # The mail's later stacks count towards rarity too: they are where victims wait.
            later = (function for excerpt in found[1:] for function in excerpt.signature.functions)
            profile = profile._replace(others=(*profile.others, *later))
            yield Trace(
                f"{record.key}/{number}", found[0].log, profile, bug, bool(merged), record.message_ids
            )


def imported_traces(database: Path) -> Iterator[Trace]:
    with open_knowledge(database, corpus=False) as base:
        for entry in base.entries():
            if entry.seen and (incident := read_excerpt(entry.seen[0].log)) and incident.kind != "message":
                yield Trace(entry.id, entry.seen[0].log, profile_of(incident, sign(incident)))


def without_copies(traces: Iterable[Trace]) -> list[Trace]:
    """Keeps one copy of each paste. A thread that holds a fix's paste is taken to be about that fix."""
    first: dict[object, Trace] = {}
    renamed: dict[str, str] = {}
    for trace in traces:
        original = first.setdefault(trace.paste() or trace.key, trace)
        if trace.bug and original.bug not in ("", trace.bug):
            renamed.setdefault(trace.bug, renamed.get(original.bug, original.bug))
    return [trace._replace(bug=renamed.get(trace.bug, trace.bug)) for trace in first.values()]


def without_labelled(traces: Sequence[Trace], labelled: Iterable[Log]) -> list[Trace]:
    """Drops the mails that labelled logs came from, and their bugs' other traces, lest they be tested on."""
    sources = {unquote(log.source.rstrip("/").rpartition("/")[2]) for log in labelled}
    taken = {it.bug or it.key for it in traces if sources & {name.strip("<>") for name in it.message_ids}}
    return [trace for trace in traces if (trace.bug or trace.key) not in taken]


def mined_collections(traces: Iterable[Trace], labelled: Iterable[Log]) -> tuple[Collection, Collection]:
    """Labels traces by their fix or thread. Returns one half to train on, and one to hold out.

    It leaves out bugs that start like a labelled log, and later traces with no function of the first.
    """
    taken = {_place(profile) for log in labelled for profile in log.asked}
    bugs = defaultdict(list)
    for trace in traces:
        if trace.bug:
            bugs[trace.bug].append(trace)
    halves = Collection("mined", [], []), Collection("mined, held out", [], [])
    for bug, (first, *others) in sorted(bugs.items()):
        same = [first, *(it for it in others if set(it.profile.functions) & set(first.profile.functions))]
        if (first.is_fixed or len(same) > 1) and not any(_place(trace.profile) in taken for trace in same):
            cluster = bare(first.profile.functions[0])
            half = halves[zlib.crc32(cluster.encode()) % 2]
            half.logs.extend(log_of(trace.key, bug, cluster, trace.log) for trace in same)
    return halves


def _place(profile: Profile) -> tuple[str, ...]:
    return tuple(map(bare, profile.functions[:_PLACE]))
