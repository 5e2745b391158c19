"""Fits the model, and answers questions with it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from tools.training.questions import Question
from triage.match.clues import FEATURES
from triage.match.model import Model, Standing, standing_of

_INVERSE_PENALTY = 1.0  # for one round; further rounds repeat the same logs, so they share it
_DIGITS = 3


class Answer(NamedTuple):
    bug: str
    standing: Standing
    may_be_known: bool


def fit(scoring: Sequence[Question], calibrating: Sequence[Question]) -> Model:
    """Fits the clues' weights to the first questions, and the chance in a crowd to the second."""
    model = _fit_weights(scoring)
    leaders = [(it.log.bug, ranked[0]) for it in calibrating for ranked in answers(model, it) if ranked]
    fitted = LogisticRegression(C=10, solver="newton-cholesky").fit(
        [leader.standing[:2] for _, leader in leaders], [leader.bug == bug for bug, leader in leaders]
    )
    scale, crowding, offset = (round(float(it), _DIGITS) for it in (*fitted.coef_[0], *fitted.intercept_))
    return model._replace(scale=scale, crowding=min(crowding, 0), offset=offset)


def _fit_weights(questions: Sequence[Question]) -> Model:
    """Fits a logistic regression, dropping any feature whose weight comes out with the wrong sign."""
    pairs = [(pair, it.log.bug) for it in questions for pairs in it.incidents for pair in pairs]
    columns = {feature: number for number, feature in enumerate(FEATURES)}
    inputs = np.zeros((len(pairs), len(columns)))
    for row, (pair, _) in enumerate(pairs):
        for clue in pair.clues:
            inputs[row, columns[clue.feature]] += clue.value
    same = [pair.bug == bug for pair, bug in pairs]
    rounds = len({question.round for question in questions})
    while True:
        fitted = LogisticRegression(C=_INVERSE_PENALTY / rounds, solver="newton-cholesky")
        fitted.fit(inputs[:, list(columns.values())], same)
        weights = {name: round(float(it), _DIGITS) for name, it in zip(columns, fitted.coef_[0], strict=True)}
        worst = min(weights, key=lambda feature: weights[feature] * FEATURES[feature])
        if weights[worst] * FEATURES[worst] >= 0:
            return Model(dict.fromkeys(FEATURES, 0.0) | weights, round(float(fitted.intercept_[0]), _DIGITS))
        del columns[worst]


def answers(model: Model, question: Question) -> Iterator[list[Answer]]:
    """Yields, for each incident, the three bugs that score highest."""
    for pairs in question.incidents:
        scored = sorted(
            ((model.score(pair.clues), pair.may_be_known, pair.bug) for pair in pairs), reverse=True
        )
        best: dict[str, tuple[float, bool]] = {}
        for score, sure, bug in scored:
            best.setdefault(bug, (score, sure))
        yield [
            Answer(bug, standing_of(score, [it for other, (it, _) in best.items() if other != bug]), sure)
            for bug, (score, sure) in list(best.items())[:3]
        ]
