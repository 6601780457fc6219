"""Moving each threshold from its bin's edge to the best place among the raw values."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlglot import exp

from roughsql.data.expressions import Scope
from roughsql.data.sample import Sample, by_family
from roughsql.miners.rulelist.codebooks import Codebook
from roughsql.miners.rulelist.rounding import threshold_between
from roughsql.miners.search import Classes, Test, probabilities
from roughsql.model.condition import Condition, on
from roughsql.model.values import plain
from roughsql_sql import thresholds as sql

# In a larger sample, only the values within two bins of a threshold are counted.
_WHOLE_UP_TO = 4_000
# A rounder threshold may move this share of the sample, if it loses this little log likelihood.
_SLACK_SHARE = 0.0005
_SLACK_NATS = 6.0


@dataclass(frozen=True)
class Threshold:
    rule: int
    place: int
    book: Codebook
    test: Test

    def edge(self, offset: int) -> Any:
        """The bin edge this far from the threshold's own, if there is one."""
        index = self.test.codes[0] - 1 + offset
        return self.book.values[index] if 0 <= index < len(self.book.values) else None


def refine(
    sample: Sample, books: Sequence[Codebook], classes: Classes, rules: Sequence[Sequence[Test]]
) -> list[tuple[Condition, ...]]:
    """The rules in the user's terms, with round thresholds that suit the raw values best."""
    conditions = [[books[test.attribute].condition(test) for test in rule] for rule in rules]
    thresholds = [
        Threshold(rule, place, books[test.attribute], test)
        for rule, tests in enumerate(rules)
        for place, test in enumerate(tests)
        if test.op in ("<=", ">")
    ]
    log_share = np.log(probabilities(_first_match_counts(classes, rules)))
    slack = int(_SLACK_SHARE * sample.size)
    for threshold, stakes in list(_stakes(sample, thresholds, conditions, log_share)):
        conditions[threshold.rule][threshold.place] = _place(threshold, stakes, slack)
    return [tuple(rule) for rule in conditions]


def _first_match_counts(classes: Classes, rules: Sequence[Sequence[Test]]) -> NDArray[np.int64]:
    winner = np.full(len(classes.count), len(rules))
    for index, rule in reversed(list(enumerate(rules))):
        winner[np.all([test.meets(classes.codes[test.attribute]) for test in rule], 0)] = index
    counts = np.zeros((len(rules) + 1, len(classes.scale)), np.int64)
    np.add.at(counts, (winner, classes.decision), classes.count)
    return counts


# For each value: its rows, and the log likelihood that they gain if the threshold's rule has them.
Stakes = list[tuple[Any, int, float]]


def _stakes(
    sample: Sample,
    thresholds: Sequence[Threshold],
    conditions: Sequence[Sequence[Condition]],
    log_share: NDArray[np.float64],
) -> Iterator[tuple[Threshold, Stakes]]:
    table = sample.table
    scope = Scope.of_rows(table.features)
    ranked = sql.ranked_rows(sample.rows, [scope.all_of(rule) for rule in conditions])
    class_of = {label: index for index, label in enumerate(table.labels)}
    shares = log_share.tolist()
    for indexes in by_family([each.book.feature for each in thresholds]):
        family = [thresholds[index] for index in indexes]
        values = [_at_stake(each, conditions[each.rule], scope, sample.size) for each in family]
        rules = [each.rule for each in family]
        found: list[dict[Any, list[Any]]] = [defaultdict(lambda: [0, 0.0]) for _ in family]
        counted = table.engine.run(
            sql.contested_values(table.engine.dialect, ranked, values, rules)
        )
        # Sorted, the sums do not depend on the order in which the engine's threads finished.
        for index, value, label, rival, count in sorted(counted):
            decision, entry = class_of[plain(label)], found[index][value]
            entry[0] += count
            entry[1] += count * (shares[rules[index]][decision] - shares[rival][decision])
        for threshold, stakes in zip(family, found, strict=True):
            yield threshold, [(value, rows, gain) for value, (rows, gain) in stakes.items()]


def _at_stake(threshold: Threshold, rule: Sequence[Condition], scope: Scope, size: int) -> exp.Expr:
    tests = [each for place, each in enumerate(rule) if place != threshold.place]
    feature = threshold.book.feature
    if size > _WHOLE_UP_TO:
        low, high = threshold.edge(-2), threshold.edge(2)
        tests += [] if low is None else [on(feature, ">=", plain(low))]
        tests += [] if high is None else [on(feature, "<", plain(high))]
    return sql.at_stake(threshold.rule, [scope.test(each) for each in tests], threshold.book.value)


def _place(threshold: Threshold, stakes: Stakes, slack: int) -> Condition:
    """The best cut within the two bins that meet at the threshold. Cut i lies before value i."""
    values = [value for value, _, _ in stakes]
    wants_low = threshold.test.op == "<="
    gain = np.cumsum([0.0, *(each if wants_low else -each for _, _, each in stakes)])
    passed = np.cumsum([0, *(rows for _, rows, _ in stakes)])

    def cut_at(edge: Any, otherwise: int) -> int:
        return otherwise if edge is None else sum(value < edge for value in values)

    now = cut_at(threshold.edge(0), 0)
    first = min(now, cut_at(threshold.edge(-1), 0) + 1)
    last = max(now, cut_at(threshold.edge(1), len(values)) - 1)
    best = max(range(first, last + 1), key=lambda cut: (round(gain[cut], 9), -abs(cut - now)))
    near = (gain >= gain[best] - _SLACK_NATS) & (np.abs(passed - passed[best]) <= slack)
    start = stop = best
    while start > first and near[start - 1]:
        start -= 1
    while stop < last and near[stop + 1]:
        stop += 1

    # With no contested value on one side, the neighbouring bin's edge bounds the gap.
    low = values[start - 1] if start else threshold.edge(-1)
    high = values[stop] if stop < len(values) else threshold.edge(1 if values else 0)
    profile, feature = threshold.book.profile, threshold.book.feature
    low, high = profile.low if low is None else low, profile.high if high is None else high
    if not low < high:
        return threshold.book.condition(threshold.test)
    return threshold_between(feature, low, high, wants_low, threshold.test.or_null)
