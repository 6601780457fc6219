"""Exact counts of what rules decide, over a whole table."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from msgspec.structs import replace
from sqlglot import exp

from roughsql.data.expressions import Scope
from roughsql.data.table import DecisionTable
from roughsql.model.bulk import in_bulk
from roughsql.model.rules import Distribution, Rule, RuleSet
from roughsql.model.tree import enclosing
from roughsql.model.values import plain, text_of
from roughsql.scoring.assign import Output, Rows, assign, is_long, matching
from roughsql_sql import names, scoring

Counters = list[Counter[str]]

# Most of a huge model's rules get no row, and share this. Nothing may add to it.
_NONE = Counter[str]()


@dataclass(frozen=True)
class Tally:
    """For each rule: the rows that it decides, and all that it matches; and those held out."""

    decided: Counters
    held: Counters
    matched: Counters | None = None
    held_matched: Counters | None = None

    def training(self, index: int) -> Counter[str]:
        return self.decided[index] - self.held[index]


def tally(model: RuleSet, table: DecisionTable, alone: bool = False) -> Tally:
    """With `alone`, also count each rule's conditions by themselves."""
    scope, engine = Scope.of_rows(model.features), table.engine
    held = table.split is not None and table.side is None
    keep = [names.ref(name) for name in ["y", "w", *["h"] * held]]
    rows = Rows(table.rows(model.features), scope, engine.dialect, engine, in_order=False)
    by_trie = alone and not model.disjoint and (is_long(model) or not model.ordered)
    pairs = matching(model, rows, keep) if by_trie else None
    in_one_scan = alone and not model.disjoint and pairs is None
    matches = [scope.all_of(rule.conditions) for rule in model.rules] if in_one_scan else []
    if in_one_scan:
        keep += [names.ref(names.attribute(index)) for index in range(len(model.features))]

    assigned = assign(model, rows, keep, {"r": Output(range(len(model.rules)), "integer")})
    decided, held_out, matched = _count(model, table, assigned, held, matches)
    if pairs is not None:
        matched, held_matched, _ = _count(model, table, pairs, held)
        matched[-1] = _total(decided)
        return Tally(decided, held_out, matched, held_matched)
    if alone and model.disjoint:
        matched = _enclosed(model, decided)
    return Tally(decided, held_out, matched if alone else None)


@in_bulk()
def _count(
    model: RuleSet,
    table: DecisionTable,
    rows: exp.Select,
    held: bool,
    matches: Sequence[exp.Expr] = (),
) -> tuple[Counters, Counters, Counters]:
    """By rule: its rows, those of them held out, and the rows that meet each of `matches`."""
    whole, held_out = ([_NONE] * len(model.rules) for _ in range(2))
    matched = [Counter[str]() for _ in matches]
    key_of = cache(lambda label: text_of(plain(label)))
    query = scoring.tally(rows, ["r", "y"], table.weighted, held, matches)
    for rule, label, count, held_count, *match_counts in table.engine.run(query):
        key = key_of(label)
        for counters, found in ((whole, count), (held_out, held_count)):
            if found:
                counters[rule] = counters[rule] or Counter()
                counters[rule][key] += found
        for counter, found in zip(matched, match_counts, strict=True):
            counter[key] += found
    return whole, held_out, matched


def _enclosed(model: RuleSet, decided: Counters) -> Counters:
    """Disjoint rules match what they decide, and a fallback what the rules below it do too."""
    matched = list(decided)
    below: dict[int, Counters] = {}
    for index, outer in enumerate([*enclosing(model.rules), -1]):
        if index in below:
            matched[index] = _total([decided[index], *below.pop(index)])
        below.setdefault(outer, []).append(matched[index])
    return matched


def _total(parts: Iterable[Counter[str]]) -> Counter[str]:
    whole = Counter[str]()
    for part in parts:
        for key, count in part.items():
            whole[key] += count
    return whole


@in_bulk()
def with_counts(model: RuleSet, counted: Tally, keys: Sequence[str]) -> RuleSet:
    """The model with a tally's counts. `keys` are the labels' texts, in order."""
    place = {key: index for index, key in enumerate(keys)}

    @cache
    def shared(*items: tuple[str, int]) -> Distribution:
        return {
            key: count for key, count in sorted(items, key=lambda item: place[item[0]]) if count
        }

    def in_order(part: Counter[str]) -> Distribution:
        return shared(*part.items())

    def recounted(index: int, rule: Rule) -> Rule:
        decided, held, leads = in_order(counted.decided[index]), counted.held[index], None
        alone = rule.alone if not model.ordered else None
        if counted.matched:
            alone = model.counts(rule.decision, counted.matched[index])
        if not model.ordered and index < len(model.rules) - 1:
            leads = decided
            decided = in_order(counted.matched[index]) if counted.matched else rule.distribution
            held = counted.held_matched[index] if counted.held_matched else held
        holdout = model.counts(rule.decision, held) if model.holdout else None
        return replace(rule, distribution=decided, alone=alone, holdout=holdout, leads=leads)

    holdout = model.holdout
    if holdout:
        pairs = zip(model.rules, counted.held, strict=True)
        correct = sum(model.correct(rule.decision, held) for rule, held in pairs if held)
        holdout = replace(holdout, distribution=in_order(_total(counted.held)), correct=correct)
    return replace(
        model,
        rules=tuple(recounted(index, rule) for index, rule in enumerate(model.rules)),
        distribution=in_order(_total(counted.decided)),
        holdout=holdout,
    )
