"""Builds the bot's answers. Everything here blocks, and runs off the event loop."""

import io
import re
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kb.base import KnowledgeBase
from kb.corpus import open_corpus
from kb.entry import SURE_VERDICTS, Entry
from kb.fulltext import storable
from kb.search import search
from triage.analysis import analyze_logs, make_parser, open_knowledge
from triage.chat.message import Settings, remark
from triage.errors import InputError
from triage.match.indexing import INDEXER
from triage.model import Report
from triage.read.blocks import read_blocks
from triage.read.source import TruncatedInputError, read_chunks
from triage.render.outline import Row, Section, entry_section, finding_section, nothing_found, outline

MAX_EXPANDED_BYTES = 32 << 20  # of all the files of one paste
MAX_SECONDS = 20
_MOST_HITS = 5
_MOST_UNASKED = 2

HELP = (
    Section(
        "",
        "I say what a Linux kernel log means, and whether it is a known bug.",
        (
            Row("Triage", "Send me a log, pasted or as a file. It may be split over several messages."),
            Row("Show", "Send an entry's id or a ticket, such as LU-15824."),
            Row("Search", "Send a few words, such as: timed out tx"),
        ),
    ),
)


class File(NamedTuple):
    name: str
    content: bytes | InputError


class Answer(NamedTuple):
    sections: Sequence[Section]  # none: stay silent
    gist: frozenset[tuple[str, str]] = frozenset()  # equal for two answers that come to the same


def open_for(settings: Settings, channel: str) -> KnowledgeBase:
    """Opens the knowledge base. The site's database is opened only for allow-listed channels."""
    if channel in settings.site_channels:
        return open_knowledge(settings.db, settings.corpus)
    return KnowledgeBase(open_corpus(INDEXER) if settings.corpus else None, None)


def runs_on(base: KnowledgeBase, earlier: str, later: str) -> bool:
    """Returns whether a report that starts in one text ends in the next."""
    earlier = earlier.rstrip()
    if not earlier or not later.strip():
        return False
    seam, parser = earlier.count("\n") + 1, make_parser(base)
    blocks = read_blocks([f"{earlier}\n{later}".encode("utf-8", "replace")])
    return any(found.line <= seam < found.last_line for b in blocks for found in parser.parse(b).incidents)


def answer_log(base: KnowledgeBase, text: str, files: Sequence[File], asked: bool) -> Answer:
    logs, problems = _read(text, files)
    deadline = time.monotonic() + MAX_SECONDS
    timed = {name: _until(deadline, chunks) for name, chunks in logs.items()}
    report = analyze_logs(timed, base, {}) if logs else Report()
    if not asked:
        return Answer(
            _sure_sections(report), frozenset(item for item in _gist(report) if item[0] in SURE_VERDICTS)
        )
    sections = outline(report) if report.findings else remark(nothing_found(report)) if logs else []
    notes = [Section("", note, ()) for note in dict.fromkeys((*problems, *report.warnings))]
    return Answer([*sections[:2], *notes, *sections[2:]], _gist(report))  # the last are first to be cut


def answer_words(base: KnowledgeBase, text: str) -> Answer:
    """Answers one short line, which may be an id, a ticket, a kernel message or a search."""
    query = text.strip(" \t\r\n`")
    verb, _, rest = query.partition(" ")
    if explicit := verb.lower() in ("show", "search") and bool(rest.strip()):
        query = rest.strip()
    if entry := _entry_named(base, query):
        return Answer([entry_section(entry)])
    if not explicit and (sure := answer_log(base, query, (), asked=False)).sections:
        return sure
    hits = search(base, query, limit=_MOST_HITS)
    if len(hits) == 1 and query.lower() in map(str.lower, hits[0].entry.tags):
        return Answer([entry_section(hits[0].entry)])
    if hits:
        meant = "".join(f" (read {typed} as {word})" for typed, word in hits[0].corrections)
        rows = [Row("", f"{hit.entry.title} [{hit.entry.id}]") for hit in hits]
        return Answer([Section("", f"Entries with these words{meant}. Send an id to see one.", rows)])
    if not explicit and (unsure := answer_log(base, query, (), asked=True)).gist:
        return unsure
    return Answer(remark("No entry matches. Send the log itself, or fewer words."))


def _entry_named(base: KnowledgeBase, query: str) -> Entry | None:
    """Returns the entry named by the whole query, or by a ticket id in it: "what is LU-15824?"."""
    tickets = re.findall(r"\b[A-Za-z]\w*-\d{2,}\b", query)
    for name in (query.rstrip("?"), *(tickets if len(tickets) == 1 else ())):
        for spelling in dict.fromkeys((name, name.lower(), name.upper())):
            if entry := base.entry(storable(spelling)):
                return entry
    return None


def _read(text: str, files: Sequence[File]) -> tuple[dict[str, list[bytes]], list[str]]:
    """Returns the logs by name, and the errors. An unreadable file does not stop the others."""
    logs: dict[str, list[bytes]] = {}
    problems, room = [], MAX_EXPANDED_BYTES
    typed = [File("", text.encode("utf-8", "replace"))] if text.strip() else []
    for name, content in (*typed, *files):
        chunks: list[bytes] = []
        try:
            _expand(content, chunks, room)
        except InputError as error:
            partly = isinstance(error, TruncatedInputError) and bool(chunks)
            problems.append(f"I could not read {'all of ' * partly}{name or 'that'}: {error}.")
            if not partly:
                continue
        room -= sum(map(len, chunks))
        logs[f"{name} ({len(logs) + 1})" if name in logs else name] = chunks
    return logs, problems


def _expand(content: bytes | InputError, chunks: list[bytes], room: int) -> None:
    if isinstance(content, InputError):
        raise content
    for chunk in read_chunks(io.BytesIO(content)):
        room -= len(chunk)
        if room < 0:
            raise InputError(f"it expands past the limit of {MAX_EXPANDED_BYTES >> 20} MiB; use triage paste")
        chunks.append(chunk)


def _until(deadline: float, chunks: list[bytes]) -> Iterator[bytes]:
    """Yields chunks until the deadline. A thread cannot be stopped, but its input can."""
    for number, chunk in enumerate(chunks):
        if number and time.monotonic() > deadline:
            raise TruncatedInputError(f"I stopped reading after {MAX_SECONDS} s")
        yield chunk


def _sure_sections(report: Report) -> list[Section]:
    sure = [number for number in report.story if report.findings[number].verdict in SURE_VERDICTS]
    causes = [number for number in sure if report.findings[number].fallout_of not in sure]
    return [finding_section(report.findings[number], report, number) for number in causes[:_MOST_UNASKED]]


def _gist(report: Report) -> frozenset[tuple[str, str]]:
    return frozenset(
        (found.verdict, found.matches[0].entry.id if found.verdict in SURE_VERDICTS else found.fingerprint)
        for found in report.findings
    )
