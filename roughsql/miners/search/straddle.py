"""Undo the rules that only patch a bin which a true threshold falls inside.

Such a bin is a mixture of its two neighbours, and a large table pays for a rule of its own.
Refining the threshold on the raw values is the real remedy, so the bin's rows are set aside and
the list is polished without them.
"""

import numpy as np

from roughsql.miners.search.optimize import polish
from roughsql.miners.search.problem import Test
from roughsql.miners.search.rows import Bits
from roughsql.miners.search.rules import Rule, RuleList, without
from roughsql.miners.search.score import Score

MAX_ROUNDS = 3


def unpatch(score: Score, rules: RuleList) -> tuple[Score, RuleList]:
    """A score that leaves out the straddling rows, and the list polished under it."""
    for _ in range(MAX_ROUNDS):
        among = score.among & ~_straddling(score, rules)
        if np.array_equal(among, score.among) or not among.any():
            break
        score = score.restricted(among)
        rules = polish(score, score.lawful(rules))
    return score, rules


def _straddling(score: Score, rules: RuleList) -> Bits:
    """The rows of each mixed bin that the list cuts on both sides."""
    space = score.space
    cuts = [
        (test.attribute, test.codes[0], without(rule, at))
        for rule in rules
        for at, test in enumerate(rule)
        if test.op in ("<=", ">")
        and space.attributes[test.attribute].distinct > space.attributes[test.attribute].size
    ]
    edges = {(attribute, edge) for attribute, edge, _ in cuts}
    found = np.zeros_like(score.among)
    for attribute, edge, stem in cuts:
        for code, other_edge in ((edge, edge - 1), (edge + 1, edge + 1)):
            if (attribute, other_edge) in edges:
                found |= _mixed_rows(score, stem, attribute, code)
    return found


def _mixed_rows(score: Score, stem: Rule, attribute: int, code: int) -> Bits:
    """The stem's rows in one bin, if their decisions lie between those of the next bins."""
    space = score.space
    context = space.cover(tuple(test for test in stem if test.attribute != attribute))
    upto = space.covers([(Test(attribute, "<=", (code + step,)),) for step in (-2, -1, 0, 1)])
    bins = upto[1:] & ~upto[:-1] & context
    counts = space.rows.count(bins)
    below, inside, above = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    rows: Bits = bins[1]
    return rows if (inside - below) @ (above - inside) > 0 else np.zeros_like(rows)
