"""Boundary peeling, EAASDR (Wang, Wu and Pan, 2008)."""

from operator import add
from typing import NamedTuple

import numpy as np

from roughsql.data.table import DecisionTable
from roughsql.data.universe import TALL
from roughsql.measures import Counts, Mask, best, decision_power, positive_rows, settled, sizes
from roughsql.miners.base import Found
from roughsql.miners.exact.drafting import Drafting, picked
from roughsql.miners.exact.frontier import LEAVE, Frontier, Moves, Split, renumbered
from roughsql.miners.policy import Policy
from roughsql.model.bulk import in_bulk
from roughsql.model.rules import Round, Rule
from roughsql.model.tree import Path
from roughsql.notes import progress
from roughsql.options import Options


class Partition(NamedTuple):
    """The remaining rows' classes, once the attributes in `added` are tested too."""

    added: list[int]
    classes: Split


@in_bulk()
def mine_peel(table: DecisionTable, policy: Policy, options: Options) -> Found:
    draft = Drafting(table, policy, options)
    peeled = Peeled(draft)
    boundary = Frontier.of(draft.coded.universe, draft.coded.table.counts)
    paths: list[Path] = [()]

    first = _core(boundary, draft)
    partition = _by(boundary, first) if first else _best_addition(boundary, peeled)
    while partition is not None:
        paths = _extended(paths, partition, boundary, draft)
        counts = partition.classes.counts
        remaining = ~settled(counts, draft.beta)
        peeled.add_round(partition, paths, remaining, boundary.counts)
        paths = picked(paths, np.flatnonzero(remaining))
        if not paths or peeled.suffices(paths, counts[remaining]):
            break
        boundary = _without_settled(boundary, partition, remaining)
        partition = _best_addition(boundary, peeled)
    else:
        peeled.add_uncertain(paths, boundary.counts)
    boundary.close()
    return peeled.found()


def _core(whole: Frontier, draft: Drafting) -> list[int]:
    rivals = whole.near_rivals() if whole.height >= TALL and whole.fields else whole
    found = rivals.cores(list(whole.fields), draft.beta).get(0, [])
    if rivals is not whole:
        rivals.close()
    return found


def _best_addition(boundary: Frontier, peeled: "Peeled") -> Partition | None:
    """Of the attributes that split some class, the one that settles the most rows."""
    unused = [each for each in boundary.fields if each not in peeled.attributes]
    leader: tuple[int, float, int, Split] | None = None
    for attribute, split in boundary.splits(unused):
        if not peeled.attributes:
            peeled.draft.clear_of_leakage(attribute, split.counts)
        if len(split.counts) == len(boundary.counts):
            continue
        rows, power = positive_rows(split.counts, peeled.draft.beta), decision_power(split.counts)
        if leader is None or best([leader[0], rows], [leader[1], power]) == 1:
            leader = rows, power, attribute, split
    if leader is None:
        return None
    *_, attribute, split = leader
    return Partition([attribute], split._replace(codes=boundary.keys(attribute, split.codes)))


def _by(whole: Frontier, attributes: list[int]) -> Partition:
    classes = whole.classes(np.zeros(1, np.int64), whole.mask(attributes)[None])
    order = np.lexsort([whole.codes(each, classes.codes) for each in reversed(attributes)])
    return Partition(attributes, classes.take(order))


def _extended(
    paths: list[Path], partition: Partition, boundary: Frontier, draft: Drafting
) -> list[Path]:
    """Each new class's conditions: those of the class that it came from, and the added ones."""
    paths = picked(paths, partition.classes.owner)
    for attribute in partition.added:
        branches = draft.branches(attribute, boundary.codes(attribute, partition.classes.codes))
        paths = list(map(add, paths, branches))
    return paths


def _without_settled(boundary: Frontier, partition: Partition, remaining: Mask) -> Frontier:
    owner, keys, counts = partition.classes
    groups = len(boundary.counts)
    masks = np.tile(boundary.mask(partition.added), (groups, 1))
    moves = Moves(owner, keys, renumbered(remaining), masks, np.full(groups, LEAVE))
    return boundary.advance(moves, counts[remaining])


class Peeled:
    """The rules and rounds so far."""

    def __init__(self, draft: Drafting) -> None:
        self.draft = draft
        self.attributes: list[int] = []
        self._rules: list[Rule] = []
        self._rounds: list[Round] = []
        self._boundaries: list[tuple[list[Path], Counts]] = []
        self._left = draft.counts.copy()

    def add_round(
        self, partition: Partition, paths: list[Path], remaining: Mask, before: Counts
    ) -> None:
        """Each settled class becomes a rule, and each other one a fallback."""
        draft, (owner, _, counts) = self.draft, partition.classes
        self.attributes += partition.added
        found = self._add(paths, counts, ~remaining)
        # A class that the round left whole has a fallback already, with the same counts.
        new = np.flatnonzero(remaining & (sizes(counts) < sizes(before)[owner]))
        self._boundaries.append((picked(paths, new), counts[new]))
        names = tuple(draft.coded.books[each].feature.name for each in self.attributes)
        shares = (draft.counts - self._left) / np.maximum(draft.counts, 1)
        coordination = dict(zip(draft.keys, shares.tolist(), strict=True))
        self._rounds.append(Round(names, found, int(self._left.sum()), coordination))
        done = 0.3 + 0.4 * (1 - self._left.sum() / draft.counts.sum())
        progress.step(f"Peeling, round {len(self._rounds) + 1}", done, done)

    def add_uncertain(self, paths: list[Path], counts: Counts) -> None:
        if self.attributes:
            self._add(paths, counts, np.ones(len(paths), bool))

    def suffices(self, paths: list[Path], counts: Counts) -> bool:
        """Whether the user's limits rule out any further rule from these boundary classes."""
        limits = self.draft.limits
        if limits.max_rules and len(self._rules) >= limits.max_rules - 1:
            return True
        within = sizes(counts) >= limits.min_support
        if limits.max_conditions:
            within &= np.array(list(map(len, paths))) <= limits.max_conditions
        return not within.any()

    def found(self) -> Found:
        draft, rules = self.draft, self._rules
        if not self._left.any():
            proper = {rule.conditions for rule in rules} if self._rounds[-1].rows_left else ()
            for paths, counts in reversed(self._boundaries):
                fallbacks = draft.fallbacks(paths, counts)
                rules += [each for each in fallbacks if each.conditions not in proper]
        rules.append(draft.default(self._left))
        return draft.found(rules, disjoint=True, rounds=tuple(self._rounds))

    def _add(self, paths: list[Path], counts: Counts, candidates: Mask) -> int:
        """Make rules of these classes, the largest first, as far as the limits allow."""
        chosen = np.flatnonzero(candidates & self.draft.wanted(paths, counts))
        chosen = chosen[np.argsort(-sizes(counts)[chosen], kind="stable")]
        if most := self.draft.limits.max_rules:
            room = most - len(self._rules)
            # The last place is the closing rule's, unless no row is left for it.
            complete = len(chosen) <= room and counts[chosen].sum() == self._left.sum()
            chosen = chosen if complete else chosen[: room - 1]
        self._rules += self.draft.rules(picked(paths, chosen), counts[chosen])
        self._left -= counts[chosen].sum(axis=0)
        return len(chosen)
