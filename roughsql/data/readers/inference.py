"""Each column's type and cleaning, from what all of its rows hold."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from dataclasses import replace as changed
from typing import Any

from msgspec.structs import replace
from sqlglot import exp

from roughsql.data.expressions import column_value, is_number
from roughsql.data.readers import dates, numbers, remarks
from roughsql.data.readers.job import Job
from roughsql.data.readers.shapes import MISSING, TRUTHS, Reading, Shape, batches, find_shapes
from roughsql.data.source import folded
from roughsql.engines.base import Engine
from roughsql.errors import RoughsqlError, suggest
from roughsql.model.feature import NUMBERS, TIMES, Cleaning, Column
from roughsql.notes import count_of
from roughsql_sql import texts

# If no more than this share of its texts are something else, a column was meant as numbers.
_STRAY_SHARE = 0.05
# So was one with many different numbers and a few different texts, however often those recur.
_MANY_NUMBERS = 25
_MARKERS = 3
_LABELS = 500
KINDS = {
    **dict.fromkeys(NUMBERS, "number"),
    **dict.fromkeys(TIMES, "date"),
    "boolean": "boolean",
    "text": "text",
}


@dataclass
class Survey:
    """A column's shapes. `values` are those of its texts that do not mean "missing"."""

    name: str
    shapes: Sequence[Shape]
    values: Sequence[Shape]
    # How to trim its texts, and which of them are missing values.
    tidy: Cleaning
    # The kind that the user or a model asks for.
    kind: str | None
    readings: list[Reading] = field(default_factory=list)

    @property
    def rows(self) -> int:
        return sum(shape.rows for shape in self.values)

    @property
    def best(self) -> list[Reading]:
        least = min((each.failures for each in self.readings), default=0)
        return [each for each in self.readings if each.failures == least]

    def column(self, reading: Reading) -> Column:
        trim, nulls = self.tidy.trim, self.tidy.nulls
        plain = reading.cleaning.plain and not trim and not nulls
        type: Any = reading.type
        cleaning = replace(reading.cleaning, trim=trim, nulls=nulls, plain=plain)
        return Column(self.name, type, "VARCHAR", cleaning)


@dataclass
class Inference:
    """`doubts` say why a column cannot be used until the user has settled how to read it."""

    job: Job
    engine: Engine
    table: exp.Expr
    rows: int
    commas: bool = True
    # How many rows each of the table's stands for.
    weight: exp.Expr | None = None
    doubts: dict[str, str] = field(default_factory=dict)
    remarks: dict[str, str] = field(default_factory=dict)
    # The decimal marks and the orders of dates that some column leaves no doubt about.
    conventions: set[str | None] = field(default_factory=set)

    def of_file(self, loaded: Sequence[Column], quoted: Collection[str] = ()) -> list[Column]:
        """The columns of a text file. Those that were not loaded as text are clean."""
        kinds = asked_kinds(self.job, loaded)
        unsure = [
            each
            for each in loaded
            if each.type == "text"
            or (each.type != "other" and kinds.get(each.name) not in (None, KINDS[each.type]))
        ]
        self.conventions |= {"." for each in loaded if each.type == "float"}
        found = self.of_texts([each.name for each in unsure], kinds)
        columns = []
        for each in loaded:
            clean = Cleaning(plain=True)
            column = found.get(each.name) or Column(each.name, each.type, "VARCHAR", clean)
            if each.name in quoted and column.cleaning:
                column = replace(column, cleaning=replace(column.cleaning, plain=False))
            columns.append(each if each.type == "other" else with_nulls(self.job, column))
        unasked = [each for each in columns if each.name not in kinds]
        self.remarks.update(remarks.numbered_days(self.engine, self.table, unasked))
        return columns

    def of_texts(self, names: Sequence[str], kinds: dict[str, str]) -> dict[str, Column]:
        nulls = self.job.options.null
        shapes = find_shapes(self.engine, self.table, self.rows, names, nulls, self.weight)
        surveys = [self._survey(name, shapes[name], kinds.get(name)) for name in names]
        for survey in surveys:
            if len(survey.best) == 1 and not survey.best[0].failures:
                self.conventions.add(survey.best[0].convention)
        columns = {survey.name: self._settle(survey) for survey in surveys}
        labelled = [
            each.name
            for each in surveys
            if columns[each.name].type == "text"
            and 1 < sum(x.distinct for x in each.shapes) < _LABELS
        ]
        for batch in batches(labelled, self.rows):
            self.remarks.update(remarks.respellings(self.engine, self.table, batch))
        return columns

    def _survey(self, name: str, shapes: Sequence[Shape], kind: str | None) -> Survey:
        given = self.job.options.null
        nulls = {x.low for x in shapes if x.word in given or (x.word or "x").lower() in MISSING}
        nulls |= {"" for shape in shapes if shape.word == ""}
        values = [shape for shape in shapes if shape.word not in nulls]
        # NaN is a number. Among dates and booleans, it is how pandas writes a missing value.
        rest = [shape for shape in values if shape.low.lower() != "nan"]
        if rest and all(dates.is_dated(x.text) or x.low.lower() in TRUTHS for x in rest):
            nulls, values = nulls | {x.low for x in values if x not in rest}, rest
        trim = ("", " ", texts.BLANKS)[max((shape.padding for shape in shapes), default=0)]
        survey = Survey(name, shapes, values, Cleaning(trim, tuple(sorted(nulls))), kind)
        dated = sum(shape.rows for shape in values if dates.is_dated(shape.text))
        truths = sum(shape.rows for shape in values if shape.low.lower() in TRUTHS)
        if kind == "date" or (kind is None and 2 * dated > survey.rows):
            survey.readings = self._as_dates(survey)
        elif kind == "boolean" or (kind is None and truths == survey.rows > 0):
            survey.readings = self._tried(survey, [Reading("boolean", Cleaning(plain=not kind))])
        elif kind != "text":
            marks = self.job.options.decimal or ".,"
            survey.readings = [*dict.fromkeys(numbers.read_numbers(values, x) for x in marks)]
        return survey

    def _as_dates(self, survey: Survey) -> list[Reading]:
        ways = dates.ways_to_read(survey.values, asked=survey.kind == "date")
        order = self.job.options.dates
        ways = [each for each in ways if not order or each.convention in (order, None)]
        readings = []
        for reading in self._tried(survey, ways or [Reading("date", Cleaning())]):
            if misfits := dates.misfits(survey.values, reading):
                failures = max(reading.failures, sum(shape.rows for shape in misfits))
                reading = changed(reading, failures=failures, example=misfits[0].low)
            readings.append(reading)
        return readings

    def _tried(self, survey: Survey, ways: Sequence[Reading]) -> list[Reading]:
        text = column_value(Column(survey.name, "text", cleaning=survey.tidy), "duckdb")
        attempts = [column_value(survey.column(each), "duckdb") for each in ways]
        [found] = self.engine.run(texts.failures(self.table, text, attempts, self.weight))
        return [
            changed(way, failures=failures, example=example or "")
            for way, failures, example in zip(ways, found[::2], found[1::2], strict=True)
        ]

    def _settle(self, survey: Survey) -> Column:
        best = survey.best
        if not best or (not survey.values and not survey.kind):
            return self._as_text(survey)
        reading = self._usual(survey, best)
        first = reading or best[0]
        is_number = first.type in NUMBERS
        if is_number and not survey.kind and not _are_amounts(survey, first):
            few = 0 < first.failures <= _STRAY_SHARE * survey.rows
            if few or _has_markers(survey, first, numbers.AMOUNTS):
                self.remarks[survey.name] = (
                    f"{survey.name!r} is read as labels because of {first.example!r}. "
                    "If that means a missing value, give it as --null."
                )
            return self._as_text(survey)
        if first.failures:
            if survey.kind or is_number or 2 * first.failures < survey.rows:
                self.doubts[survey.name] = self._stray(survey, first)
        elif reading is None:
            self.doubts[survey.name] = _two_ways(survey, best)
        else:
            column = survey.column(reading)
            orders = {each.convention for each in best}
            self.remarks.update(remarks.short_dates(self.engine, self.table, column, orders))
            return column
        return self._as_text(survey)

    def _usual(self, survey: Survey, best: Sequence[Reading]) -> Reading | None:
        """The reading to take, unless several fit and nothing else tells them apart."""
        by_convention = {each.convention: each for each in reversed(best)}
        if len(by_convention) == 1:
            return best[0]
        name = folded(survey.name)
        earlier = next((x for x in self.job.expected if folded(x.name) == name), None)
        for each in best:
            if earlier and earlier.cleaning and _agree(each, earlier):
                return each
        shown = [each for key, each in by_convention.items() if key in self.conventions]
        text = survey.values[0].text
        if best[0].type in TIMES:
            if len(shown) == 1:
                return shown[0]
            # Nobody writes the month first with points, and few write the year first in short.
            if "." in text[:3]:
                return by_convention.get("dmy")
            usual = [each for key, each in by_convention.items() if key != "ymd" or "-" in text]
            return usual[0] if len(usual) == 1 else None
        with_point = any("." in shape.text for shape in survey.values)
        with_bare = any(shape.text == "9" for shape in survey.values)
        if len(shown) == 1:
            return None if self.commas and with_point and shown[0].convention == "," else shown[0]
        if self.commas:
            return by_convention["."] if with_point or with_bare else None
        return by_convention["."] if with_point and not with_bare else None

    def _as_text(self, survey: Survey) -> Column:
        days = [shape for shape in survey.values if dates.name_days(shape)]
        is_open = not survey.kind and survey.name not in self.doubts
        if is_open and 2 * sum(shape.rows for shape in days) > survey.rows:
            # As labels, they would give rules about single days.
            return Column(survey.name, "other", f"date written as {days[0].low!r}")
        given = ("", *self.job.options.null)
        nulls = tuple(each for each in survey.tidy.nulls if each in given)
        if kept := [each for each in survey.tidy.nulls if each not in given]:
            self.job.decide(
                f"In {survey.name!r}, {kept[0]!r} is a value like any other. "
                "--null makes it a missing one."
            )
        cleaning = Cleaning(survey.tidy.trim, nulls) if survey.tidy.trim or nulls else None
        return Column(survey.name, "text", "VARCHAR", cleaning)

    def _stray(self, survey: Survey, reading: Reading) -> str:
        kind, example = KINDS[reading.type], reading.example[:60]
        rows = count_of(reading.failures, "row")
        if reading.type == "timestamptz" and dates.is_dated(re.sub(r"\d", "9", example)):
            fault = f"times with an offset, but none in {rows}, such as {example!r}"
        else:
            fault = f"{kind}s, but not in {rows}, such as {example!r}"
        verb = "should hold" if survey.kind else "holds"
        remedy = "" if survey.kind else f", or {_flag(survey.name, 'text')} if they are labels"
        return (
            f"The column {survey.name!r} {verb} {fault}. "
            f"Correct that, or give --null {example!r} if it means a missing value{remedy}."
        )


def _are_amounts(survey: Survey, reading: Reading) -> bool:
    """Whether texts that are mostly numbers are meant as numbers, not as codes or labels."""
    if reading.failures == survey.rows or numbers.are_codes(survey.values, reading):
        return False
    if all(shape.word for shape in survey.values):
        return False
    if not reading.failures:
        return True
    distinct = sum(shape.distinct for shape in survey.values if shape.text != texts.OTHER)
    signed = all(re.fullmatch(r"[-+$\d.,]*\d[-+$\d.,]*", x.text) for x in survey.values)
    few = reading.failures <= max(1, _STRAY_SHARE * survey.rows)
    mixed = (
        signed
        and 2 * reading.failures < survey.rows
        and not re.search(r"\d-\d|\+$", reading.example)
    )
    marked = _has_markers(survey, reading, _MANY_NUMBERS)
    return marked or (distinct > numbers.AMOUNTS and (few or mixed))


def _has_markers(survey: Survey, reading: Reading, among: int) -> bool:
    """Whether a few texts, such as "unknown" or "<0.5", stand among this many numbers."""
    markers = sum(
        shape.distinct
        for shape in survey.values
        if numbers.read_numbers([shape], reading.convention or ".").failures
    )
    others = sum(shape.distinct for shape in survey.values) - markers
    return 0 < markers <= _MARKERS and others > among


def _agree(reading: Reading, earlier: Column) -> bool:
    """Whether a reading takes a column as it was taken when a model was mined."""
    assert earlier.cleaning is not None
    if reading.type in TIMES:
        mine, its = reading.cleaning.format or "", earlier.cleaning.format or ""
        return (
            bool(its)
            and re.findall("%[dm]", mine) == re.findall("%[dm]", its)
            and mine[:2] == its[:2]
        )
    steps = set(earlier.cleaning.replace)
    if steps & {(",", "."), (".", "")}:
        return reading.convention == ","
    is_point = (",", "") in steps or (earlier.type == "float" and not reading.cleaning.replace)
    return is_point and reading.convention == "."


def _two_ways(survey: Survey, best: Sequence[Reading]) -> str:
    example = next((x.low for x in survey.values if x.text != "9"), "")
    if best[0].type in TIMES:
        orders = " or ".join(dict.fromkeys(f"--dates {each.convention}" for each in best))
        return (
            f"The column {survey.name!r} holds dates such as {example!r}, "
            f"which could start with the day or the month. Give {orders}."
        )
    return (
        f"The column {survey.name!r} holds numbers such as {example!r}, which could be thousands "
        "or fractions. Give the decimal mark: --decimal . or --decimal ,"
    )


def _flag(name: str, kind: str) -> str:
    pair = f"{name}={kind}"
    return f"--type {pair if re.fullmatch(r'[A-Za-z0-9_=]+', pair) else repr(pair)}"


def asked_kinds(job: Job, columns: Sequence[Column], expected: bool = True) -> dict[str, str]:
    """The kind that --type, or else a model, asks of each column."""
    names = {folded(each.name): each.name for each in columns}
    for name in job.given.type:
        if folded(name) not in names:
            known = suggest(name, names.values())
            raise RoughsqlError(f"{job.name} has no column {name!r} for --type. {known}")
    asked = [(each.name, KINDS.get(each.type)) for each in job.expected if expected]
    return {
        names[folded(name)]: kind
        for name, kind in [*asked, *job.options.type.items()]
        if kind and folded(name) in names
    }


def with_nulls(job: Job, column: Column, texts_too: bool = False) -> Column:
    """A column that also reads --null as missing: -999 is also -999.0, however it is spelt."""
    if column.type in NUMBERS:
        nulls = [each for each in job.options.null if is_number(each)]
    else:
        nulls = list(job.options.null) if texts_too and column.type == "text" else []
    if not nulls:
        return column
    cleaning = column.cleaning or Cleaning()
    nulls = sorted({*cleaning.nulls, *nulls})
    return replace(column, cleaning=replace(cleaning, nulls=tuple(nulls), plain=False))
