"""The JSON form of reports and entries. Fields may be added; none is renamed or removed."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from kb.entry import Entry
from triage.diagnose.explanation import explain
from triage.model import Evidence, Finding, Match, Report
from triage.parse.signature import signature_text

if TYPE_CHECKING:  # `paste --json` has no use for these at start-up
    from kb.related import Relation
    from kb.search import Hit

SCHEMA = 1


def report_data(report: Report) -> dict[str, Any]:
    return {
        "schema": SCHEMA,
        "incidents": [finding_data(finding) for finding in report.findings],
        "story": list(report.story),
        "harmless": [finding_data(finding) for finding in report.harmless],
        "versions": dict(report.versions),
        "boots": report.boots,
        "corpus_date": report.corpus_date or None,
        "warnings": list(report.warnings),
    }


def finding_data(finding: Finding) -> dict[str, Any]:
    incident, told = finding.incident, explain(finding)
    return {
        "kind": incident.kind,
        "title": finding.title,
        "headline": incident.headline,
        "signature": signature_text(finding.signature),
        "fingerprint": finding.fingerprint,
        "kernel": incident.kernel,
        "hosts": list(finding.hosts),
        "tasks": list(finding.tasks),
        "victims": list(finding.victims),
        "versions": dict(finding.versions),
        "count": finding.count,
        "file": incident.file or None,
        "line": incident.line,
        "last_line": incident.last_line,
        "time": incident.stamp.wall or None,
        "uptime": incident.stamp.uptime,
        "boot": finding.boot,
        "frames": [
            {
                "function": frame.function,
                "module": frame.module,
                "reliable": frame.reliable,
                "line": frame.line,
            }
            for frame in incident.frames
        ],
        "culprit": told.culprit,
        "module": told.module,
        "facts": dict(incident.facts),
        "verdict": finding.verdict,
        "matches": [match_data(match) for match in finding.matches],
        "fallout_of": finding.fallout_of,
        "fallout_reason": finding.fallout_reason or None,
        "sightings": [sighting._asdict() for sighting in finding.sightings],
        "explanation": {
            "meaning": told.meaning,
            "details": [{"label": label, "text": text} for label, text in told.details],
            "now": told.now,
            "collect": list(told.collect),
            "search": list(told.search),
        },
    }


def match_data(match: Match) -> dict[str, Any]:
    left_out = ("patterns", "seen", "examples", "extends", "fallout")
    return {name: value for name, value in entry_data(match.entry).items() if name not in left_out} | {
        "verdict": match.verdict,
        "confidence": match.confidence,
        "applies": match.applies,
        "evidence": [evidence_text(item) for item in match.evidence],
        "lines": sorted({line for item in match.evidence for line in item.lines}),
        "alignment": [list(row) for row in match.alignment],
        "local": match.local,
    }


def evidence_text(item: Evidence) -> str:
    return ("against: " if item.favours is False else "") + item.text


def entry_data(entry: Entry) -> dict[str, Any]:
    data: dict[str, Any] = _with_lists(asdict(entry))
    return data | {"imported": entry.origin is not None}


def entry_summary(entry: Entry, local: bool) -> dict[str, Any]:
    return {
        "id": entry.id,
        "title": entry.title,
        "type": entry.type,
        "severity": entry.severity,
        "local": local,
        "imported_from": entry.origin.source if entry.origin else None,
    }


def hit_data(hit: "Hit") -> dict[str, Any]:
    return entry_summary(hit.entry, hit.local) | {"score": round(hit.score, 3), "snippet": hit.snippet}


def shown_entry_data(entry: Entry, local: bool, relations: Iterable["Relation"]) -> dict[str, Any]:
    related = [entry_summary(item.entry, item.local) | {"reason": item.reason} for item in relations]
    return {"schema": SCHEMA} | entry_data(entry) | {"local": local, "related": related}


def _with_lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _with_lists(item) for name, item in value.items()}
    return [_with_lists(item) for item in value] if isinstance(value, list | tuple) else value
