"""Fit a list to a teacher's rows, where that promises more than the real rows' own list."""

from roughsql.miners.search.fit import shorten
from roughsql.miners.search.optimize import Optimizer, insert, peel
from roughsql.miners.search.prices import (
    LESSON_ERROR_WEIGHT,
    lesson_prices,
)
from roughsql.miners.search.problem import Classes
from roughsql.miners.search.rules import RuleList, conditions
from roughsql.miners.search.score import Score
from roughsql.miners.search.screen import narrow, renumber, telling
from roughsql.miners.search.space import Space
from roughsql.miners.search.teacher import Teacher

MAX_LESSON_ATTRIBUTES = 40
MAX_RULES = 17
OPTIMISM = 7.0  # the most squared error that one condition hides by fitting noise
# A list is nearly exact if this many more errors would still be this small a share of the rows.
SPARE_ERRORS, EXACT_SHARE = 15, 0.05
# The real rows refute a pupil whose loss on them is worse both by this much and by this factor.
REFUTING_NATS, REFUTING_RATIO = 40.0, 1.2


def beyond_teaching(score: Score, rules: RuleList) -> bool:
    """Whether the rows bear out a list so long, or so nearly exact, that a pupil would lose."""
    nearly_exact = score.errors(rules) + SPARE_ERRORS <= EXACT_SHARE * score.totals.sum()
    return len(rules) > MAX_RULES or bool(nearly_exact)


def beats(teacher: Teacher, score: Score, rules: RuleList) -> bool:
    """Whether the list is ahead of the forest by more than overfitting can explain."""
    counts = score.counts(rules)
    squared_error = counts.sum() - ((counts**2).sum(axis=1) / counts.sum(axis=1).clip(1)).sum()
    return bool(squared_error + OPTIMISM * conditions(rules) < teacher.squared_error())


def distill(lesson: Classes, score: Score, strict: Score, own: RuleList) -> RuleList:
    """The list fitted to the teacher's rows, unless the real rows refute it."""
    if score.limits.focus is not None or score.limits.cost is not None:
        return own  # the forest's decisions know nothing of either
    kept = telling(lesson, MAX_LESSON_ATTRIBUTES)
    lesson = narrow(lesson, kept)
    prices = lesson_prices(lesson, int(score.totals.sum()))
    pupil = Score(Space(lesson), lesson.scale, score.limits, prices, LESSON_ERROR_WEIGHT)
    if not pupil.space.tests:
        return own
    optimizer = Optimizer(pupil)
    _, rules = shorten(pupil, optimizer.explore(optimizer.descend(peel(pupil))))
    # A segment that never wins the forest's vote can still be plain in the real rows.
    rules = insert(strict, score.lawful(renumber(rules, kept)), list(own))
    bar = score.loss(score.lawful(own))
    refuted = score.loss(rules) > max(bar + REFUTING_NATS, bar * REFUTING_RATIO)
    return own if refuted or not rules else rules
