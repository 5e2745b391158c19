"""Which findings are one problem."""

from collections.abc import Hashable, Mapping

from kb.base import KnowledgeBase
from triage.analysis import finding_of
from triage.group.repeats import Group, Host
from triage.group.variants import cluster
from triage.model import Finding, Incident
from triage.parse.signature import fingerprint_of, sign


def match_once(
    incident: Incident, versions: Mapping[str, str], base: KnowledgeBase, have: Mapping[str, str]
) -> Finding:
    signature, host = sign(incident), Host()
    host.versions = dict(versions)
    group = Group(incident, signature, fingerprint_of(incident, signature), host)
    group.add(incident)
    return finding_of(group, base, have)


def problem_key(finding: Finding) -> Hashable:
    """An entry's messages are one problem, and so are a bug's stacks. A condition's stacks may not be."""
    if not (entry := finding.answer):
        return finding.fingerprint
    kind = finding.incident.kind
    if kind == "message":
        return (entry.id,)
    return entry.id, finding.verdict, kind if entry.type == "bug" else finding.fingerprint


def distinct_problems(findings: Mapping[int, Finding]) -> list[dict[int, Finding]]:
    same: dict[Hashable, dict[int, Finding]] = {}
    for number in sorted(findings, key=lambda n: (findings[n].incident.file, findings[n].incident.line)):
        same.setdefault(problem_key(findings[number]), {})[number] = findings[number]
    leaders = {key: next(iter(members.values())) for key, members in same.items()}
    for key, report in leaders.items():  # an entry's messages join its report, unless they are surer
        if report.answer and report.incident.kind != "message" and (said := same.get((report.answer.id,))):
            surer = report.verdict == "likely" and any(found.verdict == "known" for found in said.values())
            same[key] |= {} if surer else same.pop((report.answer.id,))
    unknown = [key for key in same if not leaders[key].answer]
    return [members for key, members in same.items() if leaders[key].answer] + [
        {number: found for index in indexes for number, found in same[unknown[index]].items()}
        for indexes in cluster([leaders[key] for key in unknown])
    ]
