"""The loss of a rule list, in nats: misfit plus a price for each condition."""

from collections.abc import Sequence

import numpy as np

from roughsql.miners.search.knobs import K
from roughsql.miners.search.problem import Limits
from roughsql.miners.search.rows import Bits, Floats
from roughsql.miners.search.space import Rule, RuleList, Space

BATCH_WORDS = 1 << 17


class Score:
    def __init__(self, space: Space, scale: Floats, limits: Limits) -> None:
        self.space, self.scale, self.limits = space, scale, limits
        totals = space.rows.totals
        self.prior = K.alpha * (0.5 * totals / totals.sum() + 0.5 / len(totals))
        self.prices = np.maximum(K.a * space.naming + K.b * np.log(totals.sum()) + K.c, 0.5)
        self._prices: dict[Rule, float] = {}
        self._weights = scale / scale.max()
        self._cost = None
        if limits.cost is not None and limits.cost.max() > 0:
            self._cost = limits.cost / limits.cost.max()

    def price(self, rule: Rule) -> float:
        if rule not in self._prices:
            tests = [self.space.test(number) for number in rule]
            price = K.rule + sum(
                self.prices[test.attribute] * test.size
                + 0.1 * test.or_null
                + 0.01 * (test.op == "not in")
                for test in tests
            )
            most = self.limits.max_conditions
            fits = most is None or sum(test.size for test in tests) <= most
            self._prices[rule] = float(price) if fits else np.inf
        return self._prices[rule]

    def row_losses(self, counts: Floats) -> Floats:
        """What a row of each decision loses under a rule with these counts."""
        smoothed = counts + self.prior
        losses = np.log(smoothed.sum(axis=-1, keepdims=True) / smoothed)
        weighted = counts * self._weights
        if self._cost is None:
            wrong = weighted.argmax(axis=-1)[..., None] != np.arange(len(self.prior))
        else:
            wrong = self._cost.T[(weighted @ self._cost).argmin(axis=-1)]
        return losses + K.err * wrong * self._weights

    def misfit(self, counts: Floats) -> Floats:
        n = counts @ np.ones(len(self.prior))
        own = np.maximum(counts - K.loo, 0) + self.prior
        log_loss = n * np.log(np.maximum(n - K.loo, 0) + K.alpha) - (
            counts * np.log(own)
        ) @ np.ones(len(self.prior))
        weighted = counts * self._weights
        if self._cost is None:
            errors = counts @ self._weights - weighted.max(axis=-1)
        else:
            errors = (weighted @ self._cost).min(axis=-1)
        return log_loss + K.err * errors

    def allowed(self, counts: Floats):
        allowed = counts @ self.scale >= max(self.limits.min_support, 1e-9)
        focus = self.limits.focus
        if focus is not None:
            totals = self.space.rows.totals
            allowed &= counts[..., focus] * totals.sum() > counts.sum(axis=-1) * totals[focus]
        return allowed

    def decided(self, rules: RuleList) -> Bits:
        """The rows that each rule decides, the default last."""
        covers = np.array([self.space.cover(rule) for rule in (*rules, ())])
        covers[1:] &= ~np.bitwise_or.accumulate(covers[:-1], axis=0)
        return covers

    def loss(self, rules: RuleList) -> float:
        counts = self.space.rows.count(self.decided(rules))
        if len(rules) >= self.limits.max_rules or not self.allowed(counts[:-1]).all():
            return np.inf
        return float(self.misfit(counts).sum()) + sum(map(self.price, rules))

    def insertions(self, rules: RuleList, candidates: Sequence[Rule]) -> Floats:
        """The loss of the list with each candidate (rows) put at each position (columns)."""
        rows = self.space.rows
        decided = self.decided(rules)
        covers = np.array([self.space.cover(rule) for rule in candidates])
        step = max(1, BATCH_WORDS // decided.size)
        taken = np.concatenate(
            [rows.count(covers[i : i + step, None] & decided) for i in range(0, len(covers), step)]
        )
        counts = rows.count(decided)
        own, left = _from_here_on(taken), counts - taken
        before = self.misfit(counts)
        losses = before.sum() + _from_here_on(self.misfit(left) - before) + self.misfit(own)
        # A rule left with no rows is dropped.
        prices = np.array([*map(self.price, rules), 0.0])
        emptied = ~left.any(axis=-1)
        losses += prices.sum() - _from_here_on(emptied * prices)
        losses += np.array([self.price(rule) for rule in candidates])[:, None]
        broken = ~(self.allowed(left) | emptied)
        broken[:, -1] = False
        was_broken = ~self.allowed(counts) & counts.any(axis=-1)
        losses[
            (_from_here_on(broken) > 0) | ~self.allowed(own) | (np.cumsum(was_broken) > was_broken)
        ] = np.inf
        return losses

    def tidy(self, rules: RuleList) -> RuleList:
        used = self.decided(rules).any(axis=1)
        return tuple(rule for rule, kept in zip(rules, used) if kept)


def _from_here_on(values):
    return values[:, ::-1].cumsum(axis=1)[:, ::-1]
