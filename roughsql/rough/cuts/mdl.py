"""Entropy cuts with a minimum-description-length stop (Fayyad and Irani, 1993)."""

from collections.abc import Callable
from math import log2

import numpy as np
from numpy.typing import NDArray

from roughsql.data.spreads import Spread
from roughsql.measures import TIE, Counts, entropy, n_log_n, totals

# Up to this many rows for each entry, logarithms are worked out once and looked up.
_TABULATED = 4


def mdl_places(spread: Spread, decisions: int) -> list[int]:
    """Split at the least entropy, and each side likewise, while a split pays for itself."""
    if len(spread.values) < 2:
        return []
    line = _Line(spread, decisions)
    places = []
    # A range of values, with the rows by decision that lie below it and up to its end.
    pending = [(0, len(spread.values), np.zeros(decisions, np.int64), line.whole)]
    while pending:
        low, high, below, through = pending.pop()
        if high - low < 2 or np.count_nonzero(through - below) < 2:
            continue
        place = line.least_entropy(low, high, below, through)
        left = line.counts(low, place)
        if _pays(left, through - below - left):
            places.append(place)
            pending += [(low, place, below, below + left), (place, high, below + left, through)]
    return sorted(places)


def _pays(left: Counts, right: Counts) -> bool:
    """Gain > (log2(N - 1) + log2(3^k - 2) - (k E - k1 E1 - k2 E2)) / N."""
    both = left + right
    k, k1, k2 = (int(np.count_nonzero(each)) for each in (both, left, right))
    e, e1, e2 = (entropy(each[None]) for each in (both, left, right))
    rows = int(both.sum())
    gain = e - entropy(np.array([left, right]))
    return gain > (log2(rows - 1) + log2(3**k - 2) - (k * e - k1 * e1 - k2 * e2)) / rows


class _Line:
    """Running counts along a feature, from which any range gives the entropy of all its splits.

    Moving an entry across a cut changes one decision's count on each side, so the cost does not
    grow with the number of decisions.
    """

    def __init__(self, spread: Spread, decisions: int) -> None:
        self.decision, self.rows = spread.decision.astype(np.intp), spread.rows
        self.starts = np.append(spread.starts, len(self.rows))
        self.whole = totals(self.decision, self.rows, decisions)
        self.before = np.append(0, np.cumsum(self.rows))
        self.n_log_n: Callable[[Counts], NDArray[np.float64]] = n_log_n
        if self.before[-1] <= _TABULATED * len(self.rows):
            self.n_log_n = n_log_n(np.arange(self.before[-1] + 1)).take
        order = np.argsort(spread.decision.astype(np.int16), kind="stable")
        self.alike = np.empty_like(self.rows)  # rows of the entry's decision, up to and with it
        self.alike[order] = np.cumsum(self.rows[order])
        self.alike -= (np.cumsum(self.whole) - self.whole)[self.decision]

    def counts(self, low: int, high: int) -> Counts:
        entries = slice(self.starts[low], self.starts[high])
        return totals(self.decision[entries], self.rows[entries], len(self.whole))

    def least_entropy(self, low: int, high: int, below: Counts, through: Counts) -> int:
        first, end = self.starts[low], self.starts[high]
        decision, rows, alike = (each[first:end] for each in (self.decision, self.rows, self.alike))
        left, right = alike - below[decision], through[decision] - alike
        f = self.n_log_n
        moved = f(left) - f(left - rows) + f(right) - f(right + rows)
        gaps = self.starts[low + 1 : high]
        size = self.before[end] - self.before[first]
        size_left = self.before[gaps] - self.before[first]
        bits = f(size_left) + f(size - size_left) - np.cumsum(moved)[gaps - first - 1]
        return low + 1 + int(np.argmax(bits <= bits.min() + TIE * size))
