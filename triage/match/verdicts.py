"""Ranks the candidates, taking account of versions, rejections and the margin over the runner-up."""

from collections.abc import Mapping
from typing import NamedTuple

from kb.base import KnowledgeBase
from kb.entry import VERDICTS, Entry, Pattern
from kb.versions import judge
from triage.match.candidates import find_candidates
from triage.match.indexing import Sample
from triage.match.judged import KNOWN, LIKELY, RELATED, UNKNOWN, Judged
from triage.match.written import judge_pattern
from triage.model import Evidence, Incident, Match, Signature

MOST_MATCHES = 5
# The confidence that each verdict may state. Only a written pattern for a bug reaches the very top.
_BANDS = {UNKNOWN: (0.0, 0.2), RELATED: (0.02, 0.49), LIKELY: (0.5, 0.94), KNOWN: (0.95, 0.989)}
_WRITTEN = {RELATED: 0.3, LIKELY: 0.8, KNOWN: 0.97}
_WRITTEN_BUG_BONUS = 0.02
_SETTLED = 1 << 30
_LATER_PART = 0.6
_CLEAR_MARGIN = 1.15  # times the runner-up's specificity


class _Contender(NamedTuple):
    entry: Entry
    judged: Judged
    chance: float | None  # the model's, for a sample; None for a written pattern
    applies: str = "unknown"

    def capped(self, level: int, reason: str, favours: bool | None = False) -> "_Contender":
        if self.judged.level <= level:
            return self
        evidence = (*self.judged.evidence, Evidence(reason, favours))
        return self._replace(judged=self.judged._replace(level=level, evidence=evidence))

    def rank(self) -> tuple[float, ...]:
        """A specific bug outranks a general condition, and a reviewed pattern an imported log."""
        level, written = self.judged.level, self.chance is None
        specific = self.entry.type == "bug" and (written or bool(self.judged.alignment))
        doubted = any(item.favours is False for item in self.judged.evidence)
        tier = level + (0.5 if specific else 0)
        if specific and written and level == LIKELY and not doubted:
            tier = KNOWN + 0.25
        return tier, written, round(self.chance or 0, 2), self.judged.specificity


def find_matches(
    base: KnowledgeBase, incident: Incident, signature: Signature, versions: Mapping[str, str]
) -> tuple[Match, ...]:
    """Finds the matching entries, best first. `versions` are the running system's, by component."""
    entries: dict[str, Entry | None] = {}
    best: dict[str, _Contender] = {}
    rejections: dict[str, Judged] = {}
    for entry_id, candidate in find_candidates(base, incident, signature):
        if entry_id not in entries:
            entries[entry_id] = base.entry(entry_id)
        entry = entries[entry_id]
        contender = _contend(entry, candidate, incident, signature) if entry else None
        if not contender:
            continue
        if isinstance(candidate, Sample) and not candidate.same:
            rejections[entry_id] = max(
                contender.judged, rejections.get(entry_id, contender.judged), key=_strength
            )
        elif entry_id not in best or contender.rank() > best[entry_id].rank():
            best[entry_id] = contender
    contenders = [
        _heed_versions(_heed_rejection(contender, rejections.get(entry_id)), versions)
        for entry_id, contender in sorted(best.items())
    ]
    ranked = _heed_margin(sorted(contenders, key=_Contender.rank, reverse=True))
    return tuple(_as_match(contender, base) for contender in ranked[:MOST_MATCHES])


def _strength(judged: Judged) -> tuple[int, int]:
    return judged.level, judged.specificity


def _contend(
    entry: Entry, candidate: Pattern | Sample, incident: Incident, signature: Signature
) -> _Contender | None:
    if isinstance(candidate, Pattern):
        judged = judge_pattern(candidate, entry.type == "bug", incident, signature)
        return _Contender(entry, judged, None) if judged else None
    from triage.match.samples import judge_sample

    judged, chance = judge_sample(incident, signature, candidate.signature)
    # A person's word on this very signature settles it, unless it holds nothing to tell it from others.
    identical = candidate.signature[:4] == signature[:4]
    if identical and (not candidate.same or (candidate.confirmed and any(signature[1:4]))):
        evidence = (*judged.evidence, Evidence("someone confirmed a log with this same signature"))
        return _Contender(entry, Judged(KNOWN, _SETTLED, evidence, judged.alignment), 1.0)
    if judged.level < RELATED:
        return None
    contender = _Contender(entry, judged._replace(specificity=judged.specificity + identical), chance)
    if not candidate.first and candidate.same:
        contender = contender._replace(chance=chance * _LATER_PART)
        contender = contender.capped(LIKELY, "it is a later part of that report, and may be fallout", None)
    quoted = entry.origin and entry.origin.source != "files" and not candidate.confirmed
    if quoted and candidate.signature.kind == "message":
        contender = contender.capped(
            LIKELY, "a ticket quotes this message, which may have other causes", None
        )
    return contender


def _heed_rejection(contender: _Contender, rejected: Judged | None) -> _Contender:
    if not rejected or rejected.level < LIKELY:
        return contender
    closer = (
        rejected.level == KNOWN
        if contender.chance is None
        else _strength(rejected) > _strength(contender.judged)
    )
    return (
        contender.capped(RELATED, "a log like this one was rejected for this entry") if closer else contender
    )


def _heed_versions(contender: _Contender, versions: Mapping[str, str]) -> _Contender:
    fixes = contender.entry.fixes
    components = [name for name in dict.fromkeys(fix.component for fix in fixes) if name in versions]
    judgements = [judge(fixes, component, versions[component]) for component in components]
    if not judgements:
        return contender
    order = ("fixed", "affected", "unknown")
    chosen = min(judgements, key=lambda item: (order.index(item.applies), not item.doubtful))
    favours = False if chosen.doubtful else True if chosen.applies == "affected" else None
    judged = contender.judged
    level = min(judged.level, LIKELY) if chosen.doubtful else judged.level
    repeats = judged.vendor_build and favours is None
    added = () if repeats or level == RELATED else (Evidence(chosen.reason, favours),)
    judged = judged._replace(level=level, evidence=(*judged.evidence, *added))
    return contender._replace(judged=judged, applies=chosen.applies)


def _same_bug(first: Entry, second: Entry) -> bool:
    def identifiers(entry: Entry) -> set[str]:
        origin = (entry.origin.key, *entry.origin.duplicates) if entry.origin else ()
        fixes = (name for fix in entry.fixes for name in (fix.commit[:12], fix.ticket))
        return {name.lower() for name in (entry.id, *origin, *fixes) if name}

    return bool(identifiers(first) & identifiers(second))


def _heed_margin(ranked: list[_Contender]) -> list[_Contender]:
    """Only one bug can be `known`, and only if no other fits about as well."""
    if not ranked or ranked[0].judged.level < KNOWN or ranked[0].entry.type != "bug":
        return ranked
    leader, result = ranked[0], list(ranked)
    for number, other in enumerate(ranked[1:], 1):
        if other.judged.level < KNOWN or other.entry.type != "bug" or _same_bug(leader.entry, other.entry):
            continue
        result[number] = other.capped(LIKELY, f"{leader.entry.id} fits at least as well")
        comparable = (leader.chance is None) == (other.chance is None)
        if comparable and leader.judged.specificity < _CLEAR_MARGIN * other.judged.specificity:
            result[0] = result[0].capped(LIKELY, f"{other.entry.id} fits about as well")
    return result


def banded(level: int, chance: float) -> float:
    low, high = _BANDS[level]
    return round(min(max(chance, low), high), 3)


def _as_match(contender: _Contender, base: KnowledgeBase) -> Match:
    entry, judged, chance, applies = contender
    if chance is None:
        confidence = _WRITTEN[judged.level] + _WRITTEN_BUG_BONUS * (entry.type == "bug")
        confidence += min(judged.specificity, 160) / 20_000 - 0.015 * (entry.severity == "harmless")
    else:
        confidence = banded(judged.level, chance)
    verdict = VERDICTS[judged.level]
    return Match(
        entry,
        verdict,
        round(confidence, 3),
        applies,
        judged.evidence,
        judged.alignment,
        base.is_local(entry.id),
    )
