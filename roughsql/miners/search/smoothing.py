"""Class probabilities from a rule list's counts."""

import numpy as np
from numpy.typing import NDArray

PRIOR_ROWS = 2.0


def probabilities(counts: NDArray[np.int64]) -> NDArray[np.float64]:
    """Each rule's class shares, drawn towards the whole table's (an m-estimate).

    `counts` holds rules x decisions first-match counts.
    """
    return smoothed(counts, counts.sum(axis=1, keepdims=True), prior(counts.sum(axis=0)))


def prior(totals: NDArray[np.int64]) -> NDArray[np.float64]:
    """The classes' shares of the table, none of them zero."""
    shares: NDArray[np.float64] = (totals + 1) / (totals + 1).sum()
    return shares


def smoothed(
    part: NDArray[np.int64], whole: NDArray[np.int64], usual: NDArray[np.float64]
) -> NDArray[np.float64]:
    return (part + PRIOR_ROWS * usual) / (whole + PRIOR_ROWS)
