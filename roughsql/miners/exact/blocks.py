"""The blocks of attribute-value pairs, over a table's equivalence classes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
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
_GOALS_KEPT = 512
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
        self._usable = np.arange(widths.sum()) != self._wildcard[self.attribute]
        by_rows = np.argsort(self.rows_by_pair(np.arange(len(self.counts))), kind="stable")
        self.smallest_first = by_rows[self._usable[by_rows]]
        self.block = lru_cache(_BLOCKS_KEPT)(self._block)

    def rows_by_pair(self, classes: Numbers) -> Numbers:
        """For each pair, how many of these classes' rows lie in its block."""
        weights = self._weights[classes].repeat(len(self._varied))
        rows = totals(self._pairs.take(classes, axis=0).ravel(), weights, len(self.attribute))
        if self._null_matches:
            rows += (rows[self._wildcard] * self._unknown)[self.attribute] * self._usable
        return rows

    def within(self, classes: Numbers, pair: int) -> Numbers:
        return classes[self._holds(self._pairs[classes, self.attribute[pair]], pair)]

    def intersection(self, pairs: Iterable[int]) -> int:
        return reduce(and_, map(self.block, pairs), self._all)

    def members(self, pairs: Iterable[int]) -> Numbers:
        return np.flatnonzero(self._as_mask(self.intersection(pairs)))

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
        holds: Mask = held == pair
        if self._null_matches:
            holds |= held == self._wildcard[self.attribute[pair]]
        return holds

    def _characteristic_sets(self, classes: Mask) -> Iterable[int]:
        """For each of these classes, those that agree with it wherever both values are known."""
        for pairs in self._pairs[classes]:
            yield self.intersection(pairs[self._usable[pairs]].tolist())


@dataclass
class _Part:
    classes: Numbers
    rows_by_pair: Numbers


class Uncovered:
    """What is left of a goal. Successive rules start alike, so their counts are only corrected."""

    def __init__(self, blocks: Blocks, goal: Mask) -> None:
        self._blocks, self._covered = blocks, ~goal
        self._part = lru_cache(_GOALS_KEPT)(self._counted)

    def cover(self, classes: Numbers) -> None:
        self._covered[classes] = True

    def rows_by_pair(self, pairs: Sequence[int]) -> Numbers:
        """For each pair, the uncovered rows in its block and in those of all these pairs."""
        part = self._part(*pairs)
        if len(gone := part.classes[covered := self._covered[part.classes]]):
            part.rows_by_pair -= self._blocks.rows_by_pair(gone)
            part.classes = part.classes[~covered]
        return part.rows_by_pair

    def _counted(self, *pairs: int) -> _Part:
        if pairs:
            classes = self._blocks.within(self._part(*pairs[:-1]).classes, pairs[-1])
        else:
            classes = np.flatnonzero(~self._covered)
        return _Part(classes, self._blocks.rows_by_pair(classes))
