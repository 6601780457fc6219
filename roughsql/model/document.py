"""Reading a saved model, and refusing one that cannot be trusted."""

from pathlib import Path
from typing import Any

import msgspec

from roughsql.errors import RoughsqlError
from roughsql.files import PathLike
from roughsql.model.condition import Condition
from roughsql.model.edits import Checksums, accept_edits
from roughsql.model.feature import NUMBERS
from roughsql.model.rules import RuleSet
from roughsql.model.values import text_of

FORMAT = "roughsql model"
VERSION = 1


class _Header(msgspec.Struct):
    format: str = ""
    version: int = 0


class _SavedRule(msgspec.Struct, gc=False):
    where: str = ""


class _Derived(msgspec.Struct):
    rules: list[_SavedRule]
    checksums: Checksums | None = None


def read_model(path: PathLike) -> RuleSet:
    try:
        data = Path(path).expanduser().read_bytes()
    except OSError as error:
        raise RoughsqlError(
            f"Could not open the model {path}: {error.strerror}. "
            "Give a file that `roughsql mine --out` saved."
        ) from error
    try:
        return _decode(data.removeprefix(b"\xef\xbb\xbf"), path)
    except (msgspec.MsgspecError, ValueError) as error:
        raise RoughsqlError(
            f"{path} is damaged, or is not a model: {error}. Restore it, or mine it again."
        ) from error


def _decode(data: bytes, path: PathLike) -> RuleSet:
    header = msgspec.json.decode(data, type=_Header)
    if header.format != FORMAT or header.version < 1:
        raise ValueError("it has no roughsql format and version")
    if header.version > VERSION:
        raise RoughsqlError(
            f"{path} has format version {header.version}, and this roughsql reads up to "
            f"{VERSION}. Upgrade roughsql to open it."
        )
    model = msgspec.json.decode(data, type=RuleSet)
    derived = msgspec.json.decode(data, type=_Derived)
    model = accept_edits(model, (rule.where for rule in derived.rules), derived.checksums)
    _check(model)
    return model


def _check(model: RuleSet) -> None:
    if not model.rules or model.rules[-1].conditions:
        raise ValueError("its last rule must have no condition")
    keys = set(map(text_of, model.labels))
    if model.rows <= 0 or not keys >= set(model.distribution):
        raise ValueError("its distribution does not fit its labels")
    if any(each.column.sql for each in model.features):
        raise ValueError("a feature holds SQL")
    if model.focus is not None and model.focus not in model.labels:
        raise ValueError("its focus is not among its labels")
    decisions = keys if model.focus is None else {*keys, f"not {text_of(model.focus)}"}
    checked: set[Condition] = set()
    for number, rule in enumerate(model.rules, 1):
        if text_of(rule.decision) not in decisions or not keys >= set(rule.distribution):
            raise ValueError(f"rule {number} names a class that is not among its labels")
        if min(rule.distribution.values(), default=1) <= 0:
            raise ValueError(f"rule {number} has a count that is not above 0")
        for condition in rule.conditions:
            if fault := _fault(model, condition, checked):
                raise ValueError(f"in rule {number}, {fault}")


def _fault(model: RuleSet, condition: Condition, checked: set[Condition]) -> str | None:
    try:
        if condition in checked:
            return None
    except TypeError:
        return f"the value for {condition.feature!r} is not a plain one"
    checked.add(condition)
    if condition.feature not in model.feature:
        return f"{condition.feature!r} is no column of its table"
    many, none = condition.op.endswith("in"), condition.op.endswith("null")
    if many != isinstance(condition.value, tuple) or none == bool(condition.values):
        return f"{condition.op!r} has the wrong number of values"
    type = model.feature[condition.feature].type
    if not all(_suits(value, type) for value in condition.values):
        return f"{condition.value!r} does not suit {condition.feature!r}, whose type is {type}"
    return None


def _suits(value: Any, type: str) -> bool:
    if isinstance(value, bool) or type == "boolean":
        return isinstance(value, bool) and type == "boolean"
    if type in NUMBERS and isinstance(value, str):
        return value.lstrip("-").replace(".", "", 1).isdigit() or value.lstrip("-") == "Infinity"
    return isinstance(value, int | float if type in NUMBERS else str)
