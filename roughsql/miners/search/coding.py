"""How finely a column is coded for the search."""

import numpy as np
from numpy.typing import NDArray

MAX_BINS = 48
QUANTILES = 32
TAIL_SHARES = 0.5 ** np.array([5.5, 6, 7, 8, 9, 10, 12])
MAX_CATEGORIES = 120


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


def category_count(counts: NDArray[np.int64], distinct: int) -> int:
    """How many of a column's commonest values get a code, given their falling counts."""
    if distinct <= QUANTILES:
        return len(counts)
    # A value with fewer rows than this could not earn the price of naming it.
    return int(np.count_nonzero(counts[:MAX_CATEGORIES] >= np.log(distinct)))
