"""Reading a saved model, and refusing one that cannot be trusted."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from roughsql.errors import RoughsqlError
from roughsql.files import PathLike
from roughsql.model.bulk import in_bulk
from roughsql.model.condition import Condition, Interval
from roughsql.model.edits import Checksum, Checksums, accept_edits
from roughsql.model.feature import NUMBERS
from roughsql.model.rules import Distribution, Rule, RuleSet, conditions_of
from roughsql.model.values import text_of

FORMAT = "roughsql model"
VERSION = 1


class _Header(msgspec.Struct):
    format: str = ""
    version: int = 0


class _Texts(msgspec.Struct, gc=False):
    where: str = ""


@in_bulk()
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
    parts = msgspec.json.decode(data, type=dict[str, msgspec.Raw])
    rules, wheres = _rules(msgspec.json.decode(parts.get("rules", b"[]"), type=list[msgspec.Raw]))
    model = msgspec.json.decode(msgspec.json.encode({**parts, "rules": []}), type=RuleSet)
    saved = msgspec.json.decode(parts.get("checksums", b"null"), type=Checksums | None)
    model = accept_edits(replace(model, rules=tuple(rules)), wheres, saved)
    _check(model)
    return model


def _rules(texts: list[msgspec.Raw]) -> tuple[list[Rule], Checksum]:
    """One at a time, so that all rules share their equal conditions and counts."""
    read_rule, read_texts = msgspec.json.Decoder(Rule).decode, msgspec.json.Decoder(_Texts).decode
    shared: dict[Condition, Condition] = {}
    counts: dict[tuple[tuple[str, int], ...], Distribution] = {}
    rules: list[Rule] = []
    wheres = Checksum()
    for text in texts:
        try:
            rule = read_rule(text)
            wheres.add(read_texts(text).where)
            conditions = tuple(map(shared.setdefault, rule.conditions, rule.conditions))
        except msgspec.ValidationError as error:
            raise ValueError(str(error).replace("`$", f"`$.rules[{len(rules)}]")) from error
        except TypeError as error:
            raise ValueError(f"in rule {len(rules) + 1}, a value is not a plain one") from error
        distribution = counts.setdefault(tuple(rule.distribution.items()), rule.distribution)
        rules.append(replace(rule, conditions=conditions, distribution=distribution))
    return rules, wheres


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
    for number, rule in enumerate(model.rules, 1):
        counts = rule.distribution | rule.basis | (rule.leads or {})
        if text_of(rule.decision) not in decisions or not keys.issuperset(counts):
            raise ValueError(f"rule {number} names a class that is not among its labels")
        if min(counts.values(), default=1) <= 0:
            raise ValueError(f"rule {number} has a count that is not above 0")
    for condition in conditions_of(model.rules):
        if fault := _fault(model, condition):
            number = [condition in rule.conditions for rule in model.rules].index(True) + 1
            raise ValueError(f"in rule {number}, {fault}")
    if not model.edited and not model.outcomes:
        raise ValueError("its rules decide no row")
    if model.tree and not 0 < model.tree.leaves <= len(model.rules):
        raise ValueError("its tree does not fit its rules")


def _fault(model: RuleSet, condition: Condition) -> str | None:
    if unknown := [name for name in condition.features if name not in model.feature]:
        return f"{unknown[0]!r} is no column of its table"
    many, none = condition.op.endswith("in"), condition.op.endswith("null")
    is_list = isinstance(condition.value, tuple)
    if many != is_list or none == bool(condition.values) or (condition.joint and not many):
        return f"{condition.op!r} has the wrong number of values"
    if condition.joint and {len(cells) for cells in condition.values} != {len(condition.features)}:
        return f"a tuple does not have one value for each of {condition.feature}"
    for name, values in zip(condition.features, _values_by_feature(condition), strict=True):
        type = model.feature[name].type
        if unsuited := [value for value in values if not _suits(value, type)]:
            return f"{unsuited[0]!r} does not suit {name!r}, whose type is {type}"
    return None


def _values_by_feature(condition: Condition) -> Iterator[Sequence[Any]]:
    if not condition.joint:
        yield condition.values
        return
    for cells in zip(*condition.values, strict=True):
        ends = (
            (each.low, each.high) if isinstance(each, Interval) else (each,) for each in set(cells)
        )
        yield [value for pair in ends for value in pair if value is not None]


def _suits(value: Any, type: str) -> bool:
    if isinstance(value, bool) or type == "boolean":
        return isinstance(value, bool) and type == "boolean"
    if type in NUMBERS and isinstance(value, str):
        return value.lstrip("-").replace(".", "", 1).isdigit() or value.lstrip("-") == "Infinity"
    return isinstance(value, int | float if type in NUMBERS else str)
