"""LEM2 (Grzymala-Busse, 1992): a local covering of each decision's approximations."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import accumulate
from operator import and_

import numpy as np
from msgspec.structs import replace

from roughsql.data.table import DecisionTable
from roughsql.measures import Mask, lower, upper
from roughsql.miners.base import Found
from roughsql.miners.exact.blocks import Blocks, Uncovered
from roughsql.miners.exact.drafting import Drafting
from roughsql.miners.exact.frontier import Numbers
from roughsql.miners.exact.voting import as_vote
from roughsql.miners.policy import Policy
from roughsql.model.rules import Counts, Rule
from roughsql.model.tree import Path
from roughsql.notes import progress
from roughsql.options import Options
from roughsql.options.methods import Lem2Options

MAX_CLASSES = 100_000

# Attribute-value pairs, by their numbers in `Blocks`.
Complex = list[int]


def mine_lem2(table: DecisionTable, policy: Policy, options: Options) -> Found:
    draft, chosen = Drafting(table, policy, options), options[Lem2Options]
    blocks = Blocks(draft, MAX_CLASSES, null_matches=chosen.unknown == "any")
    labels = draft.coded.table.labels
    rules: dict[tuple[Path, int], Rule] = {}
    covered = []
    for decision in [1] if draft.focused else range(len(labels)):
        done = 0.3 + 0.4 * decision / len(labels)
        progress.step("Covering each class", done, done)
        for possible, goal, concept in _approximations(blocks, decision, draft.beta, chosen.rules):
            for pairs in local_covering(blocks, goal, concept):
                path, counts = blocks.path(pairs), blocks.counts[blocks.members(pairs)].sum(axis=0)
                if counts[decision] and (path, decision) not in rules:
                    [rule] = draft.rules([path], counts[None])
                    alone = Counts(rule.covered, int(counts[decision]))
                    is_certain = not possible or lower(counts[None], draft.beta)[0, decision]
                    rules[path, decision] = replace(
                        rule, decision=labels[decision], alone=alone, possible=not is_certain
                    )
                    covered.append(counts)
    whole = np.array(covered, np.int64).reshape(-1, len(labels))
    return as_vote(draft, list(rules.values()), whole)


def _approximations(
    blocks: Blocks, decision: int, beta: Fraction, wanted: str
) -> Iterator[tuple[bool, Mask, Mask]]:
    """Whether the rules are only possible, the classes to cover, and those that they may match."""
    inside, touching = (each(blocks.counts, beta)[:, decision] for each in (lower, upper))
    certain, reach = blocks.enclosed(inside), blocks.reach(touching)
    if wanted != "possible":
        yield False, certain, inside
    if wanted == "possible" or (wanted == "both" and (touching != certain).any()):
        yield True, touching, reach


def local_covering(blocks: Blocks, goal: Mask, concept: Mask) -> list[Complex]:
    """Minimal complexes that match every class of the goal, and none outside the concept."""
    outside, left = blocks.as_set(~concept), Uncovered(blocks, goal)
    covering: list[tuple[Complex, Numbers]] = []
    times_covered = np.zeros(len(goal), np.int64)
    while pairs := _minimal(blocks, _grow(blocks, left, outside), outside):
        members = blocks.members(pairs)
        covering.append((pairs, members[goal[members]]))
        times_covered[members] += 1
        left.cover(members)

    needed = []
    for pairs, members in covering:
        if (times_covered[members] > 1).all():
            times_covered[members] -= 1
        else:
            needed.append(pairs)
    return needed


def _grow(blocks: Blocks, left: Uncovered, outside: int) -> Complex:
    """Add the pair that holds most of the goal, or the smallest of those, until none is outside."""
    pairs: Complex = []
    candidates = blocks.smallest_first
    while len(candidates) and (outside or not pairs):
        relevance = left.rows_by_pair(pairs)[candidates]
        if not relevance[place := relevance.argmax()]:
            break
        pairs.append(pair := int(candidates[place]))
        candidates = candidates[blocks.attribute[candidates] != blocks.attribute[pair]]
        outside &= blocks.block(pair)
    return pairs


def _minimal(blocks: Blocks, pairs: Complex, outside: int) -> Complex:
    """Drop each pair, in the order added, without which the others still match nothing outside."""
    later = list(accumulate(map(blocks.block, pairs[:0:-1]), and_, initial=outside))
    kept: Complex = []
    earlier = outside
    for pair in pairs:
        if earlier & later.pop() or not (kept or later):
            kept.append(pair)
            earlier &= blocks.block(pair)
    return kept
