"""A model's columns, features and conditions as SQL expressions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlglot import exp

from roughsql.model.condition import Cell, Condition, Interval
from roughsql.model.feature import Column, Feature
from roughsql_sql import features as sql
from roughsql_sql import forms, names, nodes, statements
from roughsql_sql.predicates import any_tuple, predicate, within

# NaN fails these as NULL does, so they need no guard against it.
_FALSE_FOR_NAN = ("<", "<=", "=", "in")
_PLAIN_TEXT = ("", "VARCHAR", "TEXT", "STRING")


def column_value(column: Column, dialect: str) -> exp.Expr:
    """A column as it was read."""
    if column.sql:
        return statements.parse_expression(column.sql, dialect)
    stored = names.column(column.name)
    if column.cleaning:
        return sql.cleaned(stored, column.type, column.cleaning.trim, column.cleaning.nulls)
    return stored


def feature_value(feature: Feature, dialect: str, nan_as_null: bool = True) -> exp.Expr:
    """What a rule tests, in a type that compares alike on every engine."""
    column = feature.column
    value = column_value(column, dialect)
    if "COLLATE" in column.stored:
        value = forms.exact_text(dialect, value)
    elif column.type == "real" or (column.type == "text" and column.stored not in _PLAIN_TEXT):
        value = names.cast(value, column.type)
    if column.type == "timestamptz":
        value = forms.local_time(dialect, value, feature.timezone or "UTC")
    if nan_as_null and column.type in ("float", "real"):
        value = sql.without_nan(dialect, value)
    if nan_as_null and column.type == "decimal":
        value = forms.decimal_without_nan(dialect, value)
    return value


@dataclass(frozen=True)
class Operand:
    value: exp.Expr
    type: str
    unguarded: exp.Expr


class Scope:
    """How some query reaches each feature, by name."""

    def __init__(self, operands: dict[str, Operand]) -> None:
        self.operands = operands

    @classmethod
    def of_source(cls, features: Iterable[Feature], dialect: str, as_seen: bool = False) -> "Scope":
        """Over a source's own columns. `as_seen` guards against NaN only where it was seen."""
        operands = {}
        for each in features:
            guard = not as_seen or each.seen is None or each.seen.nans
            unguarded = feature_value(each, dialect, nan_as_null=False)
            operands[each.name] = Operand(feature_value(each, dialect, guard), each.type, unguarded)
        return cls(operands)

    @classmethod
    def of_rows(cls, features: Iterable[Feature]) -> "Scope":
        """Over `DecisionTable.rows` of these features."""
        refs = ((each, names.ref(names.attribute(index))) for index, each in enumerate(features))
        return cls({each.name: Operand(ref, each.type, ref) for each, ref in refs})

    def test(self, condition: Condition) -> exp.Expr:
        if condition.joint:
            return self._joint_test(condition)
        operand = self.operands[condition.feature]
        safe = condition.op in _FALSE_FOR_NAN and not condition.or_null
        value = operand.unguarded if safe else operand.value
        return predicate(value, operand.type, condition.op, condition.value, condition.or_null)

    def all_of(self, conditions: Sequence[Condition]) -> exp.Expr:
        return nodes.all_of([self.test(each) for each in conditions])

    def _joint_test(self, condition: Condition) -> exp.Expr:
        operands = [self.operands[name] for name in condition.features]
        tuples = [list(map(_in_cell, operands, cells)) for cells in condition.values]
        return any_tuple(tuples, negated=condition.op == "not in")


def _in_cell(operand: Operand, cell: Cell) -> exp.Expr:
    if isinstance(cell, Interval):
        return within(operand.value, operand.type, cell.low, cell.high)
    return predicate(operand.value, operand.type, "is null" if cell is None else "=", cell)
