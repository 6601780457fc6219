"""Lookahead for pairs of tests that matter only together, as in XOR."""

import numpy as np

from roughsql.miners.search.problem import Attribute, Test
from roughsql.miners.search.rows import Bits, Rows, largest, unpack
from roughsql.miners.search.rules import Rule, conjoin

MAX_PROBES = 128
PROBES_PER_ATTRIBUTE = 4
MIN_ROWS = 32
MIN_Z = 3.5
PAIRS = 2
NEGATION = {"<=": ">", "in": "not in"}


class Lookahead:
    """Scores every pair of a few even splits, the probes, with one matrix product."""

    def __init__(self, attributes: tuple[Attribute, ...], rows: Rows) -> None:
        self._rows = rows
        ranked = [
            (rank, test)
            for number, attribute in enumerate(attributes)
            for rank, test in enumerate(_probes(number, attribute))
        ]
        self._probes = [test for _, test in sorted(ranked)[:MAX_PROBES]]
        self._attribute = np.array([test.attribute for test in self._probes])
        self._met = np.array([unpack(rows.meeting(test)) for test in self._probes])

    def quadrants(self, among: Bits) -> list[Rule]:
        """The four rules of each pair whose product best predicts the commonest decision."""
        rows, weight = self._rows.sample(among)
        if len(rows) < MIN_ROWS or not self._probes:
            return []
        decision = self._rows.decision[rows]
        hit = decision == np.bincount(decision, weight).argmax()
        # Small whole numbers keep the sums exact in float32, so thread counts cannot matter.
        residual = (hit - np.average(hit, weights=weight)) * weight
        residual = np.rint(residual * 31 / max(np.abs(residual).max(), 1e-9)).astype(np.float32)
        met = self._met.take(rows, axis=1).astype(np.float32)
        centred = np.rint(4 * met.mean(axis=1, keepdims=True)) - 4 * met
        covariance = (centred * residual) @ centred.T
        spread = (centred**2).mean(axis=1)
        variance = np.outer(spread, spread) * np.square(residual).sum()
        z_squared = covariance**2 / (variance + 1)
        z_squared[(self._attribute[:, None] >= self._attribute) | (z_squared < MIN_Z**2)] = -np.inf
        pairs = [divmod(position, len(met)) for position in largest(z_squared, PAIRS)]
        return [
            conjoin((one,), [other])
            for first, second in pairs
            for one in _sides(self._probes[first])
            for other in _sides(self._probes[second])
        ]


def _probes(number: int, attribute: Attribute) -> list[Test]:
    """Cuts near the median and the quartiles, or the commonest categories."""
    if attribute.ordered:
        cuts = dict.fromkeys(round(attribute.size * share) for share in (0.5, 0.35, 0.65))
        return [Test(number, "<=", (cut,)) for cut in cuts if 0 < cut < attribute.size]
    named = min(attribute.size, PROBES_PER_ATTRIBUTE) if attribute.size != 2 else 1
    return [Test(number, "in", (code + 1,)) for code in range(named)]


def _sides(test: Test) -> tuple[Test, Test]:
    return test, Test(test.attribute, NEGATION[test.op], test.codes)
