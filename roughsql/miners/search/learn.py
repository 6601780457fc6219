"""The steps of the search."""

import numpy as np

from roughsql.miners.search.optimize import Optimizer, insert, peel, polish
from roughsql.miners.search.prices import (
    LESSON_ERROR_WEIGHT,
    error_weight,
    lesson_prices,
    naming_prices,
    roughness,
    working_prices,
)
from roughsql.miners.search.problem import Classes, Limits, Test
from roughsql.miners.search.rules import RuleList, conditions
from roughsql.miners.search.score import Score
from roughsql.miners.search.screen import narrow, renumber, telling
from roughsql.miners.search.space import Space
from roughsql.miners.search.straddle import unpatch
from roughsql.miners.search.teacher import Teacher, teachable

MAX_ATTRIBUTES = 256
MAX_LESSON_ATTRIBUTES = 40
READABLE_CONDITIONS = 60
FLUKE_NATS, MAX_FLUKES = 3.0, 2
MIN_EVIDENCE = 3.0  # nats beyond the naming price
MIN_SKILL = 4.0  # three standard deviations: on noise, the z-score's is about 1.4
OPTIMISM = 7.0  # the most squared error that one condition hides by fitting noise
SURE_ROWS, SURE_SHARE = 15, 0.05
REFUTING_NATS, REFUTING_RATIO = 40.0, 1.2


def search(classes: Classes, limits: Limits) -> list[tuple[Test, ...]]:
    """A rule list in which the first match decides. The default rule is implied."""
    if not classes.attributes or len(np.unique(classes.decision[classes.count > 0])) < 2:
        return []
    kept = telling(classes, MAX_ATTRIBUTES)
    space = Space(narrow(classes, kept))
    if not space.tests:
        return []
    score = Score(
        space, classes.scale, limits, working_prices(classes)[kept], error_weight(classes, limits)
    )
    strict = score.repriced(naming_prices(classes)[kept])

    rules = _without_flukes(*_fit(score), strict)
    proven = strict.evidence(rules) > MIN_EVIDENCE
    if teachable(classes) and not (proven and _nearly_exact(score, rules)):
        teacher = Teacher(classes)
        if not proven and teacher.skill() < MIN_SKILL:
            return []
        if not (proven and _beats(teacher, score, rules)):
            rules = _taught(narrow(teacher.lesson(), kept), score, strict, rules)
    elif not proven:
        return []
    rules = tuple(tuple(map(space.plainest, rule)) for rule in score.lawful(rules))
    return list(renumber(rules, kept))


def _fit(score: Score) -> tuple[Score, RuleList]:
    """The list of least loss that a bounded effort finds, and the score that it ended with."""
    score, rules = unpatch(score, Optimizer(score).descend(peel(score)))
    if _too_long(score, rules) and (scatter := roughness(score.space)).max() > 2:
        score = score.repriced(score.prices * scatter)
        rules = Optimizer(score).descend(peel(score))
    score, rules = _shorten(score, rules)
    rules = Optimizer(score).explore(rules)
    return _shorten(*unpatch(score, rules))


def _too_long(score: Score, rules: RuleList) -> bool:
    return conditions(rules) > max(READABLE_CONDITIONS, 2 * score.limits.max_rules)


def _shorten(score: Score, rules: RuleList) -> tuple[Score, RuleList]:
    """Raise the prices, up to threefold, while the list is too long to read."""
    for _ in range(8):
        if not _too_long(score, rules):
            break
        score = score.repriced(score.prices * 1.15)
        rules = polish(score, rules)
    return score, rules


def _without_flukes(score: Score, rules: RuleList, strict: Score) -> RuleList:
    """Drop the conditions that barely pay, if there are no more of them than chance supplies."""
    firm = polish(score.repriced(np.maximum(score.prices, strict.prices + FLUKE_NATS)), rules)
    return firm if firm and 0 < conditions(rules) - conditions(firm) <= MAX_FLUKES else rules


def _nearly_exact(score: Score, rules: RuleList) -> bool:
    """Whether the list errs so seldom, on so many rows, that a forest has nothing to teach."""
    counts = score.counts(rules)
    errors = counts.sum() - counts.max(axis=1).sum()
    return bool(errors + SURE_ROWS <= SURE_SHARE * counts.sum())


def _beats(teacher: Teacher, score: Score, rules: RuleList) -> bool:
    """Whether the list is ahead of the forest by more than overfitting can explain."""
    counts = score.counts(rules)
    squared_error = counts.sum() - ((counts**2).sum(axis=1) / counts.sum(axis=1).clip(1)).sum()
    return bool(squared_error + OPTIMISM * conditions(rules) < teacher.squared_error())


def _taught(lesson: Classes, score: Score, strict: Score, own: RuleList) -> RuleList:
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
    _, rules = _shorten(pupil, optimizer.explore(optimizer.descend(peel(pupil))))
    # A segment that never wins the forest's vote can still be plain in the real rows.
    rules = insert(strict, score.lawful(renumber(rules, kept)), list(own))
    bar = score.loss(score.lawful(own))
    return own if score.loss(rules) > max(bar + REFUTING_NATS, bar * REFUTING_RATIO) else rules
