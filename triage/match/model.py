"""Turns clues into the chance that two reports are one bug, with weights from `tools.training`."""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from math import exp
from typing import NamedTuple

from triage.data import DATA
from triage.match.clues import Clue
from triage.match.judged import KNOWN, LIKELY, RELATED

WEIGHTS = DATA / "model.json"
_MOST_CROWDED = 0.25  # beyond this, the other bugs are rivals for the answer, which `share` accounts for


class Standing(NamedTuple):
    """A candidate's score, and how it stands among the other bugs that were retrieved."""

    score: float  # log-odds from the two reports alone
    crowding: float  # how many of the others the report would match, if each stood alone
    share: float  # of the chance that it and its best rival have between them


class Model(NamedTuple):
    """Two logistic regressions: one scores a pair's clues, and one calibrates that score in a crowd."""

    weights: Mapping[str, float]
    bias: float
    scale: float = 1.0
    crowding: float = 0.0
    offset: float = 0.0
    likely: float = 0.5  # the least chance for each verdict
    known: float = 0.95

    def weight(self, clue: Clue) -> float:
        return self.weights.get(clue.feature, 0) * clue.value

    def score(self, clues: Iterable[Clue]) -> float:
        return self.bias + sum(map(self.weight, clues))

    def chance(self, standing: Standing) -> float:
        odds = self.scale * standing.score + self.crowding * standing.crowding + self.offset
        return logistic(odds) * standing.share

    def level(self, chance: float) -> int:
        """Returns the verdict level of a pair that is at least a lead."""
        return KNOWN if chance >= self.known else LIKELY if chance >= self.likely else RELATED


def logistic(odds: float) -> float:
    return 1 / (1 + exp(-max(min(odds, 30), -30)))


def standing_of(score: float, rivals: Sequence[float]) -> Standing:
    """`rivals` are the scores of the other bugs."""
    share = logistic(score - max(rivals)) if rivals else 1.0
    return Standing(score, min(sum(map(logistic, rivals)), _MOST_CROWDED), share)


@cache
def shipped_model() -> Model:
    return Model(**json.loads(WEIGHTS.read_text(encoding="utf-8")))
