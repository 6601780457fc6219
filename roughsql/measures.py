"""Rough-set measures, as pure functions of a count matrix.

A count matrix has a row for each equivalence class X and a column for each decision Y, and holds
|X∩Y|. No row is all zeros. The precision β is a fraction, and shares are compared with it exactly.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.int64]
Mask = NDArray[np.bool_]

EXACT = Fraction(1)
# Scores this close are tied.
TIE = 1e-12


def reaches(part: NDArray[Any], whole: NDArray[Any], share: Fraction) -> Mask:
    """Whether part / whole ≥ share, without rounding.

    >>> reaches(np.array([7, 6]), np.array([10, 10]), Fraction("0.7")).tolist()
    [True, False]
    """
    if int(whole.max(initial=0)) * share.denominator >= 1 << 63:
        part, whole = part.astype(object), whole.astype(object)
    return np.asarray(part * share.denominator >= whole * share.numerator, bool)


def sizes(counts: Counts) -> Counts:
    """|X| for each class."""
    return counts @ np.ones(counts.shape[1], np.int64)  # far quicker than sum() over short rows


def lower(counts: Counts, beta: Fraction = EXACT) -> Mask:
    """Whether X is in the lower approximation of Y: |X∩Y| / |X| ≥ β."""
    return reaches(counts, sizes(counts)[:, None], beta)


def upper(counts: Counts, beta: Fraction = EXACT) -> Mask:
    """Whether X is in the upper approximation of Y: |X∩Y| / |X| > 1 - β."""
    whole = sizes(counts)[:, None]
    return ~reaches(whole - counts, whole, beta)


def settled(counts: Counts, beta: Fraction = EXACT) -> Mask:
    """Whether X is in some lower approximation, and so in the positive region."""
    return reaches(counts.max(axis=1), sizes(counts), beta)


def positive_rows(counts: Counts, beta: Fraction = EXACT) -> int:
    return int(sizes(counts)[settled(counts, beta)].sum())


def dependency(counts: Counts, beta: Fraction = EXACT) -> float:
    """|positive region| / |U|."""
    return positive_rows(counts, beta) / int(counts.sum())


def decision_power(counts: Counts) -> float:
    """Σ support * confidence over all X and Y. It is also the overall consistency."""
    return float(_powers(counts).sum() / counts.sum())


def certainty(counts: Counts) -> float:
    """Σ_X (|X| / |U|) * (1 / N_X) * Σ_Y support * confidence, where N_X decisions occur in X."""
    weights = sizes(counts) / np.count_nonzero(counts, axis=1)
    return float(weights @ _powers(counts) / float(counts.sum()) ** 2)


def entropy(counts: Counts) -> float:
    """The entropy of the decision given the classes, in bits."""
    return float((n_log_n(sizes(counts)) - n_log_n(counts).sum(axis=1)).sum() / counts.sum())


def information_gain(counts: Counts) -> float:
    return entropy(counts.sum(axis=0, keepdims=True)) - entropy(counts)


def roughness(counts: Counts, beta: Fraction = EXACT) -> float:
    """1 - Σ_Y (|Y| / |U|) * |lower(Y)| / |upper(Y)|. An empty upper approximation adds nothing."""
    rows = sizes(counts)
    accuracy = (rows @ lower(counts, beta)) / np.maximum(rows @ upper(counts, beta), 1)
    return float(1 - counts.sum(axis=0) @ accuracy / counts.sum())


def n_log_n(counts: NDArray[Any]) -> NDArray[np.float64]:
    product: NDArray[np.float64] = counts * np.log2(np.maximum(counts, 1))
    return product


def best(*scores: Sequence[float] | NDArray[Any]) -> int:
    """The index of the highest score. Later scores break ties, and then the order does.

    >>> best([0.3, 0.1 + 0.2, 0.2], [1, 0, 9])
    0
    """
    tied = np.arange(len(scores[0]))
    for score in scores:
        values = np.asarray(score)[tied]
        tied = tied[values.max() - values <= TIE]
    return int(tied[0])


def _powers(counts: Counts) -> NDArray[np.float64]:
    """Σ_Y |X∩Y|² / |X| for each class."""
    real = counts.astype(np.float64)
    powers: NDArray[np.float64] = np.einsum("xy,xy->x", real, real) / sizes(counts)
    return powers
