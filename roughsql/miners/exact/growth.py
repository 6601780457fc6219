"""A tree while it grows, level by level, and its rules once it is grown."""

from collections.abc import Mapping, Sequence
from itertools import chain
from operator import add
from typing import NamedTuple

import numpy as np

from roughsql.measures import Counts, Mask, settled, sizes
from roughsql.miners.base import Found
from roughsql.miners.exact.drafting import Drafting, picked
from roughsql.miners.exact.frontier import LEAVE, Frontier, Moves, Numbers, Split, renumbered
from roughsql.model.rules import Tree
from roughsql.model.tree import Path


class Tests(NamedTuple):
    """The branches of a level's open nodes. In `moves`, a child is a branch's index."""

    owner: Numbers
    branches: list[Path]
    counts: Counts
    moves: Moves

    @classmethod
    def by_attribute(cls, nodes: Frontier, splits: Mapping[int, Split], draft: Drafting) -> "Tests":
        """A branch for each value. No node is in two of the splits."""
        masks = np.zeros((len(nodes.counts), nodes.words), np.int64)
        parts = [Split(np.empty(0, np.int64), masks[:0], nodes.counts[:0])]
        branches: list[Path] = []
        for attribute, split in splits.items():
            if len(split.owner):
                masks[split.owner] = nodes.mask([attribute])
                parts.append(split._replace(codes=nodes.keys(attribute, split.codes)))
                branches += draft.branches(attribute, split.codes)
        owner, keys, counts = map(np.concatenate, zip(*parts, strict=True))
        moves = Moves(owner, keys, np.arange(len(owner)), masks, np.full(len(masks), LEAVE))
        return cls(owner, branches, counts, moves)


class Level(NamedTuple):
    """Nodes, sorted by their parent's place in the level above."""

    parent: Numbers
    paths: list[Path]
    counts: Counts


class Growth:
    def __init__(self, draft: Drafting) -> None:
        self.draft = draft
        self._levels = [Level(np.zeros(1, np.int64), [()], draft.counts[None])]
        # For each level, the nodes that leave no new row without a branch.
        self._complete: list[Numbers] = []
        self._open = np.zeros(1, np.int64)
        self._leaves = 1
        self._room = self._conditions_left()

    @property
    def depth(self) -> int:
        return len(self._levels) - 1

    def allows(self, attribute: int, split: Split) -> Mask:
        """For each open node, whether all of a split's branches keep within the user's limits."""
        allowed = np.ones(len(self._open), bool)
        if self.draft.limits.min_support > 1 or self._room is not None:
            lengths = self.draft.branch_sizes(attribute, split.codes)
            allowed[split.owner[~self.fits(split.owner, lengths, split.counts)]] = False
        if most := self.draft.limits.max_rules:
            allowed &= self._leaves + np.bincount(split.owner) - 1 <= most
        return allowed

    def fits(self, owner: Numbers, lengths: Numbers, counts: Counts) -> Mask:
        """For each branch, whether it has enough rows and few enough conditions."""
        fits: Mask = sizes(counts) >= self.draft.limits.min_support
        return fits if self._room is None else fits & (lengths <= self._room[owner])

    def split(self, tests: Tests) -> tuple[Moves, Counts]:
        """Add a level. Gives the way to its open nodes, and their counts."""
        affordable = self._affordable(np.bincount(tests.owner, minlength=len(self._open)))
        kept = np.flatnonzero(affordable[tests.owner])
        kept = kept[np.argsort(tests.owner[kept], kind="stable")]
        parent, counts = self._open[tests.owner[kept]], tests.counts[kept]
        if not len(kept):
            return tests.moves, counts
        paths = map(add, picked(self._levels[-1].paths, parent), picked(tests.branches, kept))
        self._levels.append(Level(parent, list(paths), counts))
        self._complete.append(self._open[tests.moves.other != LEAVE])

        is_open = ~settled(counts, self.draft.beta)
        self._open = np.flatnonzero(is_open)
        self._room = self._conditions_left()
        # The extra, last place keeps LEAVE as it is.
        group = np.full(len(tests.owner) + 1, LEAVE)
        group[kept] = renumbered(is_open)
        moves = tests.moves._replace(child=group[tests.moves.child], other=group[tests.moves.other])
        return moves, counts[is_open]

    def found(self) -> Found:
        """A rule for each leaf, from left to right; then the nodes' fallbacks, deepest first."""
        draft, levels = self.draft, self._levels
        inner = [*(np.unique(level.parent) for level in levels[1:]), np.empty(0, np.int64)]
        paths, counts = self._leaves_in_order(inner)
        if draft.focused:
            return self._segments(paths, counts)
        rules = draft.rules(paths, counts)
        for depth in range(self.depth - 1, 0, -1):
            nodes = np.setdiff1d(inner[depth], self._complete[depth], assume_unique=True)
            rules += draft.fallbacks(
                picked(levels[depth].paths, nodes), levels[depth].counts[nodes]
            )
        if self.depth:
            rules += draft.fallbacks([()], draft.counts[None])
        tree = Tree(sum(len(level.paths) for level in levels), len(paths), self.depth)
        return draft.found(rules, disjoint=True, tree=tree)

    def _segments(self, paths: list[Path], counts: Counts) -> Found:
        """For `--for`: only the leaves with lift, the largest first."""
        draft = self.draft
        kept = np.flatnonzero(draft.wanted(paths, counts))
        kept = kept[np.argsort(-counts[kept, 1], kind="stable")]
        rules = draft.rules(picked(paths, kept), counts[kept])
        default = draft.default(draft.counts - counts[kept].sum(axis=0))
        return draft.found([*rules, default], disjoint=True)

    def _leaves_in_order(self, inner: Sequence[Numbers]) -> tuple[list[Path], Counts]:
        levels = self._levels
        widths = [np.ones(len(level.paths), np.int64) for level in levels]
        for depth in range(self.depth, 0, -1):
            widths[depth - 1][inner[depth - 1]] = 0
            np.add.at(widths[depth - 1], levels[depth].parent, widths[depth])
        # A node's first leaf follows its parent's first by the leaves of its elder siblings.
        starts = [np.zeros(1, np.int64)]
        for level, width in zip(levels[1:], widths[1:], strict=True):
            before = np.cumsum(width) - width
            eldest = np.searchsorted(level.parent, level.parent)
            starts.append(starts[-1][level.parent] + before - before[eldest])
        is_leaf = [np.ones(len(level.paths), bool) for level in levels]
        for mask, nodes in zip(is_leaf, inner, strict=True):
            mask[nodes] = False
        leaves = np.flatnonzero(np.concatenate(is_leaf))
        leaves = leaves[np.argsort(np.concatenate(starts)[leaves])]
        paths = list(chain.from_iterable(level.paths for level in levels))
        counts = np.concatenate([level.counts for level in levels])
        return picked(paths, leaves), counts[leaves]

    def _conditions_left(self) -> Numbers | None:
        most, paths = self.draft.limits.max_conditions, self._levels[-1].paths
        if most is None:
            return None
        used = [sum(each.size for each in paths[node]) for node in self._open.tolist()]
        return most - np.array(used, np.int64)

    def _affordable(self, branches: Numbers) -> Mask:
        """The nodes to split under `--max-rules`: the largest first, while the leaves fit."""
        affordable = branches > 0
        if most := self.draft.limits.max_rules:
            rows = sizes(self._levels[-1].counts[self._open])
            for node in np.argsort(-rows, kind="stable"):
                affordable[node] &= self._leaves + branches[node] - 1 <= most
                self._leaves += affordable[node] * (branches[node] - 1)
        return affordable
