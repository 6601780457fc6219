"""What the search is given, and what it returns."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

SURE_DEVIATIONS = 3.0


@dataclass(frozen=True)
class Attribute:
    """A coded column. Code 0 is NULL; for categories, code `size + 1` is any uncoded value."""

    ordered: bool  # numeric bins 1..size in rising order; else categories, commonest first
    size: int
    distinct: int  # values in the column, coded or not


@dataclass(frozen=True)
class Classes:
    """The equivalence classes of a sample, once for each decision that they hold."""

    attributes: tuple[Attribute, ...]
    codes: NDArray[np.uint8]  # attributes x classes
    decision: NDArray[np.intp]  # per class
    count: NDArray[np.int64]  # per class: sampled rows
    scale: NDArray[np.float64]  # per decision: table rows that one sampled row stands for


@dataclass(frozen=True)
class Limits:
    """What the user asks of the list."""

    max_rules: int = 30  # counting the default rule
    max_conditions: int | None = None  # per rule; a set of k values counts k
    min_support: int = 1  # table rows that each rule but the default must decide
    focus: int | None = None  # the decision for which each rule must have a lift above 1
    cost: NDArray[np.float64] | None = None  # cost[actual, predicted]; None is 0/1 loss

    def spare_rows(
        self, counts: NDArray[np.float64], scale: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """The table rows beyond `min_support` that sampled counts by decision surely stand for."""
        rows: NDArray[np.float64] = counts @ scale
        if self.min_support <= 1:
            return rows - 1
        deviation: NDArray[np.float64] = np.sqrt(counts @ (scale * (scale - 1)).clip(0))
        return rows - SURE_DEVIATIONS * deviation - self.min_support


@dataclass(frozen=True, order=True)
class Test:
    """One printed condition."""

    __test__ = False  # keeps pytest from collecting it

    attribute: int
    op: str  # "<=", ">", "in", "not in", "is null" or "is not null"
    codes: tuple[int, ...] = ()  # the bin, or the named categories
    or_null: bool = False  # NULL meets it too

    @property
    def size(self) -> int:
        """How many conditions it counts as."""
        return max(1, len(self.codes))

    def meets(self, codes: NDArray[np.uint8]) -> NDArray[np.bool_]:
        """Which of its attribute's codes meet it."""
        null: NDArray[np.bool_] = codes == 0
        if self.op == "is null":
            return null
        if self.op == "<=":
            met = codes <= self.codes[0]
        elif self.op == ">":
            met = codes > self.codes[0]
        else:
            named = np.zeros_like(null)
            for code in self.codes:
                named |= codes == code
            met = named if self.op == "in" else ~named  # "is not null" names nothing
        return met | null if self.or_null else met & ~null
