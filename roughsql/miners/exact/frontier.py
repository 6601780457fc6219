"""The rows that are still undecided, in groups: a tree's open nodes, or the boundary's classes.

They stay in the engine with their codes packed into words, so that a step rewrites a few columns
however wide the table is, and a test of any attributes is a mask.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from math import log2
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlglot import exp

from roughsql.data.lookups import upload_numbers
from roughsql.data.universe import TALL, Universe, count_matrix
from roughsql.errors import RoughsqlError
from roughsql.measures import Counts
from roughsql.rough.core import cores
from roughsql_sql import frontier as sql
from roughsql_sql import names
from roughsql_sql.classes import row_total, split_counts
from roughsql_sql.frontier import WORD_BITS, Field

Numbers = NDArray[np.int64]

LEAVE = -1
# Classes times decisions in one count matrix.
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

    def take(self, chosen: NDArray[np.bool_] | Numbers) -> "Split":
        return Split(self.owner[chosen], self.codes[chosen], self.counts[chosen])


@dataclass(frozen=True)
class Frontier:
    """`counts` has a row for each group. Attributes with one code have no field."""

    universe: Universe
    fields: Mapping[int, Field]
    rows: exp.Expr
    counts: Counts

    @classmethod
    def of(cls, universe: Universe, counts: Sequence[int]) -> "Frontier":
        """All rows, as one group."""
        varied = {each: size for each, size in universe.sizes.items() if size and size > 1}
        fields = dict(zip(varied, sql.lay_out(varied.values()), strict=True))
        rows = universe.engine.materialize(sql.start(universe.rows, fields))
        return cls(universe, fields, rows, np.array([counts], np.int64))

    @cached_property
    def words(self) -> int:
        return max((field.word + 1 for field in self.fields.values()), default=0)

    @cached_property
    def height(self) -> int:
        """A bound on the rows in the engine."""
        return min(self.universe.height, int(self.counts.sum()))

    def mask(self, attributes: Sequence[int]) -> Numbers:
        words = np.zeros(self.words, np.int64)
        for each in attributes:
            words[self.fields[each].word] |= self.fields[each].mask
        return words

    def keys(self, attribute: int, codes: Numbers) -> Numbers:
        """The words that hold these codes of one attribute, and nothing else."""
        field, keys = self.fields[attribute], np.zeros((len(codes), self.words), np.int64)
        keys[:, field.word] = codes << field.shift
        return keys

    def codes(self, attribute: int, keys: Numbers) -> Numbers:
        field = self.fields[attribute]
        return (keys[:, field.word] & field.mask) >> field.shift

    def splits(self, candidates: Sequence[int]) -> Iterator[tuple[int, Split]]:
        """How each candidate, in the order given, splits every group."""
        bits = self._lane_bits(candidates)
        tall = self.height >= TALL
        step = _COLUMNS_A_QUERY if tall else max(1, len(candidates))
        for start in range(0, len(candidates), step):
            some = candidates[start : start + step]
            laned = [each for each in some if tall and self._size(each) * bits <= WORD_BITS]
            in_lanes = self._in_lanes(laned, bits)
            in_bundles = self._in_bundles([each for each in some if each not in laned], tall)
            yield from ((each, next(in_lanes if each in laned else in_bundles)) for each in some)

    def classes(self, groups: Numbers, masks: Numbers) -> Split:
        """The classes of some groups, each under its own mask. Their codes are words."""
        engine = self.universe.engine
        tests = self._tests(groups, masks, np.full(len(groups), LEAVE))
        rows = sql.tested(self.rows, tests, self.words)
        query = sql.tested_classes(rows, self.words, self.universe.weighted)
        *keys, decisions, found = engine.arrays(query)
        engine.drop(tests)
        codes, counts = count_matrix(keys, decisions, found, self._decisions(len(found)))
        return Split(codes[:, 0].astype(np.int64), codes[:, 1:].astype(np.int64), counts)

    def advance(self, moves: "Moves", counts: Counts) -> "Frontier":
        """The next groups, whose counts are known. The tested attributes no longer vary in them."""
        engine = self.universe.engine
        # Unlisted rows leave anyway, unless their group has somewhere to send them.
        listed = (moves.child != LEAVE) | (moves.other[moves.owner] != LEAVE)
        keys = {f"k{place}": word for place, word in enumerate(moves.keys[listed].T)}
        steps = {"g": moves.owner[listed], "child": moves.child[listed], **keys}
        tables = [upload_numbers(engine, steps), self.rows]
        if (moves.masks == moves.masks[0]).all() and (moves.other == LEAVE).all():
            tested = sql.tested_alike(self.rows, moves.masks[0].tolist(), LEAVE)
        else:
            groups = np.flatnonzero(np.bincount(steps["g"], minlength=len(self.counts)))
            tables.append(self._tests(groups, moves.masks[groups], moves.other[groups]))
            tested = sql.tested(self.rows, tables[-1], self.words)
        rows = engine.materialize(sql.moved(tested, tables[0], self.words))
        for table in tables:
            engine.drop(table)
        return replace(self, rows=rows, counts=counts)

    def near_rivals(self) -> "Frontier":
        """A copy with few rows: at least those that one attribute tells from another decision.

        Only they can put an attribute in the core of their group, or of any part of it.
        """
        found = self
        for count in _BLOCKS:
            attributes = list(self.fields)
            blocks = [self.mask(attributes[start::count]) for start in range(count)]
            masks = [(self.mask(attributes) - block).tolist() for block in blocks if block.any()]
            engine, weighted = self.universe.engine, found.universe.weighted
            query = sql.near_rivals(
                engine.dialect, found.rows, masks, self.universe.decisions, weighted
            )
            rows = engine.materialize(query)
            [(height,)] = engine.run(row_total(rows))
            if found is not self:
                found.close()
            universe = replace(self.universe, weighted=True, height=height)
            found = replace(self, universe=universe, rows=rows)
            if not height or height > self.height / 2:
                break
        return found

    def cores(self, attributes: Sequence[int], beta: Fraction) -> dict[int, list[int]]:
        """The core of each group that has one. No other attribute may vary within a group."""
        if not self.height or not attributes:
            return {}
        group = max(self.universe.sizes) + 1
        rows = sql.unpacked(self.rows, {each: self.fields[each] for each in attributes}, group)
        counts = {each: self._size(each) for each in attributes} | {group: len(self.counts)}
        table = replace(self.universe, rows=rows, sizes=counts, height=self.height)
        return {each: sorted(core) for each, core in cores(table, beta, by=group).items()}

    def close(self) -> None:
        self.universe.engine.drop(self.rows)

    def _size(self, attribute: int) -> int:
        return self.universe.sizes[attribute] or 0

    def _lane_bits(self, attributes: Sequence[int]) -> int:
        """Enough for any count. A power of two is quicker, unless a word then overflows."""
        bits = int(self.counts.max()).bit_length()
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

    def _tests(self, groups: Numbers, masks: Numbers, other: Numbers) -> exp.Expr:
        columns = {f"m{place}": word for place, word in enumerate(masks.T)}
        return upload_numbers(self.universe.engine, {"g": groups, "other": other, **columns})

    def _in_lanes(self, attributes: Sequence[int], bits: int) -> Iterator[Split]:
        """Many small groups: one GROUP BY, in which one sum holds all of an attribute's counts."""
        fields = {self.fields[each]: self._size(each) for each in attributes}
        query = sql.lane_counts(
            self.universe.engine.dialect, self.rows, fields, bits, self.universe.weighted
        )
        groups, decisions, *sums = self.universe.engine.arrays(query)
        for attribute, column in zip(attributes, sums, strict=True):
            size = self._size(attribute)
            lanes = np.zeros((self._decisions(len(self.counts) * size), len(self.counts)), np.int64)
            lanes[decisions, groups] = column
            counts = (lanes[:, :, None] >> np.arange(size)[::-1] * bits) & ((1 << bits) - 1)
            yield _occupied(counts.reshape(len(lanes), -1), size)

    def _in_bundles(self, attributes: Sequence[int], tall: bool) -> Iterator[Split]:
        """Few groups: a GROUP BY for a run of neighbouring fields, summed afterwards for each."""
        engine = self.universe.engine
        bundles = self._bundles(attributes, log2(_BUNDLE_GROUPS / self.counts.size) if tall else 0)
        spans = [self._span(bundle) for bundle in bundles]
        values, key = [sql.code(span) for span in spans], [names.ref("g")]
        query = split_counts(engine.dialect, self.rows, key, values, self.universe.weighted, tall)
        places, *columns = engine.arrays(query)
        order = np.argsort(places.astype(np.int16 if tall else np.int32), kind="stable")
        ends = np.searchsorted(places[order], np.arange(1, len(bundles)))
        for bundle, span, part in zip(bundles, spans, np.split(order, ends), strict=True):
            groups, codes, decisions, rows = (column[part].astype(np.int64) for column in columns)
            for attribute in bundle:
                field = self.fields[attribute]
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
            same_word = self.fields[last[0]].word == self.fields[each].word
            if bundles and same_word and self._span([*last, each]).bits <= min(bits, 12):
                last.append(each)
            else:
                bundles.append([each])
        return bundles

    def _span(self, attributes: Sequence[int]) -> Field:
        first, last = self.fields[attributes[0]], self.fields[attributes[-1]]
        return Field(first.word, first.shift, last.shift + last.bits - first.shift)


class Moves(NamedTuple):
    """Where rows go: those of group `owner` with these `keys` under its mask go to group `child`.

    `masks` and `other` have a row for each group: its test, and where the unlisted rows go.
    """

    owner: Numbers
    keys: Numbers
    child: Numbers
    masks: Numbers
    other: Numbers


def renumbered(staying: NDArray[np.bool_]) -> Numbers:
    """The next group of each class."""
    return np.where(staying, np.cumsum(staying) - 1, LEAVE)


def _occupied(counts: Counts, size: int) -> Split:
    """The classes that have rows, from counts by decision, and by group and code."""
    cells = np.flatnonzero(counts.any(axis=0))
    return Split(*np.divmod(cells, size), counts.take(cells, axis=1).T)
