"""Judges an incident against a sample log stored in an entry."""

from triage.match.evidence import compare_signatures
from triage.match.judged import KNOWN, LIKELY, RELATED, Judged
from triage.match.model import shipped_model
from triage.match.rules import rule_level
from triage.model import Evidence, Incident, Signature

_CHANCE_FOR = {KNOWN: 0.95, LIKELY: 0.5}
_VETO_BELOW = 0.8


def model_level(chance: float) -> int:
    """Returns the verdict level that the model alone would give."""
    return next((level for level, least in _CHANCE_FOR.items() if chance >= least), RELATED)


def combined_level(by_rules: int, chance: float) -> int:
    """Returns the rules' level, but lets the model veto `known`. docs/matching.md compares the options."""
    return min(by_rules, LIKELY) if chance < _VETO_BELOW else by_rules


def judge_sample(incident: Incident, ours: Signature, theirs: Signature) -> tuple[Judged, float]:
    """Returns the judgement and the model's probability that the two signatures are one bug."""
    features, alignment, notes = compare_signatures(ours, theirs)
    chance = shipped_model().chance(features)
    by_rules = rule_level(features, ours, theirs)
    level = combined_level(by_rules, chance)
    if level < by_rules:
        notes += (Evidence("different bugs have agreed this well before", None),)
    agreed = {function for function, _ in alignment.pairs}
    lines = tuple(frame.line for frame in incident.frames if frame.stable_name in agreed) or (incident.line,)
    evidence = tuple(note if number else note._replace(lines=lines) for number, note in enumerate(notes))
    specificity = round(100 * (features.agreed + features.names_agree + features.words_agree))
    return Judged(level, specificity, evidence, alignment.rows()), chance
