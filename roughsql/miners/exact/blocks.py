"""The blocks of attribute-value pairs, over a table's equivalence classes."""

from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce
from operator import and_, or_

import numpy as np
from msgspec.structs import replace

from roughsql.measures import Mask, sizes, totals
from roughsql.miners.exact.drafting import Drafting
from roughsql.miners.exact.frontier import Numbers
from roughsql.model.condition import Condition
from roughsql.model.tree import Path

_BLOCKS_KEPT = 4096
_NO_PAIR = -1


class Blocks:
    """Pairs are numbered by attribute and then by code. A set of classes is an integer's bits.

    With `null_matches`, a class whose value is unknown lies in all of that attribute's blocks.
    """

    def __init__(self, draft: Drafting, most_classes: int, null_matches: bool) -> None:
        self._draft, self._null_matches = draft, null_matches
        self._varied = [index for index, book in enumerate(draft.coded.books) if book.size > 1]
        books = [draft.coded.books[each] for each in self._varied]
        codes, self.counts = draft.classes(self._varied, most_classes)
        widths = np.array([book.size for book in books], np.int64)
        self._first = np.cumsum(widths) - widths
        self._pairs = codes + self._first
        self._weights = sizes(self.counts)
        self._unknown = np.array([book.nulls and null_matches for book in books], bool)
        self._wildcard = np.where(self._unknown, self._first + widths - 1, _NO_PAIR)
        self._all = (1 << len(self.counts)) - 1
        self.attribute = np.repeat(np.arange(len(books)), widths)
        self.usable = np.arange(widths.sum()) != self._wildcard[self.attribute]
        self.rows = self.rows_by_pair(np.arange(len(self.counts)))
        self.block = lru_cache(_BLOCKS_KEPT)(self._block)

    def rows_by_pair(self, classes: Numbers) -> Numbers:
        """For each pair, how many of these classes' rows lie in its block."""
        weights = np.repeat(self._weights[classes], len(self._varied))
        rows = totals(self._pairs[classes].ravel(), weights, len(self.attribute))
        if self._null_matches:
            rows += (rows[self._wildcard] * self._unknown)[self.attribute] * self.usable
        return rows

    def within(self, classes: Numbers, pair: int) -> Numbers:
        return classes[self._holds(self._pairs[classes, self.attribute[pair]], pair)]

    def intersection(self, pairs: Iterable[int]) -> int:
        return reduce(and_, map(self.block, pairs), self._all)

    def members(self, pairs: Iterable[int]) -> Mask:
        return self._as_mask(self.intersection(pairs))

    def enclosed(self, concept: Mask) -> Mask:
        """The concept's classes that cannot be taken for a class outside it."""
        if not self._unknown.any():
            return concept
        outside, enclosed = self.as_set(~concept), concept.copy()
        enclosed[concept] = [not alike & outside for alike in self._characteristic_sets(concept)]
        return enclosed

    def reach(self, concept: Mask) -> Mask:
        """The concept's classes, and all that could be taken for one of them."""
        if not self._unknown.any():
            return concept
        return self._as_mask(reduce(or_, self._characteristic_sets(concept), 0))

    def path(self, pairs: Sequence[int]) -> Path:
        """The conditions, in the table's order."""
        conditions: list[Condition] = []
        for pair in sorted(pairs):
            place = self.attribute[pair]
            conditions += self._draft.branch(self._varied[place], int(pair - self._first[place]))
        if self._null_matches:
            return tuple(replace(each, or_null=True) for each in conditions if each.values)
        return tuple(conditions)

    def as_set(self, mask: Mask) -> int:
        return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")

    def _as_mask(self, classes: int) -> Mask:
        packed = np.frombuffer(classes.to_bytes(len(self.counts) // 8 + 1, "little"), np.uint8)
        return np.unpackbits(packed, count=len(self.counts), bitorder="little").view(bool)

    def _block(self, pair: int) -> int:
        return self.as_set(self._holds(self._pairs[:, self.attribute[pair]], pair))

    def _holds(self, held: Numbers, pair: int) -> Mask:
        holds: Mask = (held == pair) | (held == self._wildcard[self.attribute[pair]])
        return holds

    def _characteristic_sets(self, classes: Mask) -> Iterable[int]:
        """For each of these classes, those that agree with it wherever both values are known."""
        for pairs in self._pairs[classes]:
            yield self.intersection(pairs[self.usable[pairs]].tolist())
