"""Attribute reduction, then value reduction (Li and Gui, 2008)."""

from collections.abc import Iterator
from operator import add
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from roughsql.data.census import Partition, ranked
from roughsql.data.table import DecisionTable
from roughsql.errors import RoughsqlError
from roughsql.measures import Counts, Mask, lower, settled
from roughsql.miners.base import Found
from roughsql.miners.exact.drafting import Drafting
from roughsql.miners.exact.frontier import Numbers
from roughsql.miners.exact.voting import as_vote
from roughsql.miners.policy import Policy
from roughsql.model.bulk import in_bulk
from roughsql.model.tree import Path
from roughsql.notes import progress
from roughsql.options import Options
from roughsql.rough.reducts import one_reduct

MAX_CLASSES = 2_000_000
# The work is the classes compared, summed over the distinct sets of conditions tried.
MAX_WORK = 2_000_000_000


class Alike(NamedTuple):
    """The classes whose rules have `kept` the same of the first `tried` attributes.

    `near` lists them and the others that agree with one of them on the kept attributes.
    `is_own` tells the two apart, and `key` numbers those attributes' values.
    """

    tried: int
    kept: tuple[int, ...]
    near: Numbers
    is_own: Mask
    key: Numbers


@in_bulk()
def mine_reduct(table: DecisionTable, policy: Policy, options: Options) -> Found:
    draft = Drafting(table, policy, options)
    reduct = sorted(one_reduct(draft.coded.universe, options))
    progress.step("Reducing values", 0.5, 0.5)
    codes, counts = draft.classes(reduct, MAX_CLASSES)
    paths: list[Path] = []
    covered = []
    for rules in _reduce_values(codes, _decision_sets(counts, draft)):
        # Equal rules are merged, and each counts all the rows that it covers.
        _, first = np.unique(rules.key[rules.is_own], return_index=True)
        own = rules.near[rules.is_own][first]
        merged: list[Path] = [()] * len(own)
        for place in rules.kept:
            branches = draft.branches(reduct[place], codes[own, place])
            merged = list(map(add, merged, branches))
        paths += merged
        covered.append(np.zeros((len(own), counts.shape[1]), np.int64))
        np.add.at(covered[-1], rules.key, counts[rules.near])
    whole = np.concatenate(covered)
    return as_vote(draft, draft.rules(paths, whole), whole)


def _decision_sets(counts: Counts, draft: Drafting) -> Numbers:
    """A number for each class's set of decisions. A settled class has only its majority."""
    occur = np.where(settled(counts, draft.beta)[:, None], lower(counts, draft.beta), counts > 0)
    return _suffixes(np.packbits(occur, axis=1))[0]


def _reduce_values(codes: NDArray[Any], decisions: Numbers) -> Iterator[Alike]:
    """Drop, in column order, each condition that keeps out no other set of decisions."""
    classes, width = codes.shape
    later = _suffixes(codes)
    pending = [
        Alike(0, (), np.arange(classes), np.ones(classes, bool), np.zeros(classes, np.int64))
    ]
    work = 0
    while pending:
        rules = pending.pop()
        tried, kept, near, is_own, key = rules
        if tried == width:
            yield rules
            continue
        if (work := work + len(near)) > MAX_WORK:
            raise RoughsqlError(
                f"Value reduction is past its limit of {MAX_WORK:,} comparisons: noise has made "
                f"the reduct {width} columns wide. Lower --precision, or use --method peel."
            )
        needed = _is_mixed(key, later[tried + 1][near], decisions[near], is_own)
        if (is_own & ~needed).any():
            pending.append(_narrowed(tried + 1, kept, near, is_own & ~needed, key))
        if needed.any():
            finer = _combined(key, codes[near, tried]).of
            pending.append(_narrowed(tried + 1, (*kept, tried), near, needed, finer))


def _is_mixed(key: Numbers, rest: Numbers, decisions: Numbers, is_own: Mask) -> Mask:
    """The own classes that agree on both keys with a class of another set of decisions."""
    places = np.flatnonzero(np.isin(rest, rest[is_own]))
    mixed = np.zeros(len(key), bool)
    mixed[places] = _combined(key[places], rest[places]).varies(decisions[places])
    return mixed & is_own


def _narrowed(
    tried: int, kept: tuple[int, ...], near: Numbers, is_own: Mask, key: Numbers
) -> Alike:
    is_used = np.zeros(len(key), bool)
    is_used[key[is_own]] = True
    still = np.flatnonzero(is_used[key])
    return Alike(tried, kept, near[still], is_own[still], (np.cumsum(is_used) - 1)[key[still]])


def _suffixes(codes: NDArray[Any]) -> list[Numbers]:
    """For each column, and past the last: a number for a row's values from there on."""
    found = [np.zeros(len(codes), np.int64)]
    for column in codes.T[::-1]:
        found.append(_combined(found[-1], column).of)
    return found[::-1]


def _combined(key: Numbers, codes: NDArray[Any]) -> Partition:
    """A number for each distinct pair, counting from 0."""
    size = int(codes.max()) + 1
    return ranked(key * size + codes, (int(key.max()) + 1) * size)
