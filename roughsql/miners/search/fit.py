"""Fit a list to the real rows, and cut it down to what is sure and readable."""

import numpy as np

from roughsql.miners.search.boxes import boxes
from roughsql.miners.search.optimize import Optimizer, insert, peel, polish
from roughsql.miners.search.prices import roughness
from roughsql.miners.search.rows import SAMPLE_ROWS
from roughsql.miners.search.rules import RuleList, conditions
from roughsql.miners.search.score import Score
from roughsql.miners.search.straddle import unpatch

READABLE_CONDITIONS = 60
PRICE_STEP, MAX_STEPS = 1.09, 11
MIN_ROUGHNESS = 2.0  # worth a fresh start
FLUKE_NATS = 3.0  # a condition that saves less than this beyond its naming price barely pays
MAX_FLUKES = 2
BOX_ROWS = 4 * SAMPLE_ROWS  # of fewer, the beam reads enough
MAX_BOXES = 4


def fit(score: Score) -> tuple[Score, RuleList]:
    """The list of least loss that a bounded effort finds, and the score that it ended with."""
    score, rules = unpatch(score, Optimizer(score).descend(peel(score)))
    if _too_long(score, rules) and (factors := roughness(score.space)).max() > MIN_ROUGHNESS:
        score = score.repriced(score.prices * factors)
        score.space.work = 0
        rules = Optimizer(score).descend(peel(score))
    score, rules = unpatch(score, with_boxes(score, Optimizer(score).explore(rules)))
    return shorten(score, rules)


def with_boxes(score: Score, rules: RuleList) -> RuleList:
    """Add the small segments that the beam has overlooked among the default rule's many rows."""
    for _ in range(MAX_BOXES):
        rest = score.decided(rules)[-1]
        if np.bitwise_count(rest).sum() < BOX_ROWS:
            break
        longer = insert(score, rules, boxes(score.space, rest))
        if longer == rules:
            break
        rules = polish(score, longer)
    return rules


def shorten(score: Score, rules: RuleList) -> tuple[Score, RuleList]:
    """Raise the prices, a step at a time, while the list is too long to read."""
    for _ in range(MAX_STEPS):
        if not _too_long(score, rules):
            break
        score = score.repriced(score.prices * PRICE_STEP)
        rules = polish(score, rules)
    return score, rules


def _too_long(score: Score, rules: RuleList) -> bool:
    return conditions(rules) > max(READABLE_CONDITIONS, 2 * score.limits.max_rules)


def without_flukes(score: Score, rules: RuleList, strict: Score) -> RuleList:
    """Drop the conditions that barely pay, if there are no more of them than chance supplies."""
    firm = polish(score.repriced(np.maximum(score.prices, strict.prices + FLUKE_NATS)), rules)
    return firm if firm and 0 < conditions(rules) - conditions(firm) <= MAX_FLUKES else rules
