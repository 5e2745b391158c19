"""The whole path, from a log to a report."""

import io
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO

from kb.base import KnowledgeBase
from triage.diagnose.explanation import explained
from triage.diagnose.fallout import with_fallout
from triage.diagnose.holders import with_holders
from triage.diagnose.story import story_order
from triage.errors import EmptyInputError
from triage.group.grouping import Grouping
from triage.group.store import EventStore
from triage.match.indexing import INDEXER
from triage.model import Report
from triage.parse.parser import Parser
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
    """Makes one report of several logs, each given as its name and its `read_chunks`."""
    with EventStore(one_case=True) as store:
        warnings = _read(logs, make_parser(base), store)
        store.settle()
        grouping = Grouping(store, base, have)
        counted = {problem for _, problem, counts in grouping.count() if counts}
    printed = {example.incident.kernel for example in store.examples.items} - {None}
    if "linux" in have and printed - {have["linux"]}:
        warnings.append(f"the log prints its own kernel release, which counts in place of {have['linux']}")
    found = [explained(problem.finding()) for problem in grouping.in_log_order(counted)]
    harmless = [finding for finding in found if finding.is_harmless and not store.hand_picked]
    findings = with_fallout([finding for finding in found if not finding.is_harmless or store.hand_picked])
    findings = with_holders(findings)
    versions, boots = {**grouping.timeline.versions, **have}, grouping.timeline.boots
    story = story_order(findings)
    return Report(tuple(findings), story, tuple(harmless), versions, boots, base.corpus_date, tuple(warnings))


def _read(logs: Mapping[str, Iterable[bytes]], parser: Parser, store: EventStore) -> list[str]:
    """Parses the logs into the store. Returns warnings of what could not be read."""
    warnings = []
    for name, chunks in logs.items():
        try:
            for block in read_blocks(chunks):
                store.add_parsed(parser.parse(block), name)
        except TruncatedInputError as error:
            if not store.examples.items and len(logs) == 1:
                raise
            warnings.append(f"{error}; this report covers what could be read")
        except EmptyInputError as error:
            warnings.append(str(error))
            if len(warnings) == len(logs):
                raise
    return warnings + store.warnings()
