"""How much of what a model knows about the target comes from each feature."""

from collections import Counter
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from roughsql.model.rules import RuleSet
from roughsql.scoring.drift import x_log_x
from roughsql.scoring.quality import class_keys, count_matrix


def importance(model: RuleSet) -> dict[str, float]:
    """Shares that sum to 1, largest first: each rule's information, split among its conditions."""
    counts = count_matrix(model, [rule.decided for rule in model.rules], class_keys(model))
    in_turn = model.ordered and not model.disjoint
    gained = (_gain_in_turn if in_turn else _gain_alone)(counts.astype(float))

    # A million rules share a few conditions, so they are summed as numbers.
    tests = list(chain.from_iterable(rule.conditions for rule in model.rules))
    place = {condition: index for index, condition in enumerate(dict.fromkeys(tests))}
    lengths = np.array([len(rule.conditions) for rule in model.rules])
    parts = np.repeat(gained.clip(0) / lengths.clip(1), lengths)
    totals = np.bincount(np.fromiter(map(place.__getitem__, tests), int), parts)

    shares: dict[str, float] = dict.fromkeys(model.feature, 0.0)
    for condition, total in zip(place, totals.tolist(), strict=True):
        for name in condition.features:
            shares[name] += total / len(condition.features) / (totals.sum() or 1)
    return {name: float(share) for name, share in Counter(shares).most_common()}


def _gain_in_turn(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    """The entropy removed by parting each rule's rows from those that are still undecided."""
    reaching = counts[::-1].cumsum(0)[::-1]
    return _entropy(reaching) - _entropy(counts) - _entropy(reaching - counts)


def _gain_alone(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each rule's rows times its divergence from the whole table. The sum is the same."""
    usual = counts.sum(0).clip(1) / counts.sum()
    gained: NDArray[np.float64] = -counts @ np.log(usual) - _entropy(counts)
    return gained


def _entropy(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    total: NDArray[np.float64] = x_log_x(counts.sum(1)) - x_log_x(counts).sum(1)
    return total
