"""Fits and calibrates a logistic model, and measures it against the plain rules on unseen bugs."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from tools.training.pairs import Pair
from triage.match.evidence import compare_signatures
from triage.match.judged import KNOWN, LIKELY
from triage.match.model import Model
from triage.match.rules import rule_level
from triage.match.samples import combined_level, model_level

FOLDS = 5
_BINS = (0, 0.1, 0.5, 0.8, 0.95, 1.01)


class Table(NamedTuple):
    inputs: Any
    same: Any
    bugs: Any
    rules: Any


def tabulate(pairs: Sequence[Pair]) -> Table:
    """Pairs with no evidence at all are left out: the index would never bring them together."""
    compared = ((pair, compare_signatures(pair.asked, pair.taught).features) for pair in pairs)
    rows = [
        (pair, found) for pair, found in compared if found.agreed or found.names_agree or found.words_agree
    ]
    return Table(
        np.array([found for _, found in rows], dtype=float),
        np.array([pair.same for pair, _ in rows]),
        np.array([pair.bug for pair, _ in rows]),
        np.array([rule_level(found, pair.asked, pair.taught) for pair, found in rows]),
    )


def fit(inputs: Any, same: Any, bugs: Any) -> Model:
    """Platt scaling on out-of-fold scores. It is linear, so it folds into the weights."""
    learner = LogisticRegression(C=1.0, max_iter=2000)
    scores = cross_val_predict(
        learner, inputs, same, groups=bugs, cv=GroupKFold(FOLDS), method="decision_function"
    )
    scaling = LogisticRegression(C=1e6).fit(scores.reshape(-1, 1), same)
    learner.fit(inputs, same)
    slope, shift = float(scaling.coef_[0][0]), float(scaling.intercept_[0])
    weights = [round(slope * float(weight), 3) for weight in learner.coef_[0]]
    return Model(weights, round(slope * float(learner.intercept_[0]) + shift, 3))


def cross_validate(table: Table) -> Iterator[str]:
    """Lines of a report."""
    chances = np.zeros(len(table.same))
    for train, test in GroupKFold(FOLDS).split(table.inputs, table.same, table.bugs):
        model = fit(table.inputs[train], table.same[train], table.bugs[train])
        chances[test] = [model.chance(row) for row in table.inputs[test]]
    same = table.same
    yield f"{len(set(table.bugs))} bugs; {same.sum()} pairs of one bug, {(~same).sum()} of different bugs"
    yield f"{'':12}{'found':>8}{'known':>8}{'precise':>9}{'quiet':>8}"
    deciders = {
        "rules": table.rules,
        "model": np.array([model_level(chance) for chance in chances]),
        "both": np.array([combined_level(*pair) for pair in zip(table.rules, chances, strict=True)]),
    }
    for name, levels in deciders.items():
        known, sure = levels >= KNOWN, levels >= LIKELY
        shares = (sure[same].mean(), known[same].mean(), same[known].mean(), 1 - sure[~same].mean())
        yield f"{name:12}" + "".join(
            f"{share:{width}.1%}" for share, width in zip(shares, (8, 8, 9, 8), strict=True)
        )
    yield f"{'chance':12}{'pairs':>8}{'stated':>8}{'right':>9}"
    for low, high in pairwise(_BINS):
        if (inside := (chances >= low) & (chances < high)).any():
            label = f"{low:.2f}-{min(high, 1):.2f}"
            yield f"{label:12}{inside.sum():8}{chances[inside].mean():8.1%}{same[inside].mean():9.1%}"
