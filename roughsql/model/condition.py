"""Conditions, and what follows from them."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

from msgspec.structs import force_setattr, replace

from roughsql.model.feature import Feature, Part, feature_name
from roughsql.model.values import Frozen, Value, rank

# "is true" and its opposite are only for SQL that a user wrote.
Op = Literal[
    "=",
    "!=",
    "in",
    "not in",
    "<",
    "<=",
    ">",
    ">=",
    "is null",
    "is not null",
    "is true",
    "is not true",
]

_PAIRS: tuple[tuple[Op, Op], ...] = (
    ("=", "!="),
    ("in", "not in"),
    ("<", ">="),
    ("<=", ">"),
    ("is null", "is not null"),
    ("is true", "is not true"),
)
OPPOSITE = {one: other for pair in _PAIRS for one, other in (pair, pair[::-1])}
_NULL = -1


class Condition(Frozen, frozen=True):
    """A test of one feature. NULL fails it, unless `or_null` is set."""

    column: str
    op: Op
    value: Any = None
    or_null: bool = False
    part: Part | None = None

    def __post_init__(self) -> None:
        if isinstance(self.value, list):
            force_setattr(self, "value", tuple(self.value))

    @property
    def feature(self) -> str:
        return feature_name(self.column, self.part)

    @property
    def values(self) -> tuple[Value, ...]:
        if self.value is None:
            return ()
        return self.value if isinstance(self.value, tuple) else (self.value,)

    @property
    def size(self) -> int:
        """A set of k values counts as k conditions."""
        return max(1, len(self.values))

    def negated(self) -> "Condition":
        """The condition that exactly the other rows meet, NULLs included."""
        return replace(self, op=OPPOSITE[self.op], or_null=bool(self.values) and not self.or_null)


def on(feature: Feature, op: Op, value: Any = None, or_null: bool = False) -> Condition:
    """A condition on a feature. A set of one value becomes a comparison."""
    if op in ("in", "not in") and len(value) == 1:
        op, value = "=" if op == "in" else "!=", value[0]
    return Condition(feature.column.name, op, value, or_null, feature.part)


def compatible(conditions: Sequence[Condition], type: str) -> bool:
    """Whether some value, or NULL, meets all of these conditions on one feature."""
    named = sorted({rank(value, type) for each in conditions for value in each.values})
    # The named values cut the line into cells: odd ones are the values, even ones the gaps.
    cell_of = {value: 2 * index + 1 for index, value in enumerate(named)}
    cells = set(range(_NULL, 2 * len(named) + 1))
    for each in conditions:
        cells = _meeting(each, cells, [cell_of[rank(value, type)] for value in each.values])
    return bool(cells)


def _meeting(condition: Condition, cells: Iterable[int], named: list[int]) -> set[int]:
    def meets(cell: int) -> bool:
        if cell == _NULL:
            return condition.or_null or condition.op == "is null"
        match condition.op:
            case "=" | "in" | "is null":
                return cell in named
            case "!=" | "not in" | "is not null":
                return cell not in named
            case "<" | "<=":
                return cell < named[0] + (condition.op == "<=")
            case _:
                return cell > named[0] - (condition.op == ">=")

    return set(filter(meets, cells))
