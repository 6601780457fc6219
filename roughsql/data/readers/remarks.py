"""Columns that are read as written, though they may have been meant otherwise."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from sqlglot import exp

from roughsql.data.expressions import column_value
from roughsql.engines.base import Engine
from roughsql.model.feature import Column
from roughsql_sql import texts
from roughsql_sql.predicates import predicate

_TYPED_ALIKE = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")
_DATE_NAME = re.compile(r"(?i:(^|[\W_])(date|datum|day|time|at|on))$|(?i:^date)|[a-z]Date$")
_PEEKED_ROWS = 20
# Days since 1900, as a spreadsheet counts them: 1982 to 2063.
_SERIALS = (30_000, 60_000)
_FAR_OFF = "2040-01-01"


def respellings(engine: Engine, table: exp.Expr, names: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Columns in which two labels differ only as slips of typing do."""
    spellings: dict[tuple[int, str], set[str]] = defaultdict(set)
    for index, value, _ in engine.run(texts.values(table, names, repeating=True)):
        if value and (label := value.strip(texts.BLANKS)):
            spellings[index, _folded(label)].add(label)
    for (index, _), labels in sorted(spellings.items(), reverse=True):
        if len(labels) > 1:
            one, other = sorted(labels)[:2]
            shown = ascii if unicodedata.normalize("NFC", one) == other else repr
            yield (
                names[index],
                f"{names[index]!r} holds both {shown(one)} and {shown(other)}, which count as "
                "different values. If they mean the same, spell them alike.",
            )


def _folded(label: str) -> str:
    plain = unicodedata.normalize("NFKC", label).translate(_TYPED_ALIKE).casefold()
    return " ".join(plain.split()).removesuffix(".")


def short_dates(
    engine: Engine, table: exp.Expr, column: Column, orders: Collection[str | None]
) -> Iterator[tuple[str, str]]:
    """A column of dates that leave their century open, or that fit several `orders`."""
    format = (column.cleaning and column.cleaning.format) or ""
    said = []
    if "%y" in format:
        is_late = predicate(column_value(column, "duckdb"), column.type, ">=", _FAR_OFF)
        if engine.run(texts.count_where(table, is_late)) != [(0,)]:
            said.append(
                f"In {column.name!r}, the years 40 to 68 are read as 2040 to 2068. "
                "If they are 1940 to 1968, save the years in four digits."
            )
    # DuckDB tries the year first, then the day, then the month.
    if re.match(r"%d.%m.%y", format) or (format.startswith("%m") and len(orders) > 1):
        option = "dateformat" if column.type == "date" else "timestampformat"
        said.append(
            f"DuckDB by itself may read the dates in {column.name!r} in another order. "
            f"To run a rule's where on the file, give read_csv {option} = {format!r}."
        )
    if said:
        yield column.name, " ".join(said)


def numbered_days(
    engine: Engine, table: exp.Expr, columns: Sequence[Column]
) -> Iterator[tuple[str, str]]:
    """Columns of numbers that are named as dates are, and look like a count of days or 20240131."""
    names = [
        x.name for x in columns if x.type in ("integer", "float") and _DATE_NAME.search(x.name)
    ]
    rows = engine.run(texts.as_texts(table, names).limit(_PEEKED_ROWS)) if names else []
    for name, cells in zip(names, zip(*rows, strict=True), strict=False):
        days = [int(found[0]) for cell in cells if (found := re.match(r"\d{1,9}", cell or ""))]
        if days and all(_SERIALS[0] < day < _SERIALS[1] for day in days):
            remedy = "If they are a spreadsheet's dates, format them as dates and save it again"
        elif days and all(re.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d", str(day)) for day in days):
            remedy = f"If they are dates, give --type {name + '=date'!r}"
        else:
            continue
        yield name, f"{name!r} is read as numbers, such as {days[0]}. {remedy}."
