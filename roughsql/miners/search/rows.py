"""The classes laid out as bitsets, so that counting is AND and a population count."""

import numpy as np
from numpy.typing import NDArray

from roughsql.miners.search.problem import Classes, Test

Bits = NDArray[np.uint64]
Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]


class Rows:
    """One bit for each class and binary digit of its count: a count of 5 is rows of weight 1 and 4.

    Rows are grouped by decision and weight, and each group is padded to whole words. All bits
    of a word then count alike, whether the counts are ones or millions.
    """

    def __init__(self, classes: Classes) -> None:
        self.decisions = len(classes.scale)
        digits = int(classes.count.max()).bit_length()
        digit, source = np.nonzero(classes.count >> np.arange(digits)[:, None] & 1)
        group = classes.decision[source] * digits + digit
        order = np.argsort(group, kind="stable")
        sizes = np.bincount(group, minlength=self.decisions * digits)
        words = -(-sizes // 64)
        words[::digits] = np.maximum(words[::digits], 1)  # no decision is without a word
        first_word = np.cumsum(words) - words
        padding = first_word * 64 - (np.cumsum(sizes) - sizes)
        place = np.arange(len(order)) + np.repeat(padding, sizes)

        origin = np.zeros(words.sum() * 64, dtype=np.intp)
        origin[place] = source[order]
        self.codes = classes.codes.take(origin, axis=1)
        self.decision = np.repeat(np.arange(len(sizes)) // digits, words * 64)
        self.weight = np.zeros(len(origin))
        self.weight[place] = 2.0 ** digit[order]
        self.everything = pack(self.weight > 0)

        groups = np.flatnonzero(words)
        self._group_starts = first_word[groups]
        self._group_weights = 2.0 ** (groups % digits)
        self._decision_starts = np.flatnonzero(groups % digits == 0)
        self.totals = self.count(self.everything)

    def meeting(self, test: Test) -> Bits:
        return pack(test.meets(self.codes[test.attribute])) & self.everything

    def count(self, bits: Bits) -> Floats:
        """Rows of each decision in each bitset: the last axis turns from words to decisions."""
        ones = np.add.reduceat(np.bitwise_count(bits), self._group_starts, axis=-1, dtype=np.uint32)
        counts: Floats = ones * self._group_weights
        if len(self._group_starts) > self.decisions:
            counts = np.add.reduceat(counts, self._decision_starts, axis=-1)
        return counts


def pack(flags: NDArray[np.bool_]) -> Bits:
    return np.packbits(flags, bitorder="little").view(np.uint64)


def members(bits: Bits) -> Indexes:
    return np.unpackbits(bits.view(np.uint8), bitorder="little").view(bool).nonzero()[0]
