"""Chooses and redacts the incident to store from a log that a user adds, confirms or rejects."""

from dataclasses import dataclass, replace

from kb.base import KnowledgeBase
from kb.entry import Entry
from kb.errors import TriageError
from triage import analyze
from triage.model import Incident, Match
from triage.parse.excerpts import excerpt_of, excerpts
from triage.read.source import read_text
from triage.redact import Redactor

_MAX_LISTED = 5
_LEARNT_CHARACTERS = 1 << 20


@dataclass(frozen=True)
class Lesson:
    """One incident of a log, redacted and ready to store."""

    title: str
    log: str
    line: int
    matches: tuple[Match, ...]

    def match(self, entry_id: str) -> Match | None:
        return next((match for match in self.matches if match.entry.id == entry_id), None)


def lessons_in(log: bytes, base: KnowledgeBase) -> list[Lesson]:
    """Returns the log's incidents, the most informative first. Raises `TriageError` if there are none."""
    text = read_text(log)
    findings = {finding.fingerprint: finding for finding in analyze(text, base=base).findings}
    by_line = {finding.incident.line: finding for finding in findings.values()}
    found: list[tuple[str, str, Incident, tuple[Match, ...]]] = []
    for excerpt in excerpts(text, prose=False):
        finding = findings.get(excerpt.fingerprint) or by_line.get(excerpt.incident.line)
        findings.pop(finding.fingerprint if finding else "", None)
        found.append((excerpt.title, excerpt.log, excerpt.incident, finding.matches if finding else ()))
    # What is left are messages that only an entry's template makes into incidents.
    found += [
        (item.title, excerpt_of(item.incident).log, item.incident, item.matches) for item in findings.values()
    ]
    if not found:
        raise TriageError("found no kernel trace or message in the log")
    redactor = Redactor(hosts=[incident.stamp.host for _, _, incident, _ in found])
    redactor.learn(text[:_LEARNT_CHARACTERS])
    return [
        Lesson(redactor.redact(title), redactor.redact(excerpt), incident.line, matches)
        for title, excerpt, incident, matches in found
    ]


def choose(lessons: list[Lesson], number: int | None, entry_id: str = "") -> Lesson:
    """Returns incident `number` if given, else the one most like the entry, else the first."""
    if number is None:
        if entry_id and len(lessons) > 1 and not any(lesson.match(entry_id) for lesson in lessons):
            listed = "; ".join(f"{n}. {lesson.title}" for n, lesson in enumerate(lessons[:_MAX_LISTED], 1))
            raise TriageError(f"no incident here resembles {entry_id}; choose one with --incident: {listed}")
        return max(lessons, key=lambda lesson: match.confidence if (match := lesson.match(entry_id)) else -1)
    if not 1 <= number <= len(lessons):
        raise TriageError(f"--incident {number}: the log has {len(lessons)}")
    return lessons[number - 1]


def with_logs_redacted(entry: Entry) -> Entry:
    """Redacts the sample logs of an entry, since its author may have pasted them in unredacted."""
    redactor = Redactor()
    for seen in entry.seen:
        redactor.learn(seen.log)
    return replace(entry, seen=tuple(replace(seen, log=redactor.redact(seen.log)) for seen in entry.seen))
