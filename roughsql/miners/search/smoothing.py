"""Class probabilities from a rule list's counts."""

import numpy as np
from numpy.typing import NDArray

PRIOR_ROWS = 2.0


def probabilities(counts: NDArray[np.int64]) -> NDArray[np.float64]:
    """Each rule's class shares, drawn towards the whole table's (an m-estimate).

    `counts` holds rules x decisions first-match counts.
    """
    totals = counts.sum(axis=0) + 1.0
    smoothed: NDArray[np.float64] = counts + PRIOR_ROWS * totals / totals.sum()
    smoothed /= smoothed.sum(axis=1, keepdims=True)
    return smoothed
