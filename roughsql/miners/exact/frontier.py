"""The rows that are still undecided, in groups: a tree's open nodes, or the boundary's classes.

They stay in the engine with their codes packed into words, so that a step rewrites a few columns
however wide the table is, and a test of any attributes is a mask.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from math import log2
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlglot import exp

from roughsql.data.lookups import upload_numbers
from roughsql.data.universe import TALL, Universe
from roughsql.errors import RoughsqlError
from roughsql.measures import Counts
from roughsql.rough.core import cores
from roughsql_sql import frontier as sql
from roughsql_sql import names
from roughsql_sql.classes import row_total, split_counts
from roughsql_sql.frontier import WORD_BITS, Field

Numbers = NDArray[np.int64]

# Python is handed about this many numbers at a time, which bounds its memory.
AT_ONCE = 1 << 22
# Classes times decisions in one count matrix, where a single group is split by one attribute.
MAX_COUNTS = 200_000_000
# Neighbouring fields are counted together while that gives a GROUP BY no more groups than this.
_BUNDLE_GROUPS = 1 << 18
_COLUMNS_A_QUERY = 64
_BLOCKS = (3, 10)


class Split(NamedTuple):
    """Classes within the groups, sorted by their group, `owner`, and then by `codes`."""

    owner: Numbers
    codes: Numbers
    counts: Counts

    def take(self, chosen: NDArray[np.bool_]) -> "Split":
        places = np.flatnonzero(chosen)
        return Split(self.owner[places], self.codes[places], self.counts[places])


class Moves(NamedTuple):
    """Rows of group `owner` with these `keys` under its mask go to a `node` of this `size`."""

    owner: Numbers
    keys: Numbers
    node: NDArray[Any]
    size: Numbers


@dataclass(frozen=True)
class Layout:
    """Where each attribute lies in a row's words. Words sort as the attributes' codes do."""

    fields: Mapping[int, Field]

    @classmethod
    def of(cls, sizes: Mapping[int, int]) -> "Layout":
        """Attributes with one code have no field."""
        varied = {each: size for each, size in sizes.items() if size > 1}
        fields = sql.lay_out(varied.values())
        top = {word: shift + bits for word, shift, bits in fields}
        flipped = (Field(word, top[word] - shift - bits, bits) for word, shift, bits in fields)
        return cls(dict(zip(varied, flipped, strict=True)))

    @cached_property
    def words(self) -> int:
        return max((field.word + 1 for field in self.fields.values()), default=0)

    def mask(self, attributes: Sequence[int]) -> Numbers:
        words = np.zeros(self.words, np.int64)
        for each in attributes:
            words[self.fields[each].word] |= self.fields[each].mask
        return words

    def attributes(self, mask: Numbers) -> list[int]:
        words = mask.tolist()
        return [each for each, field in self.fields.items() if words[field.word] & field.mask]

    def keys(self, attribute: int, codes: Numbers) -> Numbers:
        """The words that hold these codes of one attribute, and nothing else."""
        field, keys = self.fields[attribute], np.zeros((len(codes), self.words), np.int64)
        keys[:, field.word] = codes << field.shift
        return keys

    def codes(self, attribute: int, keys: Numbers) -> Numbers:
        field = self.fields[attribute]
        return (keys[:, field.word] & field.mask) >> field.shift


@dataclass
class Frontier:
    """Each group is one of the miner's `nodes`, at this `depth`, and has `sizes` rows."""

    universe: Universe
    layout: Layout
    rows: exp.Expr
    nodes: NDArray[Any]
    sizes: Numbers
    depth: int = 0
    # On a large table, cores are sought among the few rows that can give one.
    rivals: "Frontier | None" = None

    @classmethod
    def of(cls, universe: Universe) -> "Frontier":
        """All rows, as one group."""
        layout = Layout.of(universe.sizes)
        rows = universe.engine.materialize(sql.start(universe.rows, layout.fields))
        return cls(universe, layout, rows, np.zeros(1, np.int32), np.array([universe.size]))

    @cached_property
    def height(self) -> int:
        """A bound on the rows in the engine."""
        return min(self.universe.height, int(self.sizes.sum()))

    def masks(self, attributes: Sequence[int]) -> Numbers:
        """The same test for every group."""
        return np.broadcast_to(self.layout.mask(attributes), (len(self.nodes), self.layout.words))

    def splits(self, candidates: Sequence[int]) -> Iterator[tuple[int, Split]]:
        """How each candidate, in the order given, splits every group."""
        bits, tall = self._lane_bits(candidates), self.height >= TALL
        laned = {each for each in candidates if tall and self._size(each) * bits <= WORD_BITS}
        for some in self._by_query(candidates, laned, tall):
            in_lanes = self._in_lanes([each for each in some if each in laned], bits)
            in_bundles = self._in_bundles([each for each in some if each not in laned], tall)
            yield from ((each, next(in_lanes if each in laned else in_bundles)) for each in some)

    def partition(self, attributes: Sequence[int]) -> Iterator[Split]:
        """As `classes`, where every group has the same test."""
        if len(attributes) > 1:
            return self.classes(self.masks(attributes))
        [(each, split)] = self.splits(attributes)
        return iter([split._replace(codes=self.layout.keys(each, split.codes))])

    def classes(self, masks: Numbers) -> Iterator[Split]:
        """Page by page, the classes of each group that has a mask. Their codes are words."""
        engine, words, page = self.universe.engine, self.layout.words, self._portion // 2 + 1
        rows, tests = self._tested(masks)
        numbered = engine.materialize(sql.numbered_classes(rows, words, self.universe.weighted))
        for start in range(0, self.height, page):
            place, decisions, found, *keys = engine.arrays(sql.page(numbered, start, start + page))
            if not len(place):
                break
            codes = np.zeros((place.max() + 1 - start, 1 + words), np.int64)
            counts = np.zeros((len(codes), self.universe.decisions), np.int64, order="F")
            codes[place - start], counts[place - start, decisions] = np.column_stack(keys), found
            yield Split(codes[:, 0], codes[:, 1:].copy(), counts)
            if len(codes) < page:
                break
        for table in (numbered, *tests):
            engine.drop(table)

    def advance(self, masks: Numbers, moves: Moves, whole: bool = False) -> list["Frontier"]:
        """The next groups, in portions unless `whole`. Tested attributes no longer vary in them."""
        if not len(moves.node):
            self.close()
            return []
        nodes, first, child = np.unique(moves.node, return_index=True, return_inverse=True)
        keys = {f"k{place}": word for place, word in enumerate(moves.keys.T)}
        steps = upload_numbers(self.universe.engine, {"g": moves.owner, "child": child, **keys})
        moved = self._moved(masks, steps, nodes, moves.size[first])
        self.universe.engine.drop(steps)
        self.close()
        return [moved] if whole else moved._portions()

    def cores(self, attributes: Sequence[int], beta: Fraction) -> dict[int, list[int]]:
        """The core of each group that has one. No other attribute may vary within a group."""
        if attributes and self.rivals is None and self.height >= TALL:
            self.rivals = self._near_rivals()
        few = self.rivals or self
        if not attributes or not few.height:
            return {}
        group = max(self.universe.sizes) + 1
        rows = sql.unpacked(
            few.rows, {each: self.layout.fields[each] for each in attributes}, group
        )
        counts = {each: self._size(each) for each in attributes} | {group: len(self.nodes)}
        table = replace(few.universe, rows=rows, sizes=counts, height=few.height)
        return cores(table, beta, by=group)

    def forget_rivals(self) -> None:
        if self.rivals:
            self.rivals.close()
        self.rivals = None

    def close(self) -> None:
        self.forget_rivals()
        self.universe.engine.drop(self.rows)

    @property
    def _portion(self) -> int:
        """The classes that Python takes at a time."""
        return max(1, AT_ONCE // (self.universe.decisions + self.layout.words))

    def _portions(self) -> list["Frontier"]:
        """Runs of whole groups, each with few enough rows that any split of it is small."""
        classes = len(self.nodes) * max(map(self._size, self.layout.fields))
        if min(classes, self.height) <= self._portion:
            return [self]
        shares = np.linspace(0, self.sizes.sum(), self.height // self._portion + 2)[1:-1]
        ends = {0, *np.searchsorted(np.cumsum(self.sizes), shares).tolist(), len(self.nodes)}
        parts = [self._part(*pair) for pair in pairwise(sorted(ends))]
        self.close()
        return parts

    def _part(self, start: int, end: int) -> "Frontier":
        part = self._holding(sql.groups_between(self.rows, start, end, self.layout.words))
        rivals = self.rivals and self.rivals._part(start, end)
        return replace(
            part, nodes=self.nodes[start:end], sizes=self.sizes[start:end], rivals=rivals
        )

    def _holding(self, query: exp.Query) -> "Frontier":
        """These groups, with other rows."""
        rows = self.universe.engine.materialize(query)
        [(height,)] = self.universe.engine.run(row_total(rows))
        return replace(self, universe=replace(self.universe, height=height), rows=rows, rivals=None)

    def _moved(self, masks: Numbers, steps: exp.Expr, nodes: Numbers, sizes: Numbers) -> "Frontier":
        tested, tests = self._tested(masks)
        rows = self.universe.engine.materialize(sql.moved(tested, steps, self.layout.words))
        for table in tests:
            self.universe.engine.drop(table)
        rivals = self.rivals and self.rivals._moved(masks, steps, nodes, sizes)
        return Frontier(self.universe, self.layout, rows, nodes, sizes, self.depth + 1, rivals)

    def _tested(self, masks: Numbers) -> tuple[exp.Select, list[exp.Expr]]:
        """The rows with their keys, and the tables to drop afterwards."""
        if (masks == masks[0]).all():
            return sql.tested_alike(self.rows, masks[0].tolist()), []
        groups = np.flatnonzero(masks.any(axis=1))
        columns = {f"m{place}": word for place, word in enumerate(masks[groups].T)}
        tests = upload_numbers(self.universe.engine, {"g": groups, **columns})
        return sql.tested(self.rows, tests, self.layout.words), [tests]

    def _near_rivals(self) -> "Frontier":
        """A copy with few rows: at least those that one attribute tells from another decision.

        Only they can put an attribute in the core of their group, or of any part of it.
        """
        found, mask, attributes = self, self.layout.mask, list(self.layout.fields)
        dialect, rarer = self.universe.engine.dialect, self.universe.rarer
        for count in _BLOCKS:
            blocks = [mask(attributes[start::count]) for start in range(count)]
            masks = [(mask(attributes) - block).tolist() for block in blocks if block.any()]
            query = sql.near_rivals(dialect, found.rows, masks, rarer, found.universe.weighted)
            fewer = self._holding(query)
            if found is not self:
                found.close()
            found = replace(fewer, universe=replace(fewer.universe, weighted=True))
            if not found.height or found.height > self.height / 2:
                break
        return found

    def _size(self, attribute: int) -> int:
        return self.universe.sizes[attribute]

    def _lane_bits(self, attributes: Sequence[int]) -> int:
        """Enough for any count. A power of two is quicker, unless a word then overflows."""
        bits = int(self.sizes.max()).bit_length()
        rounded = 1 << (bits - 1).bit_length()
        lost = (
            self._size(each) * bits <= WORD_BITS < self._size(each) * rounded for each in attributes
        )
        return bits if any(lost) else rounded

    def _decisions(self, classes: int) -> int:
        decisions = self.universe.decisions
        if classes * decisions > MAX_COUNTS:
            raise RoughsqlError(
                f"{classes:,} classes by {decisions:,} decisions is over the limit of "
                f"{MAX_COUNTS:,} counts. Group the target's values, or use --method list."
            )
        return decisions

    def _by_query(self, candidates: Sequence[int], laned: set[int], tall: bool) -> list[list[int]]:
        """Runs of candidates whose counts are few enough to come in one answer."""
        runs: list[list[int]] = []
        room, cells = 0, len(self.nodes) * self.universe.decisions
        for each in candidates:
            rows = min(self.height, cells if each in laned else cells * self._size(each))
            numbers = rows if each in laned else 2 * rows
            if numbers > room or (tall and len(runs[-1]) == _COLUMNS_A_QUERY):
                runs.append([])
                room = AT_ONCE
            runs[-1].append(each)
            room -= numbers
        return runs

    def _in_lanes(self, attributes: Sequence[int], bits: int) -> Iterator[Split]:
        """Many small groups: one GROUP BY, in which one sum holds all of an attribute's counts."""
        fields = {self.layout.fields[each]: self._size(each) for each in attributes}
        query = sql.lane_counts(
            self.universe.engine.dialect, self.rows, fields, bits, self.universe.weighted
        )
        groups, decisions, *sums = self.universe.engine.arrays(query)
        for attribute, column in zip(attributes, sums, strict=True):
            size = self._size(attribute)
            lanes = np.zeros((self._decisions(len(self.nodes) * size), len(self.nodes)), np.int64)
            lanes[decisions, groups] = column
            counts = (lanes[:, :, None] >> np.arange(size)[::-1] * bits) & ((1 << bits) - 1)
            yield _occupied(counts.reshape(len(lanes), -1), size)

    def _in_bundles(self, attributes: Sequence[int], tall: bool) -> Iterator[Split]:
        """Few groups: a GROUP BY for a run of neighbouring fields, summed afterwards for each."""
        engine = self.universe.engine
        cells = len(self.nodes) * self.universe.decisions
        bundles = self._bundles(attributes, log2(_BUNDLE_GROUPS / cells) if tall else 0)
        spans = [self._span(bundle) for bundle in bundles]
        values, key = [sql.code(span) for span in spans], [names.ref("g")]
        query = split_counts(engine.dialect, self.rows, key, values, self.universe.weighted, tall)
        places, *columns = engine.arrays(query)
        order = np.argsort(places.astype(np.int16 if tall else np.int32), kind="stable")
        ends = np.searchsorted(places[order], np.arange(1, len(bundles)))
        for bundle, span, part in zip(bundles, spans, np.split(order, ends), strict=True):
            groups, codes, decisions, rows = (column[part].astype(np.int64) for column in columns)
            for attribute in bundle:
                field = self.layout.fields[attribute]
                own = ((codes << span.shift) & field.mask) >> field.shift
                yield self._summed(groups, own, self._size(attribute), decisions, rows)

    def _summed(
        self, groups: Numbers, codes: Numbers, size: int, decisions: Numbers, rows: Numbers
    ) -> Split:
        cells, places = np.unique(groups * size + codes, return_inverse=True)
        counts = np.zeros((self._decisions(len(cells)), len(cells)), np.int64)
        np.add.at(counts.reshape(-1), decisions * len(cells) + places, rows)
        return Split(*np.divmod(cells, size), counts.T)

    def _bundles(self, attributes: Sequence[int], bits: float) -> list[list[int]]:
        bundles: list[list[int]] = []
        for each in attributes:
            last = bundles[-1] if bundles else [each]
            same_word = self.layout.fields[last[0]].word == self.layout.fields[each].word
            if bundles and same_word and self._span([*last, each]).bits <= min(bits, 12):
                last.append(each)
            else:
                bundles.append([each])
        return bundles

    def _span(self, attributes: Sequence[int]) -> Field:
        first, last = self.layout.fields[attributes[0]], self.layout.fields[attributes[-1]]
        return Field(last.word, last.shift, first.shift + first.bits - last.shift)


def narrowed(numbers: NDArray[Any]) -> NDArray[Any]:
    """In the smallest type that holds them. None is negative."""
    return numbers.astype(np.min_scalar_type(numbers.max(initial=0)))


def _occupied(counts: Counts, size: int) -> Split:
    """The classes that have rows, from counts by decision, and by group and code."""
    cells = np.flatnonzero(counts.any(axis=0))
    return Split(*np.divmod(cells, size), counts.take(cells, axis=1).T)
