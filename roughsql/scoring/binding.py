"""Matching a model's columns to those of another table."""

from collections.abc import Sequence

from msgspec.structs import replace

from roughsql.data.source import Source
from roughsql.errors import RoughsqlError, suggest
from roughsql.model.feature import NUMBERS, TIMES, Column
from roughsql.model.rules import RuleSet


def bind(model: RuleSet, source: Source) -> RuleSet:
    """The model, with its features reading this source's columns."""
    matches = match_columns([feature.column for feature in model.features], source)
    features = (
        replace(feature, column=replace(column, name=feature.column.name))
        for feature, column in zip(model.features, matches, strict=True)
    )
    return replace(model, features=tuple(features))


def match_columns(wanted: Sequence[Column], source: Source) -> list[Column]:
    """The source's columns of the same names. One error names all that are missing or changed."""
    matches, faults = [], []
    for column in wanted:
        found = source.find(column.name)
        if found is None:
            near = suggest(column.name, (each.name for each in source.columns))
            hint = f" ({near[0].lower()}{near[1:]})" if near.startswith("Did") else ""
            faults.append(f"{column.name!r} is missing{hint}")
        elif _kind(found) != _kind(column):
            faults.append(f"{column.name!r} holds {_kind(found)}, not {_kind(column)}")
        else:
            matches.append(found)
    if faults:
        raise RoughsqlError(
            f"The model cannot read {source.origin.name}: {'; '.join(dict.fromkeys(faults))}. "
            "Give its columns the names and types that the model was mined with."
        )
    return matches


def _kind(column: Column) -> str:
    if column.type in NUMBERS:
        return "numbers"
    if column.type in TIMES:
        return "dates"
    return {"text": "text", "boolean": "booleans"}.get(column.type, column.stored)
