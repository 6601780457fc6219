"""What a model's features held when it was mined, and what is new in a later table."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace
from sqlglot import exp

from roughsql.data.expressions import feature_value
from roughsql.data.source import Source
from roughsql.data.table import DecisionTable
from roughsql.model.feature import Feature, Seen
from roughsql.model.values import plain, rank
from roughsql.notes import count_of, warn
from roughsql_sql import names, nodes, scoring
from roughsql_sql.predicates import predicate

# A feature with more values than this expects new ones, and a model does not list them.
MAX_LISTED = 1000


def survey(table: DecisionTable, features: Sequence[Feature]) -> tuple[Feature, ...]:
    """The features with what they hold, over all of the table's rows."""
    listed = [each for each in features if not each.ordered and each.type not in ("float", "real")]
    others = [each for each in features if each not in listed]
    seen = dict(zip(listed + others, _values(table, listed) + _gaps(table, others), strict=True))
    return tuple(replace(each, seen=seen[each]) for each in features)


def _values(table: DecisionTable, features: Sequence[Feature]) -> list[Seen]:
    if not features:
        return []
    columns = [names.attribute(index) for index in range(len(features))]
    query = scoring.distinct_values(table.rows(features), columns, MAX_LISTED + 1)
    found = defaultdict(list)
    for index, *values in table.engine.run(query):
        found[index].append(plain(values[index]))
    seen = []
    for index, feature in enumerate(features):
        present = [value for value in found[index] if value is not None]
        present.sort(key=lambda value: rank(value, feature.type))
        whole = len(found[index]) <= MAX_LISTED
        seen.append(Seen(tuple(present), None in found[index]) if whole else Seen(nulls=True))
    return seen


def _gaps(table: DecisionTable, features: Sequence[Feature]) -> list[Seen]:
    if not features:
        return []
    dialect = table.engine.dialect
    values = [feature_value(each, dialect, guard) for each in features for guard in (True, False)]
    [missing] = table.engine.run(scoring.null_counts(table.rows_of(values), len(values)))
    pairs = zip(missing[::2], missing[1::2], strict=True)
    return [Seen(nulls=with_nans > 0, nans=with_nans > nulls) for with_nans, nulls in pairs]


def warn_of_unseen(source: Source, features: Sequence[Feature]) -> None:
    """Say which of the rules' features hold values, or NULLs, that the model never saw."""
    checks: list[tuple[Feature, exp.Expr, exp.Expr]] = []
    for each in features:
        value = feature_value(each, source.engine.dialect)
        if each.seen and each.seen.values:
            checks.append((each, value, predicate(value, each.type, "not in", each.seen.values)))
        if each.seen and not each.seen.nulls:
            checks.append((each, value, nodes.is_null(value)))
    if not checks:
        return
    query = scoring.unseen_counts(source.relation.node, [check[1:] for check in checks])
    [found] = source.engine.run(query)
    for (feature, _, _), count, example in zip(checks, found[::2], found[1::2], strict=True):
        rows = count_of(count, "row")
        if count and example is None:
            warn(
                f"{feature.name!r} is missing in {rows}, and never was when the model was mined. "
                "A missing value meets only conditions that name it."
            )
        elif count:
            warn(
                f"{feature.name!r} holds values that the model never saw in {rows}, such as "
                f"{example!r}. They meet only != and not in."
            )
