"""The JSON form of a scan. Fields may be added; none is renamed or removed."""

from typing import Any

from triage.model import SCHEMA
from triage.render.nodeset import node_set
from triage.scan.result import Scan, ScanRow
from triage.scan.times import clock_text, zone_text


def scan_data(scan: Scan) -> dict[str, Any]:
    return {
        "schema": SCHEMA,
        "groups": [_problem(problem, scan.zone) for problem in scan.problems],
        "harmless": [_problem(problem, scan.zone) for problem in scan.harmless],
        "blamed": [
            {
                "kind": blamed.kind,
                "name": blamed.name,
                "owner": blamed.owner or None,
                "hosts": list(blamed.hosts),
                "node_set": node_set(blamed.hosts),
                "count": blamed.complaints,
                "first_time": _time(blamed.first, scan.zone),
            }
            for blamed in scan.blamed
        ],
        "silent": [
            {
                "host": silent.host,
                "last_time": _time(silent.last, scan.zone),
                "quiet_seconds": round(silent.quiet),
                "after": silent.after or None,
            }
            for silent in scan.silent
        ],
        "clock_skew": [
            {"host": skew.host, "seconds": round(skew.seconds), "evidence": skew.evidence}
            for skew in scan.skews
        ],
        "hosts": list(scan.hosts),
        "logs": scan.logs,
        "bytes": scan.size,
        "copies": scan.copies,
        "unreadable": [{"file": item.file, "reason": item.reason} for item in scan.unread if item.damaged],
        "ignored": [{"file": item.file, "reason": item.reason} for item in scan.unread if not item.damaged],
        "warnings": list(scan.warnings),
        "recognised": scan.recognised,
        "corpus_date": scan.corpus_date or None,
    }


def _problem(problem: ScanRow, zone: int | None) -> dict[str, Any]:
    return problem.finding.to_dict() | {
        "node_set": node_set(problem.finding.hosts),
        "skipped": problem.skipped,
        "first_time": _time(problem.first.time, zone),
        "last_time": _time(problem.last, zone),
        "onset": _time(problem.onset, zone),
        "first_host": problem.first.host or None,
        "first_host_doubt": problem.doubt or None,
        "follows": problem.follows or None,
        "first_file": problem.first.file,
        "first_line": problem.first.line,
        "text": problem.finding.incident.text,
        "variants": [
            {
                "fingerprint": variant.fingerprint,
                "signature": variant.signature.text,
                "count": variant.count,
                "file": variant.incident.file,
                "line": variant.incident.line,
            }
            for variant in problem.variants
        ],
    }


def _time(seconds: float | None, zone: int | None) -> str | None:
    return None if seconds is None else clock_text(seconds, "%Y-%m-%dT%H:%M:%S") + zone_text(zone)
