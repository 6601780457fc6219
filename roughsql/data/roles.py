"""Which columns become features, and why the others are left out."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from roughsql.data.source import Source
from roughsql.errors import RoughsqlError
from roughsql.model.feature import NUMBERS, Column, Feature
from roughsql.options.table import ColumnOptions

# Below these many rows, distinct values are no sign of anything.
_KEY_ROWS = 10
_NEAR_UNIQUE_ROWS = 50
_NEAR_UNIQUE_SHARE = 0.9
# Serial numbers still look serial when some rows have been deleted.
_SERIAL_GAPS = 1.5
_KEY_NAME = re.compile(r"(?i:(^|[\W_])(id|key|no|nr|num|number|index))$|[a-z](Id|ID)$")


@dataclass(frozen=True)
class Candidates:
    """Features by type and by the user's choice. `forced` ones stay whatever they hold."""

    features: tuple[Feature, ...]
    forced: frozenset[str]
    left_out: dict[str, str]


@dataclass(frozen=True)
class Profile:
    """What a feature holds, in a table or a sample. Only ordered ones have `low` and `high`."""

    present: int
    nulls: int
    distinct: int
    low: Any = None
    high: Any = None


def choose_features(
    source: Source, options: ColumnOptions, timezone: str | None, taken: Collection[Column]
) -> Candidates:
    """Features from the columns that are not `taken` by the target or the weight."""
    chosen = source.named(options.columns, "--columns")
    excluded = source.named(options.exclude, "--exclude")
    codes = source.named(options.categorical, "--categorical")
    features: list[Feature] = []
    left_out = {}
    for column in source.columns:
        if column in taken or column in excluded or (chosen and column not in chosen):
            continue
        source.settled(column)
        if column.type != "other":
            ordered = column.type not in ("text", "boolean") and column not in codes
            zone = (timezone or "UTC") if column.type == "timestamptz" else None
            features.append(Feature(column, ordered, timezone=zone))
        elif chosen:
            raise RoughsqlError(
                f"No rule can test {column.name!r}, which is a {column.stored}. "
                "Take it out of --columns, or unpack it in a SELECT."
            )
        else:
            left_out[column.name] = f"no rule can test a {column.stored}"
    return Candidates(tuple(features), frozenset(column.name for column in chosen), left_out)


def objection(feature: Feature, profile: Profile, table_rows: int) -> str | None:
    """Why a feature would only mislead a miner, if it would."""
    if profile.present == 0:
        return "it is empty"
    if profile.distinct == 1 and profile.nulls == 0:
        return "it has one value"
    unique = profile.distinct == profile.present >= _KEY_ROWS
    if not feature.ordered:
        if unique:
            return "it is a key"
        near = profile.distinct >= _NEAR_UNIQUE_SHARE * profile.present
        return (
            "nearly every value differs" if near and profile.present >= _NEAR_UNIQUE_ROWS else None
        )
    if unique and feature.type in NUMBERS and _is_numeric_key(feature, profile, table_rows):
        return "it is a key"
    return None


def _is_numeric_key(feature: Feature, profile: Profile, table_rows: int) -> bool:
    if profile.low % 1 or profile.high % 1:
        return False
    serial = profile.present <= profile.high - profile.low + 1 <= _SERIAL_GAPS * table_rows
    return serial or bool(_KEY_NAME.search(feature.name))
