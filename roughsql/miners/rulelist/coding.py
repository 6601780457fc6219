"""How finely a column is coded for the search."""

import numpy as np
from numpy.typing import NDArray

MAX_BINS = 48
QUANTILES = 32
TAIL_SHARES = 0.5 ** np.array([5.5, 6, 7, 8, 9, 10, 12])
FEW_CATEGORIES = 32
MAX_CATEGORIES = 120
COMMONEST_CATEGORIES = 60


def bin_edges(counts: NDArray[np.int64]) -> NDArray[np.intp]:
    """The index of the last value of each bin but the last, given the counts of rising values.

    Bins are quantiles, with finer ones in both tails, where rare outcomes tend to lie.
    """
    if len(counts) <= MAX_BINS:
        return np.arange(max(len(counts) - 1, 0), dtype=np.intp)
    # A value that fills many quantiles, such as the 0 of an amount, needs only one bin.
    capped = counts.astype(np.float64)
    for _ in range(16):
        capped = np.minimum(capped, capped.sum() / QUANTILES)
    below = np.cumsum(capped) / capped.sum()
    shares = np.concatenate([np.arange(1, QUANTILES) / QUANTILES, TAIL_SHARES, 1 - TAIL_SHARES])
    midpoints = (below[:-2] + below[1:-1]) / 2
    return np.unique(np.searchsorted(midpoints, shares))


def coded_categories(counts: NDArray[np.int64], distinct: int) -> NDArray[np.intp]:
    """Which values get a code, commonest first, given their counts by decision.

    Of too many, the commonest get half of the codes, and the most telling get the rest.
    """
    totals = counts.sum(axis=1)
    ranked = np.argsort(-totals, kind="stable")
    if distinct > FEW_CATEGORIES:
        # A value with fewer rows than this could not earn the price of naming it.
        ranked = ranked[totals[ranked] >= np.log(distinct)]
    if len(ranked) <= MAX_CATEGORIES:
        return ranked
    expected = np.outer(totals[ranked], counts.sum(axis=0) / totals.sum())
    surprise = (counts[ranked] * np.log((counts[ranked] + 0.5) / (expected + 0.5))).sum(axis=1)
    surprise[:COMMONEST_CATEGORIES] = np.inf
    return ranked[np.sort(np.argsort(-surprise, kind="stable")[:MAX_CATEGORIES])]
