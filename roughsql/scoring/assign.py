"""The one builder that applies rules to rows: for prediction, recounts and exported SQL.

A short model is a CASE. A long one is a trie in lookup tables, which rows walk by joins.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from roughsql.data.codebooks import Intervals
from roughsql.data.expressions import Scope
from roughsql.data.lookups import Typed, lookup_table
from roughsql.engines.base import Engine
from roughsql.errors import RoughsqlError
from roughsql.model.bulk import in_bulk
from roughsql.model.rules import RuleSet
from roughsql.scoring.trie import Coding, Trie, codings_of
from roughsql_sql import codes, frontier, names, scoring, walks

# Beyond this many comparisons, joins are quicker than a CASE, and the SQL is shorter.
CASE_COMPARISONS = 500
# A bare expression has no joins to turn to.
MAX_COMPARISONS = 100_000
_LISTED_VALUES = 64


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
    # Counts need no order, and restoring it after joins takes a sort.
    in_order: bool = True


def assign(
    model: RuleSet, rows: Rows, keep: Sequence[exp.Expr], added: Mapping[str, Output]
) -> exp.Select:
    """Each row's `keep`, with the `added` values of the rule that decides it."""
    if codings := is_long(model) and codings_of(model):
        return _by_joins(model, codings, rows, keep, added)
    if rows.engine and len(added) > 1:
        # Its columns are known here, so the rules can be tested once for all outputs.
        rule = as_case(model, rows.scope, Output(range(len(model.rules)), "integer"))
        values = {name: _literals(output) for name, output in added.items()}
        return scoring.with_outputs(rows.source, keep, rule, values)
    columns = {name: as_case(model, rows.scope, output) for name, output in added.items()}
    return scoring.with_columns(rows.source, keep, columns)


def is_long(model: RuleSet) -> bool:
    # A vote's CASE has each test three times.
    repeats = 1 if model.ordered else 3
    return model.method != "list" and model.comparisons * repeats > CASE_COMPARISONS


def matching(model: RuleSet, rows: Rows, keep: Sequence[exp.Expr]) -> exp.Select | None:
    """A row's `keep` once for each rule `r` that it matches, the last aside, if a trie can tell."""
    if len(model.rules) == 1 or not (codings := codings_of(model)):
        return None
    keyed, matches = _walk(model, codings, rows, every=True)
    return walks.with_matches(keyed, keep, matches)


def as_case(model: RuleSet, scope: Scope, output: Output) -> exp.Expr:
    if model.comparisons > MAX_COMPARISONS:
        raise RoughsqlError(
            f"One CASE would make {model.comparisons:,} comparisons, and the limit is "
            f"{MAX_COMPARISONS:,}. --format sql joins lookup tables instead, for a model as it was "
            "mined; --min-support and --max-rules give fewer rules."
        )
    tests = [scope.all_of(rule.conditions) for rule in model.rules[:-1]]
    values = [names.literal(value, output.type) for value in output.values]
    if model.ordered:
        chosen = scoring.first_match(tests, values)
    else:
        chosen = scoring.vote(tests, values, *_ballots(model))
    # Engines read 0.25 as a decimal.
    return names.cast(chosen, "float") if output.type in ("float", "real") else chosen


def _literals(output: Output) -> list[exp.Expr]:
    values = [names.literal(value, output.type) for value in output.values]
    is_float = output.type in ("float", "real")
    return [names.cast(value, "float") for value in values] if is_float else values


def _ballots(model: RuleSet) -> tuple[list[int], list[int]]:
    """For each rule but the last: its decision's place among the labels, and its votes."""
    place = {label: index for index, label in enumerate(model.labels)}
    voters = model.rules[:-1]
    # A rule that a user added has no votes of its own.
    return [place.get(rule.decision, 0) for rule in voters], [rule.votes or 1 for rule in voters]


def _by_joins(
    model: RuleSet,
    codings: Sequence[Coding],
    rows: Rows,
    keep: Sequence[exp.Expr],
    added: Mapping[str, Output],
) -> exp.Select:
    # Exported SQL keeps the order only in DuckDB: elsewhere, a table has none.
    in_order = rows.in_order and (rows.engine is not None or rows.dialect == "duckdb")
    read = replace(rows, source=walks.numbered_rows()) if in_order else rows
    keyed, matches = _walk(model, codings, read, every=not model.ordered)
    last = len(model.rules) - 1
    if model.ordered:
        decided = walks.first_rules(keyed, matches)
    else:
        ballots = dict(
            zip(("voter", "decision", "votes"), (range(last), *_ballots(model)), strict=True)
        )
        table = _lookup(rows, {name: (values, "integer") for name, values in ballots.items()})
        decided = walks.elected_rules(keyed, matches, table)
    column_of = {name: f"roughsql_output{place}" for place, name in enumerate(added)}
    outputs: dict[str, Typed] = {"roughsql_index": (range(last + 1), "integer")}
    outputs |= {column_of[name]: (each.values, each.type) for name, each in added.items()}
    query = walks.with_outputs(keyed, keep, decided, _lookup(rows, outputs), column_of, last)
    return walks.in_order(rows.dialect, query, rows.source) if in_order else query


@in_bulk()
def _walk(
    model: RuleSet, codings: Sequence[Coding], rows: Rows, every: bool
) -> tuple[walks.Keyed, exp.Select]:
    trie = Trie(model, codings, every)
    coded = [_code(each, place, rows) for place, each in enumerate(codings)]
    words = frontier.pack([code for _, code in coded], trie.fields)
    keyed = walks.Keyed(rows.source, [join for join, _ in coded if join], words)
    levels = []
    for steps in trie.levels():
        columns = steps.T if rows.engine else steps.T.tolist()
        named = zip(walks.STEP_COLUMNS, columns, strict=True)
        levels.append(_lookup(rows, {name: (column, "integer") for name, column in named}))
    return keyed, walks.walk(rows.dialect, keyed, levels, len(model.rules) - 1)


def _code(coding: Coding, place: int, rows: Rows) -> tuple[exp.Join | None, exp.Expr]:
    """A row's code for a feature, and the join that it needs if the codes are many."""
    value, type = rows.scope.operands[coding.feature.name].value, coding.feature.type
    other = coding.size - 1
    if coding.cuts:
        book = Intervals(coding.feature, nulls=True, cuts=coding.values)
        if not book.is_looked_up or rows.engine is None:
            return None, book.code(rows.dialect, value)
        table, _ = book.codes(rows.engine, rows.source, value)
    elif len(coding.values) <= _LISTED_VALUES:
        code = codes.value_code(rows.dialect, value, coding.values, type, nulls=True)
        return None, walks.or_else(code, other)
    else:
        places = range(len(coding.values))
        table = _lookup(rows, {"v": (coding.values, type), "code": (places, "integer")})
    return walks.looked_up(value, table, place, coding.null, other)


def _lookup(rows: Rows, columns: Mapping[str, Typed]) -> exp.Select:
    return lookup_table(rows.engine, rows.dialect, columns)
