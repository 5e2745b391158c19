"""Says a problem once, and then only how often it has come back."""

from collections import OrderedDict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

from kb.base import KnowledgeBase
from triage.group.repeats import evidence_key
from triage.model import Finding, Incident
from triage.parse.parser import Banner
from triage.parse.signature import fingerprint_of, sign
from triage.scan.identity import match_once, problem_key
from triage.scan.stamps import is_skip_note

MOST_PROBLEMS = 1_000  # the least recent is forgotten, and is news if it comes back
MOST_HOSTS = 10_000
_MOST_HOSTS_NAMED = 200
_Value = TypeVar("_Value")


class News(NamedTuple):
    finding: Finding  # with the count so far, and the hosts since it was last told
    repeats: int = 0  # since it was last told; 0 the first time


@dataclass
class _Problem:
    finding: Finding
    told_at: float
    count: int = 1
    untold: int = 0
    hosts: dict[str, None] = field(default_factory=dict)

    def repeats(self, now: float) -> News:
        news = News(replace(self.finding, count=self.count, hosts=tuple(self.hosts)), self.untold)
        self.told_at, self.untold, self.hosts = now, 0, {}
        return news


class LiveFolder:
    def __init__(self, base: KnowledgeBase, have: Mapping[str, str], every: float) -> None:
        self._base, self._have, self._every = base, have, every
        self._keys: OrderedDict[Hashable, Hashable] = OrderedDict()  # from evidence to problem
        self._problems: OrderedDict[Hashable, _Problem] = OrderedDict()
        self._versions: OrderedDict[Hashable, dict[str, str]] = OrderedDict()
        self._waiting: dict[Hashable, _Problem] = {}  # those with repeats not yet told

    def add(self, event: Incident | Banner, now: float) -> Iterator[News]:
        if isinstance(event, Banner):
            known = {} if event.boot else self._versions.get(event.host, {})
            _remember(self._versions, event.host, known | {event.component: event.version}, MOST_HOSTS)
            return
        if is_skip_note(event):
            return
        signature = sign(event)
        evidence = evidence_key(event, signature, fingerprint_of(event, signature))
        key = self._keys.get(evidence)
        if key not in self._problems:
            finding = match_once(event, self._versions.get(event.stamp.host, {}), self._base, self._have)
            key = problem_key(finding)
        _remember(self._keys, evidence, key, 4 * MOST_PROBLEMS)
        if problem := self._problems.get(key):
            self._problems.move_to_end(key)
            self._repeat(key, problem, event.stamp.host)
            return
        forgotten = _remember(self._problems, key, _Problem(finding, now), MOST_PROBLEMS)
        if forgotten in self._waiting:
            yield self._waiting.pop(forgotten).repeats(now)
        if not finding.is_harmless:
            yield News(finding)

    def _repeat(self, key: Hashable, problem: _Problem, host: str) -> None:
        problem.count += 1
        problem.untold += 1
        if host and len(problem.hosts) < _MOST_HOSTS_NAMED:
            problem.hosts[host] = None
        if not problem.finding.is_harmless:
            self._waiting[key] = problem

    def due(self, now: float) -> list[News]:
        keys = [key for key, problem in self._waiting.items() if now - problem.told_at >= self._every]
        return [self._waiting.pop(key).repeats(now) for key in keys]


def _remember(table: OrderedDict[Hashable, _Value], key: Hashable, value: _Value, most: int) -> Hashable:
    """Returns the key that had to go, if one did."""
    table[key] = value
    table.move_to_end(key)
    return table.popitem(last=False)[0] if len(table) > most else None
