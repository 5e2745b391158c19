"""Joins findings that turn out, once matched, to be one thing."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from triage.model import Finding, Incident

_SAME_BURST = 8  # lines
_SAME_REPORT = 5  # seconds
_MOST_REPORTS = 50


def merge_findings(findings: Sequence[Finding]) -> list[Finding]:
    """One finding for each fingerprint and answer, and one for all the messages of one entry."""
    reports = [finding for finding in findings if finding.incident.frames][:_MOST_REPORTS]
    answered = [
        finding.incident for finding in findings if finding.incident.kind == "message" and finding.answer
    ]
    merged: dict[tuple[str, ...], Finding] = {}
    for finding in findings:
        if _is_other_line(finding, answered) or _is_quotation(finding, reports):
            continue
        answer = finding.answer.id if finding.answer else ""
        by_entry = finding.incident.kind == "message" and answer
        key: tuple[str, ...] = (answer,) if by_entry else (finding.fingerprint, answer, finding.verdict)
        merged[key] = _joined(merged[key], finding) if key in merged else finding
    for key, finding in list(merged.items()):  # a report and the message before it may get one answer
        message = merged.get(key[1:2]) if len(key) > 1 else None
        if message and message.hosts == finding.hosts and _verdicts(finding, message) != ("likely", "known"):
            del merged[key[1:2]]
    return list(merged.values())


def _verdicts(first: Finding, second: Finding) -> tuple[str, str]:
    return first.verdict, second.verdict


def _joined(earlier: Finding, later: Finding) -> Finding:
    apart = later.incident.line - earlier.incident.last_line
    same_event = later.incident.kind == "message" and apart <= _SAME_BURST and later.hosts == earlier.hosts
    return replace(
        earlier,
        matches=later.matches if _verdicts(earlier, later) == ("likely", "known") else earlier.matches,
        count=max(earlier.count, later.count) if same_event else earlier.count + later.count,
        hosts=tuple(dict.fromkeys(earlier.hosts + later.hosts)),
        tasks=tuple(dict.fromkeys(earlier.tasks + later.tasks)),
        victims=tuple(dict.fromkeys(earlier.victims + later.victims)),
    )


def _is_other_line(finding: Finding, answered: Iterable[Incident]) -> bool:
    """Drivers print several lines for one event, and an entry need know only one."""
    incident = finding.incident
    if incident.kind != "message" or finding.matches or incident.headline.startswith(("Lustre", "LNet")):
        return False
    source = incident.headline.split()[:1]
    near = (other for other in answered if abs(other.line - incident.line) <= _SAME_BURST)
    return any(other.headline.split()[:1] == source for other in near)


def _is_quotation(finding: Finding, reports: Sequence[Finding]) -> bool:
    """People quote the key line above a report that they then give in full."""
    incident = finding.incident
    if incident.frames or incident.kind == "message":
        return False
    if uptime := incident.stamp.uptime:
        around = (
            r.incident for r in reports if 0 <= uptime - (r.incident.stamp.uptime or -9) <= _SAME_REPORT
        )
        return any(incident.headline[:60] in report.text.replace("\n", " ") for report in around)
    if incident.stamp.wall or not finding.signature.names or finding.count > 1:
        return False
    names = set(finding.signature.names)
    return any(r.incident.kind == incident.kind and names <= set(r.signature.names) for r in reports)
