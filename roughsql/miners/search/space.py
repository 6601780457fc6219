"""The tests that rules are made of: their prices, their rows, and sums over all of them at once."""

import math

import numpy as np
from numpy.typing import NDArray

from roughsql.miners.search.problem import Attribute, Classes, Test
from roughsql.miners.search.rows import Bits, Floats, Indexes, Rows

Rule = tuple[int, ...]  # the numbers of its tests, rising
RuleList = tuple[Rule, ...]  # the default rule is implied


class Space:
    """Numbers the tests, and caches the rows of each test and rule.

    Each (attribute, code) is a slot of one flat histogram. A basic test is a run of slots, with
    or without the NULL slot, so a cumulative sum gives the counts of all. Basic tests come
    first, then their negations, then value sets as the search asks for them.
    """

    def __init__(self, classes: Classes) -> None:
        self.rows = Rows(classes)
        self.attributes = classes.attributes
        widths = np.array([attribute.size + 2 for attribute in self.attributes])
        self.offsets = np.cumsum(widths) - widths
        self.slots = int(widths.sum())
        self._row_codes = np.ascontiguousarray(self.rows.codes.T)
        self.seen = [np.bincount(c, minlength=w) > 0 for c, w in zip(classes.codes, widths)]
        runs = [
            (a, *run)
            for a, attribute in enumerate(self.attributes)
            for run in _runs(attribute, self.seen[a])
        ]
        self._runs = np.array(runs, dtype=np.intp).reshape(-1, 4)
        attribute, low, high, null = self._runs.T
        self._low = self.offsets[attribute] + low - 1
        self._high = self.offsets[attribute] + high
        self._with_null = np.flatnonzero(null)
        self._null = self.offsets[attribute[self._with_null]]
        self.basic = 2 * len(runs)
        self.attribute_of = np.tile(attribute, 2)
        choices = np.bincount(self.attribute_of, minlength=len(widths))
        columns = max(np.count_nonzero(choices), 1)
        self.naming = np.log(
            [
                columns * max(c / 2 if a.ordered else max(c / 2, a.distinct * (c > 2)), 1)
                for a, c in zip(self.attributes, choices)
            ]
        )
        self._tests: dict[int, Test] = {}
        self._sets: dict[Test, int] = {}
        self._covers: dict[Rule, Bits] = {(): self.rows.everything}

    def test(self, number: int) -> Test:
        if number not in self._tests:
            negated, run = divmod(number, len(self._runs))
            a, low, high, null = self._runs[run].tolist()
            or_null = bool(self.seen[a][0]) and null != negated
            if high < low:
                test = Test(a, "is not null" if negated else "is null")
            elif self.attributes[a].ordered:
                test = Test(a, ">" if negated else "<=", (high,), or_null)
            else:
                test = Test(a, "not in" if negated else "in", (high,), or_null)
            self._tests[number] = test
        return self._tests[number]

    def number(self, test: Test) -> int:
        if test not in self._sets:
            self._sets[test] = self.basic + len(self._sets)
            self._tests[self._sets[test]] = test
        return self._sets[test]

    def cover(self, rule: Rule) -> Bits:
        bits = self._covers.get(rule)
        if bits is None:
            if len(rule) == 1:
                bits = self.rows.meeting(self.test(rule[0]))
            else:
                bits = self.cover(rule[:-1]) & self.cover(rule[-1:])
            self._covers[rule] = bits
        return bits

    def histogram(self, rows: Indexes, weight: Floats, group: Indexes, groups: int) -> Floats:
        """Sum `weight` over `rows` by group and slot."""
        keys = self._row_codes.take(rows, axis=0) + self.offsets
        if groups > 1:
            keys += (group * self.slots)[:, None]
        sums = np.bincount(keys.ravel(), weight.repeat(len(self.offsets)), groups * self.slots)
        return sums.reshape(groups, self.slots).astype(np.float64, copy=False)

    def by_test(self, histogram: Floats) -> Floats:
        """Turn the last axis from slots into basic tests."""
        below = histogram.cumsum(axis=-1)
        sums = below.take(self._high, axis=-1) - below.take(self._low, axis=-1)
        if len(self._null):
            sums[..., self._with_null] += histogram.take(self._null, axis=-1)
        total = below[..., self.attributes[0].size + 1, None]
        return np.concatenate([sums, total - sums], axis=-1)


def _runs(attribute: Attribute, seen: NDArray[np.bool_]) -> list[tuple[int, int, int]]:
    """An attribute's basic tests, as (first code, last code, whether NULL meets it)."""
    codes = np.flatnonzero(seen[1:]) + 1
    if attribute.ordered:
        spans = [(1, code) for code in codes[:-1].tolist()]
    else:
        named = codes[: len(codes) - 1 if len(codes) <= 2 else None]
        spans = [(code, code) for code in named.tolist() if code <= attribute.size]
    runs = [(low, high, 0) for low, high in spans]
    if seen[0] and len(codes):
        runs += [(low, high, 1) for low, high in spans] + [(1, 0, 1)]
    return runs


def conjoin(rule: Rule, test: int) -> Rule:
    return tuple(sorted({*rule, test}))
