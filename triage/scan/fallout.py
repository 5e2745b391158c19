"""Puts a problem ahead of the messages that its entry names as its fallout."""

from collections.abc import Sequence
from dataclasses import replace

from triage.scan.result import Problem


def causes_first(problems: Sequence[Problem]) -> list[Problem]:
    """`problems` are in order of onset, where a watchdog's late report may come after what it caused."""
    causes = [problem for problem in problems if problem.finding.answer and problem.finding.answer.fallout]
    ordered: dict[int, Problem] = {}
    for problem in problems:
        cause = next((cause for cause in causes if _explains(cause, problem)), None)
        if cause and cause.finding.answer:
            ordered.setdefault(id(cause), cause)
            ordered.setdefault(id(problem), replace(problem, follows=cause.finding.answer.id))
        else:
            ordered.setdefault(id(problem), problem)
    return list(ordered.values())


def _explains(cause: Problem, effect: Problem) -> bool:
    """Only on the cause's own hosts: elsewhere the same message may have another reason."""
    entry, incident = cause.finding.answer, effect.finding.incident
    if not entry or incident.kind != "message" or cause.finding.incident.kind == "message":
        return False
    named = any(message.template in entry.fallout for message in incident.hits)
    one_log = bool(effect.finding.hosts) or cause.first.file == effect.first.file
    return named and one_log and set(effect.finding.hosts) <= set(cause.finding.hosts)
