"""The classes that peeling or a tree has split off, held by column, and the rules that they are.

A noisy table gives nearly a rule for each row. A node here takes about 15 bytes and a `Rule` about
300, so rules are made only when they are asked for.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from roughsql.measures import Counts
from roughsql.miners.exact.drafting import Drafting
from roughsql.miners.exact.layout import Layout, Numbers, narrowed
from roughsql.model.bulk import Lazy
from roughsql.model.condition import Condition
from roughsql.model.rules import Distribution, HeldRules, Outcome, Rule
from roughsql.model.tree import Path

T = TypeVar("T")
# Nodes are numbered as they are added, so each comes after its parent. The root is 0.
Ids = NDArray[Any]

_PATHS_KEPT = 1 << 17
_BRANCHES_KEPT = 1 << 14


class Brood(NamedTuple):
    """Nodes that were added together. `length` counts the conditions on the way from the root."""

    parent: NDArray[Any]
    branch: NDArray[Any]
    length: NDArray[Any]
    counts: NDArray[Any]


class Runs(Generic[T]):
    """Items that each stand for a run of consecutive numbers."""

    def __init__(self) -> None:
        self.items: list[T] = []
        self.starts = [0]

    def add(self, item: T, count: int) -> int:
        """Gives the item's first number."""
        self.items.append(item)
        self.starts.append(self.starts[-1] + count)
        return self.starts[-2]

    def find(self, number: int) -> tuple[T, int]:
        """A number's item, and its place in the run."""
        run = bisect_right(self.starts, number) - 1
        return self.items[run], number - self.starts[run]

    def __iter__(self) -> Iterator[tuple[slice, T]]:
        return zip(map(slice, self.starts, self.starts[1:]), self.items, strict=True)


class Nodes:
    def __init__(self, draft: Drafting) -> None:
        self.broods = Runs[Brood]()
        zero = np.zeros(1, np.int32)
        self.broods.add(Brood(zero, zero, zero, draft.counts[None]), 1)
        # Every branch has a number. Each item gives the conditions of those in its run.
        self._branches = Runs[Callable[[int], Path]]()
        self._branch_of = draft.branch_of
        sizes = (book.size for book in draft.coded.books)
        self.first_branch = list(map(self._branches.add, draft.branch_of, sizes))
        # Neighbouring rules share most of their path.
        self._inner_path = lru_cache(_PATHS_KEPT)(self._path)
        self._branch = lru_cache(_BRANCHES_KEPT)(self._conditions)

    def __len__(self) -> int:
        return self.broods.starts[-1]

    def number(self, conditions: Callable[[int], Path], count: int) -> Numbers:
        """Numbers for new branches. `conditions` gives those of each, by its place among them."""
        return self._branches.add(conditions, count) + np.arange(count)

    def number_keys(self, layout: Layout, attributes: Sequence[int], keys: Numbers) -> Numbers:
        """Numbers for branches that each test all of these attributes."""
        if len(attributes) == 1:
            return self.first_branch[attributes[0]] + layout.codes(attributes[0], keys)
        tests = [(self._branch_of[each], *layout.fields[each]) for each in attributes]

        def conditions(place: int) -> Path:
            words, path = keys[place].tolist(), list[Condition]()
            for branch_of, word, shift, bits in tests:
                path += branch_of(words[word] >> shift & (1 << bits) - 1)
            return tuple(path)

        return self.number(conditions, len(keys))

    def add(self, parent: Ids, branch: Numbers, size: Numbers, counts: Counts) -> Ids:
        """Children of some sorted nodes. `size` counts the conditions of each one's branch."""
        brood = Brood(*map(narrowed, (parent, branch, self.lengths(parent) + size, counts)))
        return np.arange(self.broods.add(brood, len(parent)), len(self), dtype=np.int32)

    def lengths(self, nodes: Ids) -> NDArray[Any]:
        parts = [brood.length[places] for brood, places in self._by_brood(nodes)]
        return np.concatenate([np.empty(0, np.int32), *parts], dtype=np.int32)

    def counts(self, nodes: Ids) -> Iterator[NDArray[Any]]:
        """Those of some sorted nodes, part by part, in narrow integers."""
        return (brood.counts[places] for brood, places in self._by_brood(nodes))

    def total(self, nodes: Ids) -> Counts:
        parts = (part.sum(axis=0, dtype=np.int64) for part in self.counts(np.sort(nodes)))
        return sum(parts, np.zeros(self.broods.items[0].counts.size, np.int64))

    def path(self, brood: Brood, place: int) -> Path:
        return self._inner_path(brood.parent.item(place)) + self._branch(brood.branch.item(place))

    def _by_brood(self, nodes: Ids) -> Iterator[tuple[Brood, Ids]]:
        starts = self.broods.starts
        ends = np.searchsorted(nodes, np.array(starts, nodes.dtype))
        for run in np.flatnonzero(np.diff(ends)):
            yield self.broods.items[run], nodes[ends[run] : ends[run + 1]] - starts[run]

    def _path(self, node: int) -> Path:
        return self.path(*self.broods.find(node)) if node else ()

    def _conditions(self, branch: int) -> Path:
        conditions, place = self._branches.find(branch)
        return conditions(place)


class NodeRules(HeldRules):
    """A rule for each `deciding` node, then a fallback for some others, and then the `last`."""

    def __init__(
        self, nodes: Nodes, draft: Drafting, deciding: Ids, fallbacks: Sequence[Ids], last: Rule
    ) -> None:
        self._nodes, self._outcomes, self._last = nodes, draft.outcomes, last
        self._ids, self._deciding = np.concatenate([deciding, *fallbacks]), len(deciding)
        super().__init__(len(self._ids) + 1, lambda places: map(self._rule, places))
        self.proper = Lazy(self._deciding + (not last.fallback), self._make)
        self.size = int(nodes.lengths(np.sort(deciding)).sum())

    def outcomes(self) -> Iterator[Outcome]:
        for counts in self._nodes.counts(np.sort(self._ids[: self._deciding])):
            rows = np.ascontiguousarray(counts).view(f"V{counts[0].nbytes}").ravel().tolist()
            for row, times in Counter(rows).items():
                rule = self._outcomes.rule((), np.frombuffer(row, counts.dtype).tolist())
                yield rule.decision, rule.distribution, times
        yield self._last.decision, self._last.distribution, 1

    def total(self, places: range) -> Distribution:
        ids = self._ids[places.start : min(places.stop, self._deciding)]
        counts = self._nodes.total(ids).tolist()
        whole = Counter(dict(zip(self._outcomes.keys, counts, strict=True)))
        return whole + Counter(self._last.distribution if len(self) - 1 in places else {})

    def enclosing(self) -> Sequence[int]:
        last = len(self) - 1
        # For each node: the nearest fallback above it, and the nearest at or above it.
        above, nearest = np.full((2, len(self._nodes)), last, np.int32)
        nearest[self._ids[self._deciding :]] = np.arange(self._deciding, last)
        for run, brood in self._nodes.broods:
            above[run] = nearest[brood.parent]
            np.copyto(nearest[run], above[run], where=nearest[run] == last)
        return np.asarray(above[self._ids], np.int32).data

    def _rule(self, index: int) -> Rule:
        if index == len(self._ids):
            return self._last
        node = self._ids.item(index)
        brood, place = self._nodes.broods.find(node)
        path = self._nodes.path(brood, place) if node else ()
        make = self._outcomes.rule if index < self._deciding else self._outcomes.fallback
        return make(path, brood.counts[place].tolist())
