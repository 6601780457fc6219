"""Statements that make, describe and drop tables, and the parsing of a user's own SQL."""

import re

import sqlglot
from sqlglot import exp

from roughsql_sql.names import identifier, number, ref, table
from roughsql_sql.nodes import everything, ordering, select, window


def create_temporary(name: exp.Table, query: exp.Query) -> exp.Expr:
    temporary = exp.Properties(expressions=[exp.TemporaryProperty()])
    return exp.Create(this=name, kind="TABLE", expression=query, properties=temporary)


def create(name: exp.Table, query: exp.Query, replace: bool = False) -> exp.Expr:
    return exp.Create(this=name, kind="TABLE", expression=query, replace=replace)


def drop(name: exp.Table, kind: str = "TABLE") -> exp.Expr:
    return exp.Drop(tables=[name], kind=kind, exists=True)


def attach_read_only(path: str, name: str) -> list[exp.Expr]:
    """Make a DuckDB file the current database, under a name that is not one of DuckDB's own."""
    alias = identifier(
        f"{name}_db" if name.lower() in ("main", "memory", "system", "temp") else name
    )
    file = exp.Alias(this=exp.Literal.string(path), alias=alias)
    read_only = exp.AttachOption(this=exp.Var(this="READ_ONLY"))
    return [exp.Attach(this=file, expressions=[read_only]), exp.Use(this=exp.Table(this=alias))]


def table_kinds() -> exp.Select:
    return select([ref("table_name"), ref("table_type")], table("information_schema.tables"))


def arrival_order() -> exp.Expr:
    """Each row's number from 0, in the order in which the engine reads them."""
    return exp.Sub(this=window(exp.RowNumber()), expression=number(1))


def sorted_by_all(source: exp.Expr, width: int) -> exp.Select:
    query = everything(source)
    query.set("order", ordering([number(position + 1) for position in range(width)]))
    return query


def is_query(text: str) -> bool:
    """Whether a user's text is a query, not a table's name."""
    return bool(re.match(r"\s*(\(|--|/\*|(select|with|from|values)[\s(*])", text, re.IGNORECASE))


def parse_query(text: str, dialect: str) -> exp.Query:
    """One SELECT. Raises a SqlglotError on anything else."""
    statements = [each for each in sqlglot.parse(text, dialect=dialect) if each]
    query = statements[0] if len(statements) == 1 else None
    if not isinstance(query, exp.Query) or query.find(exp.DML, exp.DDL, exp.Into):
        raise sqlglot.ParseError("only one SELECT is allowed")
    return query


def parse_expression(text: str, dialect: str) -> exp.Expr:
    """One expression. Raises a SqlglotError on anything else."""
    parsed = sqlglot.parse_one(text, dialect=dialect, into=exp.Condition)
    if not isinstance(parsed, exp.Condition) or parsed.find(exp.DML, exp.DDL):
        raise sqlglot.ParseError("only one expression is allowed")
    return parsed


def in_exact_case(name: exp.Table) -> exp.Table:
    """The name with every part quoted, so that no engine folds its letters."""
    parts = {key: identifier(part.name) for key, part in name.args.items() if part}
    return exp.Table(**parts)
