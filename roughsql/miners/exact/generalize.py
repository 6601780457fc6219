"""The multivariate tree's test: the generalization of a node's core (Shao, Qiu and Sun)."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from roughsql.data.universe import TALL
from roughsql.measures import Counts, settled
from roughsql.miners.exact.drafting import Drafting
from roughsql.miners.exact.frontier import LEAVE, Frontier, Moves, Numbers, Split
from roughsql.miners.exact.growth import Growth, Tests
from roughsql.model.condition import among
from roughsql.model.tree import Path


class Generalization(NamedTuple):
    """A node's branches. Each settled class, in `keys`, goes to the branch in `leaf`."""

    branches: list[Path]
    counts: Counts
    mask: Numbers
    keys: Numbers
    leaf: Numbers
    has_other: bool


class Generalizer:
    def __init__(self, draft: Drafting) -> None:
        self._draft = draft
        # On a large table, cores are sought among the few rows that can give one.
        self._rivals: Frontier | None = None

    def where_possible(
        self, nodes: Frontier, varying: list[int], splits: Mapping[int, Split], tree: Growth
    ) -> Tests:
        """A generalization for each node whose core has a settled class, and else its split."""
        chosen = {}
        for node, core, classes in self._core_classes(nodes, varying):
            test = self._generalize(nodes, core, classes)
            if test and self._is_allowed(node, test, tree):
                chosen[node] = test
        if any(test.has_other for test in chosen.values()):
            self._forget_rivals()  # without the core's attributes, other rows are rivals
        is_plain = np.ones(len(nodes.counts), bool)
        is_plain[list(chosen)] = False
        rest = {each: split.take(is_plain[split.owner]) for each, split in splits.items()}
        return _extended(Tests.by_attribute(nodes, rest, self._draft), chosen)

    def _core_classes(
        self, nodes: Frontier, varying: list[int]
    ) -> Iterator[tuple[int, list[int], Split]]:
        if found := self._cores(nodes, varying):
            groups = np.array(sorted(found))
            masks = np.array([nodes.mask(found[node]) for node in groups.tolist()])
            classes = nodes.classes(groups, masks)
            ends = np.searchsorted(classes.owner, groups[1:])
            parts = np.split(np.arange(len(classes.owner)), ends)
            for node, part in zip(groups.tolist(), parts, strict=True):
                yield node, found[node], classes.take(part)

    def advance(self, moves: Moves, counts: Counts) -> None:
        if self._rivals and self._rivals.height:
            self._rivals = self._rivals.advance(moves, counts)

    def _cores(self, nodes: Frontier, varying: list[int]) -> dict[int, list[int]]:
        if self._rivals is None and nodes.height >= TALL and varying:
            self._rivals = nodes.near_rivals()
        return (self._rivals or nodes).cores(varying, self._draft.beta)

    def _forget_rivals(self) -> None:
        if self._rivals:
            self._rivals.close()
        self._rivals = None

    def _generalize(
        self, nodes: Frontier, core: list[int], classes: Split
    ) -> Generalization | None:
        """A leaf for each decision joins the classes settled for it. One branch takes the rest."""
        codes = np.column_stack([nodes.codes(each, classes.codes) for each in core])
        is_settled = settled(classes.counts, self._draft.beta)
        if not is_settled.any():
            return None
        order = np.lexsort(codes.T[::-1])
        order = order[is_settled[order]]
        _, leaf = np.unique(classes.counts[order].argmax(axis=1), return_inverse=True)
        members = [order[leaf == each] for each in range(leaf.max() + 1)]

        books = [self._draft.coded.books[each] for each in core]
        features = [book.feature for book in books]
        columns = [
            [self._draft.cell(attribute, code) for code in column]
            for attribute, column in zip(core, codes.T.tolist(), strict=True)
        ]
        tuples = list(zip(*columns, strict=True))
        branches = [(among(features, [tuples[each] for each in part]),) for part in members]
        counts = [classes.counts[part].sum(axis=0) for part in members]
        if has_other := not is_settled.all():
            branches.append((among(features, [tuples[each] for each in order]).negated(),))
            counts.append(classes.counts[~is_settled].sum(axis=0))
        return Generalization(
            list(branches),
            np.array(counts),
            nodes.mask(core),
            classes.codes[order],
            leaf,
            has_other,
        )

    def _is_allowed(self, node: int, test: Generalization, tree: Growth) -> bool:
        lengths = np.array([branch[0].size for branch in test.branches])
        return bool(tree.fits(np.full(len(lengths), node), lengths, test.counts).all())


def _extended(tests: Tests, chosen: Mapping[int, Generalization]) -> Tests:
    """The tests of the other nodes, and these."""
    branches, owners, counts = list(tests.branches), [tests.owner], [tests.counts]
    moves = [(tests.moves.owner, tests.moves.keys, tests.moves.child)]
    masks, other = tests.moves.masks.copy(), tests.moves.other.copy()
    for node, test in chosen.items():
        moves.append((np.full(len(test.leaf), node), test.keys, len(branches) + test.leaf))
        branches += test.branches
        owners.append(np.full(len(test.branches), node))
        counts.append(test.counts)
        masks[node], other[node] = test.mask, len(branches) - 1 if test.has_other else LEAVE
    owner, keys, child = map(np.concatenate, zip(*moves, strict=True))
    moved = Moves(owner, keys, child, masks, other)
    return Tests(np.concatenate(owners), branches, np.concatenate(counts), moved)
