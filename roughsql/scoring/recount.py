"""Exact counts of what rules decide, over a whole table."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from roughsql.data.expressions import Scope
from roughsql.data.table import DecisionTable
from roughsql.model.rules import Distribution, Rule, RuleSet
from roughsql.model.values import plain, text_of
from roughsql.scoring.assign import Output, Rows, assign
from roughsql_sql import names, scoring


@dataclass(frozen=True)
class Tally:
    """For each rule: the rows that it decides, those of them held out, and all that it matches."""

    decided: list[Counter[str]]
    held: list[Counter[str]]
    matched: list[Counter[str]] | None

    def training(self, index: int) -> Counter[str]:
        return self.decided[index] - self.held[index]


def tally(model: RuleSet, table: DecisionTable, alone: bool = False) -> Tally:
    """Count in one scan. With `alone`, also count each rule's conditions by themselves."""
    scope = Scope.of_rows(model.features)
    held = table.split is not None and table.side is None
    keep = ["y", "w", *["h"] * held]
    matches = [scope.all_of(rule.conditions) for rule in model.rules] if alone else []
    if alone:
        keep += map(names.attribute, range(len(model.features)))
    rows = Rows(table.rows(model.features), scope, table.engine.dialect, table.engine)
    place = Output(range(len(model.rules)), "integer")
    assigned = assign(model, rows, [names.ref(name) for name in keep], {"r": place})
    query = scoring.tally(assigned, ["r", "y"], table.weighted, held, matches)

    def counters() -> list[Counter[str]]:
        return [Counter() for _ in model.rules]

    counted = Tally(counters(), counters(), counters() if alone else None)
    for rule, label, count, held_count, *matching in table.engine.run(query):
        key = text_of(plain(label))
        counted.decided[rule][key] += count
        counted.held[rule][key] += held_count
        for matched, match_count in zip(counted.matched or (), matching, strict=True):
            matched[key] += match_count
    return counted


def with_counts(model: RuleSet, counted: Tally, keys: Sequence[str]) -> RuleSet:
    """The model with a tally's counts. `keys` are the labels' texts, in order."""

    def in_order(parts: Iterable[Counter[str]]) -> Distribution:
        whole: Counter[str] = Counter()
        for part in parts:
            whole.update(part)
        return {key: whole[key] for key in keys if whole[key]}

    def recounted(index: int, rule: Rule) -> Rule:
        held = model.counts(rule.decision, counted.held[index]) if model.holdout else None
        alone = model.counts(rule.decision, counted.matched[index]) if counted.matched else None
        distribution = in_order([counted.decided[index]])
        return replace(rule, distribution=distribution, alone=alone, holdout=held)

    return replace(
        model,
        rules=tuple(recounted(index, rule) for index, rule in enumerate(model.rules)),
        distribution=in_order(counted.decided),
        holdout=model.holdout and replace(model.holdout, distribution=in_order(counted.held)),
    )
