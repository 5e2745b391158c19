"""Estimates the probability that two signatures are one bug, with weights from `tools.training`."""

import json
from collections.abc import Sequence
from functools import cache
from math import exp
from typing import NamedTuple

from triage.data import DATA
from triage.match.evidence import Features

WEIGHTS = DATA / "model.json"


class Model(NamedTuple):
    weights: Sequence[float]
    bias: float

    def chance(self, inputs: Sequence[float]) -> float:
        score = self.bias + sum(weight * value for weight, value in zip(self.weights, inputs, strict=True))
        return 1 / (1 + exp(-max(min(score, 30), -30)))


@cache
def shipped_model() -> Model:
    stored = json.loads(WEIGHTS.read_text())
    return Model([stored["weights"][name] for name in Features._fields], stored["bias"])
