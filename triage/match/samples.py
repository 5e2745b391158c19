"""Judges an incident against a sample log stored in an entry."""

from collections.abc import Sequence
from math import log

from triage.match.evidence import compare_profiles
from triage.match.judged import KNOWN, LIKELY, RELATED, UNKNOWN, Judged
from triage.match.model import shipped_model, standing_of
from triage.match.rarity import shipped_rarity
from triage.match.symptoms import is_symptom, judge_symptom
from triage.model import Evidence, Incident
from triage.parse.profile import Profile

_LEAST_SHOWN = 0.05  # log-odds


def judge_sample(incident: Incident, ours: Profile, theirs: Profile) -> Judged:
    """Weighs the pair alone. Where it has a score, its level is only a ceiling until `among_rivals`."""
    if is_symptom(ours, theirs):
        judged = judge_symptom(ours, theirs)
        return judged._replace(evidence=_with_lines(judged.evidence, (incident.line,)))
    model = shipped_model()
    found = compare_profiles(ours, theirs, shipped_rarity())
    clues, alignment, contradiction = found
    weighed = sorted(
        ((model.scale * model.weight(clue), clue.text) for clue in clues), key=lambda item: -item[0]
    )
    evidence = [
        Evidence(text, weight > 0, (), weight) for weight, text in weighed if abs(weight) >= _LEAST_SHOWN
    ]
    if contradiction:
        evidence = [item for item in evidence if item.text != contradiction]
        evidence.append(Evidence(f"{contradiction}, which rules it out", False))
    if bool(ours.functions) != bool(theirs.functions):
        evidence.append(Evidence("only one of the two has a stack", None))
    elif ours.guessed or theirs.guessed:
        evidence.append(Evidence("one stack has only unreliable frames", None))
    agreed = {function for function, _ in alignment.pairs}
    lines = tuple(frame.line for frame in incident.frames if frame.stable_name in agreed) or (incident.line,)
    ceiling = UNKNOWN if not found.is_lead else RELATED if contradiction else KNOWN
    score = model.score(clues)
    return Judged(ceiling, 0, _with_lines(evidence, lines), alignment.rows(), score=score, doubt=found.doubt)


def among_rivals(judged: Judged, rivals: Sequence[float]) -> Judged:
    """Gives a scored pair its chance and its level. `rivals` are the scores of the other bugs retrieved."""
    if judged.score is None:
        return judged
    model = shipped_model()
    standing = standing_of(judged.score, rivals)
    chance, alone = model.chance(standing), model.chance(standing_of(judged.score, ()))
    if judged.level <= RELATED:  # ruled out, or no lead at all
        return judged._replace(chance=0.0)
    level, evidence = model.level(chance), judged.evidence
    if level == KNOWN and judged.doubt:
        level, evidence = LIKELY, (*evidence, Evidence(f"not certain: {judged.doubt}", None))
    if (weight := _odds(chance) - _odds(alone)) <= -_LEAST_SHOWN:
        how = "fits as well or better" if standing.share <= 0.5 else "has some of the same evidence"
        evidence += (Evidence(f"another known bug {how}", False, (), weight),)
    crowded_out = chance < model.likely <= alone
    return judged._replace(level=level, evidence=evidence, chance=chance, crowded_out=crowded_out)


def _odds(chance: float) -> float:
    return log(chance / (1 - chance))


def _with_lines(evidence: Sequence[Evidence], lines: tuple[int, ...]) -> tuple[Evidence, ...]:
    return tuple(item if number else item._replace(lines=lines) for number, item in enumerate(evidence))
