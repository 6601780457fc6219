"""Three trees on one growth loop. They differ in how a node chooses its test.

`tree` is Li's tree with exact-confidence leaves, `multivariate` is Shao, Qiu and Sun's, and `id3`
is Quinlan's. A level, or a portion of a huge one, is counted, chosen and split at once.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from roughsql.data.table import DecisionTable
from roughsql.measures import TIE, entropy_by, power_by, roughness_by, settled
from roughsql.miners.base import Found
from roughsql.miners.exact.drafting import Drafting
from roughsql.miners.exact.frontier import Frontier
from roughsql.miners.exact.generalize import generalize
from roughsql.miners.exact.growth import Growth
from roughsql.miners.exact.layout import Split
from roughsql.miners.policy import Policy
from roughsql.notes import progress
from roughsql.options import Options

# For each node, scores of a split: the higher the better, and later ones break ties.
Criterion = Callable[[Split, Fraction], Sequence[NDArray[np.float64]]]


def mine_tree(table: DecisionTable, policy: Policy, options: Options) -> Found:
    return _grow(Drafting(table, policy, options), _least_roughness)


def mine_id3(table: DecisionTable, policy: Policy, options: Options) -> Found:
    return _grow(Drafting(table, policy, options), _information_gain)


def mine_multivariate(table: DecisionTable, policy: Policy, options: Options) -> Found:
    return _grow(Drafting(table, policy, options), _information_gain, multivariate=True)


def _least_roughness(split: Split, beta: Fraction) -> Sequence[NDArray[np.float64]]:
    return -roughness_by(split.owner, split.counts, beta), power_by(split.owner, split.counts)


def _information_gain(split: Split, beta: Fraction) -> Sequence[NDArray[np.float64]]:
    """Less the node's own entropy, which all its splits share."""
    return (-entropy_by(split.owner, split.counts),)


def _grow(draft: Drafting, criterion: Criterion, multivariate: bool = False) -> Found:
    tree = Growth(draft)
    if settled(draft.counts[None], draft.beta)[0]:
        return tree.found()
    root = Frontier.of(draft.coded.universe)
    waiting = [(root, list(root.layout.fields))]
    while waiting:
        done = 0.7 - 0.4 * sum(each.sizes.sum() for each, _ in waiting) / draft.counts.sum()
        level, candidates = waiting.pop()
        progress.step(f"Growing level {level.depth + 1}", done, done)
        splits, varying = _best_attributes(level, candidates, criterion, tree)
        tests = []
        if multivariate and (joint := generalize(level, varying, tree)):
            tests.append(joint)
            is_plain = np.bincount(joint.branches.owner, minlength=len(level.nodes)) == 0
            splits = {each: split.take(is_plain[split.owner]) for each, split in splits.items()}
        tests += [tree.by_value(level, *pair) for pair in splits.items() if len(pair[1].owner)]
        waiting += [(below, varying) for below in reversed(tree.split(level, tests))]
    return tree.found()


def _best_attributes(
    level: Frontier, candidates: list[int], criterion: Criterion, tree: Growth
) -> tuple[dict[int, Split], list[int]]:
    """Each node's best split by one attribute, and the attributes that vary in some node."""
    chosen = np.full(len(level.nodes), -1)
    leading: list[NDArray[np.float64]] = []
    leaders: dict[int, Split] = {}
    for attribute, split in level.splits(candidates):
        if not level.depth:
            tree.draft.clear_of_leakage(attribute, split.counts)
        varies = np.bincount(split.owner) > 1
        if not varies.any():
            continue
        scores = criterion(split, tree.draft.beta)
        leading = leading or [np.full(len(chosen), -np.inf) for _ in scores]
        wins = varies & tree.allows(level, attribute, split) & _beats(scores, leading)
        chosen[wins] = attribute
        leading = [np.where(wins, *pair) for pair in zip(scores, leading, strict=True)]
        leaders[attribute] = split.take(wins[split.owner])
    won = {each: split.take(chosen[split.owner] == each) for each, split in leaders.items()}
    return won, list(leaders)


def _beats(
    scores: Sequence[NDArray[np.float64]], leading: Sequence[NDArray[np.float64]]
) -> NDArray[np.bool_]:
    """Where the scores are higher. A tie goes to the earlier column."""
    higher, tied = np.zeros(len(scores[0]), bool), np.ones(len(scores[0]), bool)
    for score, lead in zip(scores, leading, strict=True):
        higher |= tied & (score > lead + TIE)
        tied &= score >= lead - TIE
    return higher
