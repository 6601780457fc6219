"""How good predictions are: pure functions of the rows that each rule decides."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain
from math import sqrt

import numpy as np
from numpy.typing import NDArray

from roughsql.miners.search.smoothing import probabilities
from roughsql.model.rules import RuleSet
from roughsql.model.values import Frozen, text_of

_Z = 1.959964


class ClassQuality(Frozen, frozen=True, omit_defaults=False):
    """One class against the rest. A share of no rows is None."""

    label: str
    rows: int
    predicted: int
    correct: int
    precision: float | None
    recall: float | None
    auc: float | None


class Quality(Frozen, frozen=True, omit_defaults=False):
    """`confusion` gives rows by actual, then predicted, label. `auc` averages the classes."""

    rows: int
    accuracy: float
    baseline: float
    brier: float
    balanced_accuracy: float
    auc: float | None
    classes: tuple[ClassQuality, ...]
    confusion: dict[str, dict[str, int]]


def wilson_interval(correct: int, covered: int) -> tuple[float, float]:
    """The 95% interval for a share.

    >>> [round(end, 3) for end in wilson_interval(150, 262)]
    [0.512, 0.631]
    """
    centre = (correct + _Z**2 / 2) / (covered + _Z**2)
    spread = _Z * sqrt(correct * (covered - correct) / covered + _Z**2 / 4) / (covered + _Z**2)
    return max(0.0, centre - spread), min(1.0, centre + spread)


def class_keys(model: RuleSet) -> list[str]:
    """The classes that a model tells apart: with a focus, only it and the rest."""
    if model.focus is None or len(model.labels) == 2:
        return [text_of(label) for label in model.labels]
    return [text_of(model.focus), text_of(model.rules[-1].decision)]


def count_matrix(
    model: RuleSet, parts: Sequence[dict[str, int]], keys: Sequence[str]
) -> NDArray[np.int64]:
    """Rows by rule and class."""
    place = {key: index for index, key in enumerate(keys)}
    if model.focus is not None:
        focus, rest = text_of(model.focus), place[text_of(model.rules[-1].decision)]
        place = defaultdict(lambda: rest, {focus: place[focus]})
    counts = np.zeros((len(parts), len(keys)), np.int64)
    owners = np.repeat(np.arange(len(parts)), np.fromiter(map(len, parts), int))
    columns = np.fromiter(map(place.__getitem__, chain.from_iterable(parts)), int)
    rows = np.fromiter(chain.from_iterable(part.values() for part in parts), np.int64)
    np.add.at(counts, (owners, columns), rows)
    return counts


def rule_probabilities(model: RuleSet) -> NDArray[np.float64]:
    """For each rule, the probability of each of `class_keys`: its shares, a little smoothed."""
    parts = [rule.basis or rule.distribution for rule in model.rules]
    return probabilities(count_matrix(model, parts, class_keys(model)))


def judge(trials: Sequence[tuple[RuleSet, Sequence[Counter[str]]]]) -> Quality:
    """Pool the trials: each is a model, and the test rows that each of its rules decides."""
    keys = class_keys(trials[0][0])
    known = len(keys)
    if trials[0][0].focus is None:
        met = {key for _, decided in trials for part in decided for key in part}
        keys += sorted(met - set(keys))
    place = {key: index for index, key in enumerate(keys)}
    counts = np.concatenate([count_matrix(model, decided, keys) for model, decided in trials])
    chances = np.concatenate([rule_probabilities(model) for model, _ in trials])
    chances = np.pad(chances, ((0, 0), (0, len(keys) - known)))
    decisions = [place[text_of(rule.decision)] for model, _ in trials for rule in model.rules]

    confusion = np.zeros((len(keys), len(keys)), np.int64)
    np.add.at(confusion.T, decisions, counts)
    rows = int(counts.sum())
    classes = [_class_quality(key, place[key], confusion, counts, chances) for key in keys]
    recalls = [each.recall for each in classes if each.recall is not None]
    areas = [each.auc for each in classes if each.auc is not None]
    squared = counts.sum(1) @ (chances**2).sum(1) - 2 * (counts * chances).sum() + rows
    return Quality(
        rows=rows,
        accuracy=int(confusion.trace()) / rows,
        baseline=int(counts.sum(0).max()) / rows,
        brier=float(squared) / rows,
        balanced_accuracy=sum(recalls) / len(recalls),
        auc=sum(areas) / len(areas) if areas else None,
        classes=tuple(classes),
        confusion={
            key: {keys[other]: int(row[other]) for other in row.nonzero()[0]}
            for key, row in zip(keys, confusion, strict=True)
        },
    )


def _class_quality(
    key: str,
    index: int,
    confusion: NDArray[np.int64],
    counts: NDArray[np.int64],
    chances: NDArray[np.float64],
) -> ClassQuality:
    rows, predicted = int(confusion[index].sum()), int(confusion[:, index].sum())
    correct = int(confusion[index, index])
    hits = counts[:, index]
    return ClassQuality(
        key,
        rows,
        predicted,
        correct,
        precision=correct / predicted if predicted else None,
        recall=correct / rows if rows else None,
        auc=area_under_roc(chances[:, index], hits, counts.sum(1) - hits),
    )


def area_under_roc(
    scores: NDArray[np.float64], positives: NDArray[np.int64], negatives: NDArray[np.int64]
) -> float | None:
    """The chance that a positive row outscores a negative one, a tie counting half."""
    _, level = np.unique(scores, return_inverse=True)
    above, below = np.bincount(level, positives), np.bincount(level, negatives)
    pairs = above.sum() * below.sum()
    return float(above @ (below.cumsum() - below / 2) / pairs) if pairs else None
