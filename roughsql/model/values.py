"""Values as a model holds them: only what JSON can hold exactly."""

import math
from datetime import date
from decimal import Decimal
from typing import Any

import msgspec

Value = str | int | float | bool


class Frozen(msgspec.Struct, frozen=True, omit_defaults=True):
    """The base of a model's parts."""


def plain(value: Any) -> Any:
    """An engine's value as a model's. Dates, long decimals and infinities become strings."""
    if isinstance(value, float):
        # Adding zero turns -0.0, which engines group with 0.0, into 0.0.
        return value + 0.0 if math.isfinite(value) else str(Decimal(value))
    if isinstance(value, Decimal):
        if not value.is_finite():
            return str(value)
        if value == value.to_integral_value():
            return int(value)
        return float(value) if Decimal(repr(float(value))) == value else f"{value:f}"
    return str(value) if isinstance(value, date) else value


def text_of(value: Value) -> str:
    """A value as a JSON key, and as a user types it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def rank(value: Value, type: str) -> Any:
    """A sort key: text by code point, numbers by value, and dates, in ISO form, by time."""
    numeric = type in ("integer", "float", "real", "decimal")
    return Decimal(str(value)) if numeric else value
