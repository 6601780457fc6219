"""Rules as the search holds them: conjunctions of tests, in one canonical form."""

from collections.abc import Iterable
from typing import TypeVar

from roughsql.miners.search.problem import Test

Rule = tuple[Test, ...]  # sorted, with at most one test for each attribute and operator
RuleList = tuple[Rule, ...]  # the first match decides; the default rule is implied
Part = TypeVar("Part")


def conjoin(rule: Rule, tests: Iterable[Test]) -> Rule:
    """The rule that also requires `tests`."""
    merged = {(test.attribute, test.op): test for test in rule}
    for test in tests:
        key = test.attribute, test.op
        merged[key] = _both(merged[key], test) if key in merged else test
    return tuple([merged[key] for key in sorted(merged)])


def _both(first: Test, second: Test) -> Test:
    codes = sorted({*first.codes, *second.codes})
    if first.op == "<=":
        codes = codes[:1]
    elif first.op == ">":
        codes = codes[-1:]
    elif first.op == "in":
        codes = [code for code in first.codes if code in second.codes]
    or_null = first.or_null and second.or_null
    if first.op == "in" and or_null and not codes:
        return Test(first.attribute, "is null")
    return Test(first.attribute, first.op, tuple(codes), or_null)


def without(parts: tuple[Part, ...], at: int) -> tuple[Part, ...]:
    """A rule without one test, or a list without one rule."""
    return parts[:at] + parts[at + 1 :]


def size(rule: Rule) -> int:
    """How many conditions the rule counts as."""
    return sum(test.size for test in rule)


def conditions(rules: RuleList) -> int:
    return sum(map(size, rules))
