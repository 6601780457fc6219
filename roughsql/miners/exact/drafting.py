"""From classes and their counts to rules, within the user's limits. The miners share this."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cache
from itertools import repeat
from operator import itemgetter
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from roughsql.data.codebooks import Intervals, histograms_of
from roughsql.data.table import DecisionTable
from roughsql.data.universe import Classes
from roughsql.errors import RoughsqlError
from roughsql.measures import Counts, Mask, reaches, sizes
from roughsql.miners.base import Found
from roughsql.miners.policy import Policy
from roughsql.model.condition import Cell, Interval
from roughsql.model.rules import Counts as RuleCounts
from roughsql.model.rules import Distribution, Rule, conditions_of
from roughsql.model.tree import Path
from roughsql.model.values import Value, text_of
from roughsql.options import Options
from roughsql.options.mining import MiningOptions
from roughsql.options.rough import RoughOptions
from roughsql.rough.coding import coded_table


class Drafting:
    """A coded table, and how rules are made on it. With a focus, its decisions are no and yes."""

    def __init__(
        self, table: DecisionTable, policy: Policy, options: Options, keep: bool = False
    ) -> None:
        """`keep` stores the coded rows, for a miner that reads them more than once."""
        self.focused = policy.focus is not None
        if policy.focus is not None:
            table = table.one_against_rest(policy.focus)
        self.coded = coded_table(table, options, keep)
        self.counts = np.array(table.counts, np.int64)
        self.beta = options[RoughOptions].beta
        self.limits = options[MiningOptions]
        self.keys = [text_of(label) for label in table.labels]
        self._policy = policy
        self._deciding = Policy(table.labels) if self.focused else policy
        books = self.coded.books
        # Rules share their conditions and distributions: a million of them stay small.
        self.branch = cache(lambda attribute, code: books[attribute].conditions(code))
        self.cell = cache(self._cell)
        self._outcome = cache(self._decide)

    def classes(self, attributes: Sequence[int], most: int) -> Classes:
        """The classes of some attributes, for a method that works on all of them at once."""
        universe = self.coded.universe
        with universe.projected(attributes) as merged:
            if merged.height > most:
                raise RoughsqlError(
                    f"--method {self.limits.method} takes up to {most:,} distinct rows, and there "
                    f"are {merged.height:,}. Give fewer --columns, or use --method peel."
                )
            return merged.classes(attributes)

    def branches(self, attribute: int, codes: NDArray[Any]) -> list[Path]:
        distinct = {code: self.branch(attribute, code) for code in np.unique(codes).tolist()}
        return list(map(distinct.__getitem__, codes.tolist()))

    def branch_sizes(self, attribute: int, codes: NDArray[Any]) -> NDArray[np.int64]:
        """How many conditions each code takes: an inner interval takes two."""
        book = self.coded.books[attribute]
        cuts = len(book.cuts) if isinstance(book, Intervals) else 0
        return 1 + ((codes > 0) & (codes < cuts)).astype(np.int64)

    def rules(self, paths: Iterable[Path], counts: Counts) -> list[Rule]:
        return list(map(Rule, paths, *self._outcomes(counts)))

    def fallbacks(self, paths: Iterable[Path], counts: Counts) -> list[Rule]:
        decisions, bases, alone = self._outcomes(counts)
        none: Distribution = {}
        fields = repeat(none), alone, repeat(None), repeat(True), bases
        return list(map(Rule, paths, decisions, *fields))

    def default(self, left: Counts) -> Rule:
        """The last rule: for the rows that are left, or else a fallback to the table's majority."""
        if left.any():
            [rule] = self.rules([()], left[None])
            right = self.counts[self.coded.table.labels.index(rule.decision)]
            return replace(rule, alone=RuleCounts(int(self.counts.sum()), int(right)))
        return self.fallbacks([()], self.counts[None])[0]

    def wanted(self, paths: Sequence[Path], counts: Counts) -> Mask:
        """Which rules meet `--min-support`, `--max-conditions` and, for `--for`, have lift."""
        wanted: Mask = sizes(counts) >= self.limits.min_support
        if self.limits.max_conditions:
            lengths = [sum(each.size for each in path) for path in paths]
            wanted &= np.array(lengths, np.int64) <= self.limits.max_conditions
        if self.focused:
            usual = Fraction(int(self.counts[0]), int(self.counts.sum()))
            wanted &= ~reaches(counts[:, 0], sizes(counts), usual)
        return wanted

    def found(self, rules: Sequence[Rule], **parts: Any) -> Found:
        conditions = conditions_of(rules) if self.coded.cuts else ()
        tested = {name for each in conditions for name in each.features}
        cuts = {name: each for name, each in self.coded.cuts.items() if name in tested}
        parts |= {"cuts": cuts, "histograms": histograms_of(self.coded.books, tested)}
        self.coded.universe.engine.drop(self.coded.universe.rows)
        if self._policy.focus is not None:  # they are counted afterwards, by the real labels
            focus, rest = self._policy.focus, self._policy.decide({}, last=True)
            rules = [*(replace(rule, decision=focus) for rule in rules[:-1]), Rule((), rest)]
        return Found(rules, not self.focused, self.coded.left_out, parts)

    def _outcomes(self, counts: Counts) -> list[Any]:
        """The rules' decisions, distributions and own counts, one iterator for each."""
        outcomes = list(map(self._outcome, *counts.T.tolist()))
        return [map(itemgetter(place), outcomes) for place in range(3)]

    def _decide(self, *counts: int) -> tuple[Value, Distribution, RuleCounts]:
        distribution = {key: count for key, count in zip(self.keys, counts, strict=True) if count}
        decision = self._deciding.decide(distribution)
        right = distribution.get(text_of(decision), 0)
        return decision, distribution, RuleCounts(sum(counts), right)

    def _cell(self, attribute: int, code: int) -> Cell:
        ends = {each.op: each.value for each in self.branch(attribute, code)}
        if "=" in ends or "is null" in ends:
            cell: Cell = ends.get("=")
            return cell
        return Interval(ends.get(">="), ends.get("<"))
