"""Cross-validates by cluster, chooses the thresholds out of fold, and tabulates the figures."""

import zlib
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import log
from typing import NamedTuple

from tools.training.fitting import answers, fit
from tools.training.questions import Question
from triage.match.model import Model

FOLDS = 5
# The promises are 95% and 87%. The thresholds aim higher, since other logs will differ.
_PRECISE = 0.97
_QUIET = 0.885
_LEAST_KNOWN = 0.85
_BANDS = (0.05, 0.2, 0.4, 0.6, 0.8, 0.9, 0.95, 1.0)


class Reply(NamedTuple):
    """One incident's best answer."""

    chance: float
    right: bool
    may_be_known: bool


class Outcome(NamedTuple):
    question: Question
    replies: list[Reply]  # the surest first
    listed: bool


def outcomes_of(model: Model, questions: Sequence[Question]) -> list[Outcome]:
    outcomes = []
    for question in questions:
        ranked, bug = [it for it in answers(model, question) if it], question.log.bug
        replies = [
            Reply(model.chance(best.standing), best.bug == bug, best.may_be_known) for best, *_ in ranked
        ]
        listed = any(it.bug == bug for three in ranked for it in three)
        outcomes.append(Outcome(question, sorted(replies, reverse=True), listed))
    return outcomes


def cross_validate(labelled: Sequence[Question], mined: Sequence[Question]) -> list[Outcome]:
    """Answers each labelled question with a model that was fitted to no question of its cluster."""
    outcomes = []
    for fold in range(FOLDS):
        inside = {it.log.cluster for it in labelled if zlib.crc32(it.log.cluster.encode()) % FOLDS == fold}
        rest = [question for question in labelled if question.log.cluster not in inside]
        model = fit([*rest, *mined], rest)
        outcomes += outcomes_of(model, [question for question in labelled if question.log.cluster in inside])
    return outcomes


def figures(outcomes: Sequence[Outcome], likely: float, known: float) -> dict[str, list[bool]]:
    """The measures of `triage eval`."""
    taught = [it for it in outcomes if it.question.is_taught]
    best = [it.replies[0] if it.replies else Reply(0, False, False) for it in taught]
    claims = (reply for it in outcomes for reply in it.replies if reply.may_be_known)
    new = (it for it in outcomes if not it.question.is_taught)
    return {
        "listed": [it.listed for it in taught],
        "found": [it.right and it.chance >= likely for it in best],
        "quiet": [all(reply.chance < likely for reply in it.replies) for it in new],
        "known": [it.right and it.may_be_known and it.chance >= known for it in best],
        "precise": [reply.right for reply in claims if reply.chance >= known],
    }


def thresholds(outcomes: Sequence[Outcome]) -> tuple[float, float]:
    """Returns the lowest chances at which `quiet` and `precise` reach their aims."""

    def lowest(measure: str, aim: float, start: float) -> float:
        steps = (step / 100 for step in range(round(100 * start), 99))
        results = ((step, figures(outcomes, step, step)[measure]) for step in steps)
        return next((step for step, result in results if sum(result) >= aim * len(result)), 0.99)

    likely = lowest("quiet", _QUIET, _BANDS[0])
    return likely, lowest("precise", _PRECISE, max(_LEAST_KNOWN, likely))


def log_loss(outcomes: Sequence[Outcome]) -> float:
    replies = [reply for outcome in outcomes for reply in outcome.replies]
    return -sum(log(it.chance if it.right else 1 - it.chance) for it in replies) / len(outcomes)


def figures_row(label: str, outcomes: Sequence[Outcome], model: Model) -> str:
    results = figures(outcomes, model.likely, model.known).values()
    cells = (f"{sum(it) / len(it):.0%} ({sum(it)}/{len(it)})" if it else "-" for it in results)
    return f"| {label} | {' | '.join(cells)} |"


def reliability_rows(outcomes: Sequence[Outcome]) -> Iterator[str]:
    replies = [outcome.replies[0] for outcome in outcomes if outcome.replies]
    for low, high in pairwise((0, *_BANDS)):
        if inside := [reply for reply in replies if low <= reply.chance < high]:
            stated, right = (sum(it[column] for it in inside) / len(inside) for column in (0, 1))
            yield f"| {low:.2f} to {high:.2f} | {len(inside)} | {stated:.0%} | {right:.0%} |"
