"""From a column as it is stored to the value that rules test."""

from collections.abc import Sequence

from sqlglot import exp

from roughsql_sql.names import cast, string
from roughsql_sql.nodes import case


def cleaned(stored: exp.Expr, type: str, trim: bool, nulls: Sequence[str]) -> exp.Expr:
    """Read a column's text as `type`. It also runs where the column has that type already."""
    value: exp.Expr = cast(stored, "text")
    if trim:
        value = exp.Trim(this=value)
    if len(nulls) == 1:
        value = exp.Nullif(this=value, expression=string(nulls[0]))
    elif nulls:
        missing = exp.In(this=value, expressions=[string(text) for text in nulls])
        value = case([(missing, exp.Null())], value)
    return value if type == "text" else cast(value, type)


def without_nan(dialect: str, value: exp.Expr) -> exp.Expr:
    """NaN as NULL. Engines otherwise rank it above every number."""
    if dialect == "sqlite":  # it stores NaN as NULL
        return value
    if dialect in ("bigquery", "trino"):  # NaN is not equal to itself there
        return case([(exp.IsNan(this=value), exp.Null())], value)
    return exp.Nullif(this=value, expression=cast(string("NaN"), "float"))
