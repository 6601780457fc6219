"""The one builder that applies rules to rows: for prediction, recounts and exported SQL."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlglot import exp

from roughsql.data.expressions import Scope
from roughsql.engines.base import Engine
from roughsql.model.rules import RuleSet
from roughsql_sql import names, scoring


@dataclass(frozen=True)
class Output:
    """A column to add: its value for each rule, and their type."""

    values: Sequence[names.Value]
    type: str


@dataclass(frozen=True)
class Rows:
    """The rows to decide. Exported SQL has a dialect but no engine."""

    source: exp.Expr
    scope: Scope
    dialect: str
    engine: Engine | None = None


def assign(
    model: RuleSet, rows: Rows, keep: Sequence[exp.Expr], added: Mapping[str, Output]
) -> exp.Select:
    """Each row's `keep`, with the `added` values of the rule that decides it."""
    columns = {name: as_case(model, rows.scope, output) for name, output in added.items()}
    return scoring.with_columns(rows.source, keep, columns)


def as_case(model: RuleSet, scope: Scope, output: Output) -> exp.Expr:
    tests = [scope.all_of(rule.conditions) for rule in model.rules[:-1]]
    values = [names.literal(value, output.type) for value in output.values]
    chosen = scoring.first_match(tests, values)
    # Engines read 0.25 as a decimal.
    return names.cast(chosen, "float") if output.type in ("float", "real") else chosen
