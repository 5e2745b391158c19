"""The whole path, from a log to a report."""

import io
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO

from kb.base import KnowledgeBase
from kb.sightings import sightings_of
from triage.diagnose.story import tell
from triage.errors import EmptyInputError
from triage.group.problems import merge_findings
from triage.group.repeats import MOST_GROUPS, Folder, Group
from triage.match.indexing import INDEXER
from triage.match.verdicts import find_matches
from triage.model import Finding, Report
from triage.parse.parser import Parser
from triage.parse.titles import title_of
from triage.read.blocks import read_blocks
from triage.read.source import TruncatedInputError, read_chunks


def open_knowledge(
    db: Path | str | None = None, corpus: bool = True, *, missing_ok: bool = False
) -> KnowledgeBase:
    """The shipped corpus and the site's database, for many calls of `analyze` from one thread."""
    return KnowledgeBase.open(INDEXER, Path(db) if db else None, corpus, missing_ok)


def analyze(
    log: str | bytes | IO[bytes],
    *,
    db: Path | str | None = None,
    corpus: bool = True,
    have: Mapping[str, str] | None = None,
    base: KnowledgeBase | None = None,
) -> Report:
    """Says what a kernel log holds, and what is known of it.

    `have` gives running versions that the log does not show, such as `{"lustre": "2.12.6"}`.
    `base`, from `open_knowledge`, stands in for `db` and `corpus`.
    Raises `InputError` for input that is empty, binary or past a limit, and `DatabaseError`.
    """
    if base is None:
        with open_knowledge(db, corpus) as opened:
            return analyze(log, have=have, base=opened)
    if isinstance(log, str):
        log = log.encode("utf-8", "replace")
    stream = io.BytesIO(log) if isinstance(log, bytes) else log
    return analyze_logs({"": read_chunks(stream)}, base, have or {})


def make_parser(base: KnowledgeBase) -> Parser:
    return Parser(base)


def analyze_logs(logs: Mapping[str, Iterable[bytes]], base: KnowledgeBase, have: Mapping[str, str]) -> Report:
    """One report on several logs, each given as its name and its `read_chunks`."""
    parser, folder, warnings, scrap = make_parser(base), Folder(), [], True
    for name, chunks in logs.items():
        try:
            for block in read_blocks(chunks):
                parsed = parser.parse(block)
                folder.add(parsed, name)
                scrap &= parsed.scrap
        except TruncatedInputError as error:
            if not folder.groups and len(logs) == 1:
                raise
            warnings.append(f"{error}; this report covers what could be read")
        except EmptyInputError as error:
            warnings.append(str(error))
            if len(warnings) == len(logs):
                raise
    if folder.dropped:
        warnings.append(f"{folder.dropped} incidents are left out: only {MOST_GROUPS} distinct ones are kept")

    printed = {group.incident.kernel for group in folder.groups.values()} - {None}
    if "linux" in have and printed - {have["linux"]}:
        warnings.append(f"the log prints its own kernel release, which counts in place of {have['linux']}")

    merged = merge_findings([finding_of(group, base, have) for group in folder.groups.values()])
    harmless = [finding for finding in merged if not scrap and finding.is_harmless]
    findings, story = tell([finding for finding in merged if scrap or not finding.is_harmless])
    versions = {name: version for host in folder.hosts.values() for name, version in host.versions.items()}
    boots = max((host.boot for host in folder.hosts.values()), default=0) + 1
    return Report(
        findings, story, tuple(harmless), versions | dict(have), boots, base.corpus_date, tuple(warnings)
    )


def finding_of(group: Group, base: KnowledgeBase, have: Mapping[str, str]) -> Finding:
    incident = group.incident
    kernel = incident.kernel or group.versions.get("linux") or have.get("linux")
    incident = incident._replace(kernel=kernel)
    versions = group.versions | dict(have) | ({"linux": kernel} if kernel else {})
    return Finding(
        incident,
        group.signature,
        group.fingerprint,
        title_of(incident, group.signature),
        group.count,
        tuple(group.hosts),
        tuple(group.tasks),
        find_matches(base, incident, group.signature, versions),
        group.boot,
        sightings=sightings_of(base.site, group.fingerprint) if base.site else (),
        versions=versions,
        victims=tuple(group.victims),
    )
