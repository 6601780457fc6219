"""The shapes of a column's texts, such as 9,999.99 or 99/99/9999, over all of its rows."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from roughsql.engines.base import Engine
from roughsql.model.feature import Cleaning
from roughsql_sql import nodes, texts

# What stands for a missing value among numbers, dates and booleans. Among text, it is text.
MISSING = (
    *("", "?", "-", "--", "\u2013", "\u2014", ".", "na", "n/a", "n.a.", "<na>", "nat", "\\n"),
    *("null", "none", "nil", "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
)
NOT_FINITE = ("nan", "inf", "+inf", "-inf", "infinity", "+infinity", "-infinity")
TRUTHS = ("true", "false")
_TALL = 200_000
_MELTED_CELLS = 2_000_000
_PEEKED_ROWS = 1000


@dataclass(frozen=True)
class Shape:
    """`low` and `high` are the least and the greatest of its texts, trimmed."""

    text: str
    leading_zero: bool
    padding: int
    rows: int
    distinct: int
    low: str
    high: str

    @property
    def word(self) -> str | None:
        """The text itself, if it is one of the words that were looked for."""
        return self.low if self.text.startswith(texts.WORD) else None


@dataclass(frozen=True)
class Reading:
    """One way to read a column's texts, and the rows that it fails on, with one of their texts."""

    type: str
    cleaning: Cleaning
    failures: int = 0
    example: str = ""
    # The decimal mark or the order of dates that it assumes, if it assumes one.
    convention: str | None = None


def find_shapes(
    engine: Engine,
    table: exp.Expr,
    rows: int,
    names: Sequence[str],
    nulls: Sequence[str],
    weight: exp.Expr | None,
) -> dict[str, list[Shape]]:
    """Each column's shapes, the commonest first."""
    found: dict[str, list[Shape]] = {name: [] for name in names}
    for batch in batches(names, rows):
        repeating = rows <= _TALL or _repeats(engine, table, batch[0])
        values = texts.values(table, batch, repeating, weight)
        for index, *facts in engine.run(texts.shapes(values, words(nulls))):
            found[batch[index]].append(Shape(*facts))
    for shapes in found.values():
        shapes.sort(key=lambda shape: (-shape.rows, shape.low))
    return found


def words(nulls: Sequence[str]) -> list[str]:
    """The texts that matter as they are, and not by their shape. In lower case."""
    return [*MISSING, *NOT_FINITE, *TRUTHS, *(each.lower() for each in nulls)]


def batches(names: Sequence[str], rows: int) -> list[Sequence[str]]:
    """The columns for each query: many of a short table, and one of a tall one."""
    step = 1 if rows > _TALL else _MELTED_CELLS // max(1, rows)
    return [names[start : start + step] for start in range(0, len(names), step)]


def _repeats(engine: Engine, table: exp.Expr, name: str) -> bool:
    """Whether a column has so few values that grouping them first will save time."""
    first = engine.run(texts.as_texts(nodes.relation(table), [name]).limit(_PEEKED_ROWS))
    return len(set(first)) < 0.8 * _PEEKED_ROWS
