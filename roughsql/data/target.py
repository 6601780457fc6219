"""The decision: a column or an expression, and its classes."""

import re
from dataclasses import dataclass

from sqlglot import exp

from roughsql.data.expressions import feature_value
from roughsql.data.source import Source
from roughsql.errors import RoughsqlError, suggest
from roughsql.model.feature import NUMBERS, TIMES, Feature
from roughsql.model.origin import Target
from roughsql.model.values import Value, rank, text_of
from roughsql_sql import names

MAX_CLASSES = 1000
# Beyond this many values, numbers with fractions are taken to be measurements.
_MEASURED = 20


@dataclass(frozen=True)
class Decision:
    target: Target
    node: exp.Expr


def find_target(source: Source, text: str, dialect: str | None = None) -> Decision:
    """The column of this name, or else the text as an expression."""
    is_name = source.find(text) or not re.search(r"""[<>=("']|\s(is|in|and|or)\s""", text, re.I)
    if is_name:
        column = source.settled(source.column(text, "--target"))
        node = feature_value(Feature(column, ordered=False), source.engine.dialect)
        target = Target(column.name, column.type, (column,))
    else:
        bound = source.expression(text, "--target", dialect)
        node, target = bound.node, Target(text, bound.result.type, bound.columns, expression=True)
    if target.type == "other":
        raise RoughsqlError(
            f"The target {text!r} holds no text, numbers or booleans. "
            "Choose another, or give an expression that does."
        )
    return Decision(target, node)


def check_classes(target: Target, counts: dict[Value, int]) -> None:
    """Refuse a target that has nothing to predict, or that is an amount."""
    labels = list(counts)
    if len(labels) == 1:
        raise RoughsqlError(
            f"The target {target.name!r} has one value, {labels[0]!r}, so there is nothing to tell "
            "apart. Choose another target, or loosen --where."
        )
    fractions = any(isinstance(label, float) and label % 1 for label in labels)
    sparse = len(labels) > sum(counts.values()) / 4
    measured = len(labels) > _MEASURED and (fractions or sparse or target.type in TIMES)
    if target.type in NUMBERS + TIMES and (measured or len(labels) > MAX_CLASSES):
        middle = names.literal(labels[len(labels) // 2], target.type).sql()
        name = target.name if target.expression else exp.to_identifier(target.name).sql()
        example = f"{name} > {middle}"
        quoted = f"'{example}'" if '"' in example else f'"{example}"'
        raise RoughsqlError(
            f"The target {target.name!r} is continuous, and rules predict classes. "
            f"Give a condition, such as --target {quoted}."
        )
    if len(labels) > MAX_CLASSES:
        raise RoughsqlError(
            f"The target {target.name!r} has over {MAX_CLASSES:,} values, which is the limit. "
            "Group them in an expression, or choose another target."
        )


def find_label(target: Target, labels: tuple[Value, ...], given: Value, flag: str) -> Value:
    """The class that a user means, who may type 1 for 1.0 or True for true."""
    typed = text_of(given)
    for label in labels:
        if text_of(label) == typed:
            return label
    for label in labels:
        if target.type == "boolean" and text_of(label) == typed.lower():
            return label
        is_number = target.type in NUMBERS and re.fullmatch(r"-?\d+(\.\d*)?", typed)
        if is_number and rank(label, target.type) == rank(typed, target.type):
            return label
    known = suggest(typed, map(text_of, labels))
    raise RoughsqlError(f"{flag} {typed!r} is no value of {target.name!r}. {known}")
