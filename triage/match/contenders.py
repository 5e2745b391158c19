"""Judges the candidates, and keeps each entry's best."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kb.base import KnowledgeBase
from kb.entry import Entry, Pattern
from triage.match.candidates import find_candidates
from triage.match.indexing import Sample
from triage.match.judged import KNOWN, LIKELY, RELATED, UNKNOWN, Judged
from triage.match.written import judge_pattern
from triage.model import Evidence, Incident, Signature
from triage.parse.profile import Profile, occurrence_of, profile_of

SAME_FACTS, SAME_LOG = 1, 2


class Contender(NamedTuple):
    entry: Entry
    judged: Judged
    sample: Sample | None = None  # None for a written pattern
    identity: int = 0  # SAME_FACTS or SAME_LOG, where the sample settles the matter
    applies: str = "unknown"

    def capped(self, level: int, reason: str, favours: bool | None = False) -> "Contender":
        if self.judged.level <= level:
            return self
        evidence = (*self.judged.evidence, Evidence(reason, favours))
        return self._replace(judged=self.judged._replace(level=level, evidence=evidence))

    def closeness(self) -> tuple[float, ...]:
        judged = self.judged
        scored = judged.score is not None
        return self.identity, judged.level, scored, judged.chance != 0, judged.score or 0, judged.specificity

    def rank(self) -> tuple[float, ...]:
        """A specific bug outranks a general condition, and a reviewed pattern a stored log."""
        level, written = self.judged.level, self.sample is None
        specific = self.entry.type == "bug" and (written or self.judged.score is not None)
        doubted = any(item.favours is False for item in self.judged.evidence)
        tier = level + (0.5 if specific or self.identity else 0)
        if specific and written and level == LIKELY and not doubted:
            tier = KNOWN + 0.25
        return tier, written, *self.closeness()


def same_bug(first: Entry, second: Entry) -> bool:
    def identifiers(entry: Entry) -> set[str]:
        origin = (entry.origin.key, *entry.origin.duplicates) if entry.origin else ()
        fixes = (name for fix in entry.fixes for name in (fix.commit[:12], fix.ticket))
        return {name.lower() for name in (entry.id, *origin, *fixes) if name}

    return bool(identifiers(first) & identifiers(second))


def find_contenders(base: KnowledgeBase, incident: Incident, signature: Signature) -> list[Contender]:
    """Returns one contender for each entry that is at least `related`, in order of id."""
    profile = profile_of(incident, signature)
    entries: dict[str, Entry | None] = {}
    contenders: list[Contender] = []
    samples: list[tuple[Entry, Sample]] = []
    for entry_id, candidate in find_candidates(base, incident, signature, profile):
        if entry_id not in entries:
            entries[entry_id] = base.entry(entry_id)
        if not (entry := entries[entry_id]):
            continue
        if not isinstance(candidate, Pattern):
            samples.append((entry, candidate))
        elif judged := judge_pattern(candidate, entry.type == "bug", incident, signature):
            contenders.append(Contender(entry, judged))
    rejections: dict[str, Contender] = {}
    for contender in sorted(_judge_samples(samples, incident, profile), key=Contender.closeness):
        if contender.sample and not contender.sample.same:
            rejections[contender.entry.id] = contender
        elif contender.judged.level > UNKNOWN:
            contenders.append(contender)
    heeded = (_heed_rejection(it, rejections.get(it.entry.id)) for it in contenders)
    best = {it.entry.id: it for it in sorted(heeded, key=lambda it: (is_taught(it), it.rank()))}
    return [contender for _, contender in sorted(best.items())]


def is_taught(contender: Contender) -> bool:
    """Whether a person gave the entry this very log, or one with all the same facts."""
    sample = contender.sample
    return bool(sample and sample.confirmed and contender.identity and contender.judged.level == KNOWN)


def _judge_samples(
    samples: list[tuple[Entry, Sample]], incident: Incident, profile: Profile
) -> Iterator[Contender]:
    if not samples:
        return
    from triage.match.samples import among_rivals, judge_sample  # most sites have none

    occurrence = occurrence_of(incident)
    alone = [Contender(entry, judge_sample(incident, profile, it.profile), it) for entry, it in samples]
    scores = _best_scores(alone)
    for contender, (entry, sample) in zip(alone, samples, strict=True):
        rivals = [score for other, score in scores if sample.same and not same_bug(entry, other)]
        contender = contender._replace(judged=among_rivals(contender.judged, rivals))
        if identity := _identity(sample, profile, occurrence):
            yield _settled(contender, identity)
        else:
            yield _heed_origin(contender, sample)


def _best_scores(contenders: Iterable[Contender]) -> list[tuple[Entry, float]]:
    """Lists each entry that is not ruled out, with the score of its closest sample."""
    best: dict[str, tuple[Entry, float]] = {}
    for entry, judged, sample, *_ in contenders:
        if judged.score is not None and judged.level > RELATED and sample and sample.same:
            best[entry.id] = entry, max(judged.score, best.get(entry.id, (entry, judged.score))[1])
    return list(best.values())


def _identity(sample: Sample, ours: Profile, occurrence: int) -> int:
    theirs, by_hand = sample.profile, sample.confirmed or not sample.same
    # An excerpt keeps its frames and names, but may lose what came from the lines around it.
    kept = (ours.functions, ours.task) == (theirs.functions, theirs.task) and {*theirs.names} <= {*ours.names}
    if kept and occurrence and occurrence == sample.occurrence and theirs.release in ("", ours.release):
        return SAME_LOG if by_hand or sample.first else 0
    if not by_hand or theirs != ours._replace(release=theirs.release and ours.release):
        return 0
    if occurrence == sample.occurrence:
        return SAME_LOG
    return SAME_FACTS if theirs.release or not sample.same else 0


def _settled(contender: Contender, identity: int) -> Contender:
    what = "this very log" if identity == SAME_LOG else "a log with the same stack, release and details"
    judged = contender.judged
    evidence = (Evidence(f"the entry was given {what}"), *(it for it in judged.evidence if it.favours))
    return contender._replace(
        judged=judged._replace(level=KNOWN, evidence=evidence, chance=None), identity=identity
    )


def _heed_origin(contender: Contender, sample: Sample) -> Contender:
    if not sample.same or sample.confirmed:
        return contender
    if not sample.first:
        level = RELATED if sample.profile.kind == "message" else LIKELY
        contender = contender.capped(level, "it is a later part of that report, and may be fallout", None)
    origin = contender.entry.origin
    if origin and origin.source != "files" and sample.profile.kind == "message":
        return contender.capped(LIKELY, "a ticket quotes this message, which may have other causes", None)
    return contender


def _heed_rejection(contender: Contender, rejected: Contender | None) -> Contender:
    if not rejected or rejected.judged.level < LIKELY:
        return contender
    if contender.sample:
        closer = rejected.closeness() > contender.closeness()
    else:
        closer = rejected.judged.level == KNOWN
    if not closer:
        return contender
    return contender._replace(identity=0).capped(RELATED, "a log like this one was rejected for this entry")
