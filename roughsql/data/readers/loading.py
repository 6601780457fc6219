"""A text file's working copy: parsed once, less the blank rows and footers around its table."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb
import msgspec
from sqlglot import exp

from roughsql.data.readers.inference import Inference
from roughsql.data.readers.job import Job
from roughsql.data.readers.layout import filled, is_figure
from roughsql.data.readers.paths import Files
from roughsql.data.source import Source, folded
from roughsql.engines.base import Relation
from roughsql.errors import EngineError, RoughsqlError
from roughsql.model.feature import Column
from roughsql.model.origin import Origin, Scan
from roughsql.notes import count_of
from roughsql_sql import files as sql
from roughsql_sql import names, nodes, texts

# A larger file is kept on disk, as Parquet.
IN_MEMORY_BYTES = 16_000_000
_PARQUET = {"format": "parquet", "write_bloom_filter": False, "dictionary_size_limit": 512}
# Each thread holds one group of rows while it writes them.
_GROUP_CELLS = 4_000_000
_FOOTER_ROWS = 20
_TOTAL = re.compile(r"(grand )?(totals?|sum)\W*", re.IGNORECASE)
_GUESSES = {
    "integer": re.compile(r"0|-?[1-9]\d{0,13}", re.ASCII),
    "float": re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][+-]?\d+)?", re.ASCII),
    "date": re.compile(r"\d{4}-\d\d-\d\d", re.ASCII),
    "timestamp": re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", re.ASCII),
}
_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


@dataclass(frozen=True)
class Sheet:
    """Loaded rows. `short` says what is wrong with each of the last that lacks fields."""

    relation: Relation
    names: Sequence[str]
    large: bool
    unnamed: Sequence[str] = ()
    short: Sequence[str] = ()


def load(
    job: Job,
    rows: exp.Expr,
    columns: Sequence[str],
    head: Mapping[str, Sequence[str]],
    paths: Sequence[Path],
) -> Sheet:
    """Keep columns of text, in the types that their `head` suggests if every row agrees."""
    large = sum(path.stat().st_size for path in paths) > IN_MEMORY_BYTES
    asked = {folded(name) for name in job.options.type}
    asked |= {folded(each.name) for each in job.expected if each.type in ("text", "boolean")}
    guesses = {
        name: guess
        for name, cells in head.items()
        if folded(name) not in asked and (guess := _guess(job, cells))
    }
    values = [
        names.named(texts.exactly(value, guesses[name]), name, True) if name in guesses else value
        for name in columns
        for value in [names.column(name)]
    ]
    try:
        relation = _keep(job, nodes.select(values, rows), columns, large)
    except EngineError as error:
        if not isinstance(error.__cause__, duckdb.ConversionException):
            raise
        relation = _keep(job, nodes.everything(rows), columns, large)
    return Sheet(relation, columns, large)


def _guess(job: Job, cells: Sequence[str]) -> str | None:
    values = set(cells) - {""}
    for type, pattern in _GUESSES.items():
        if values and all(map(pattern.fullmatch, values)):
            if type != "float":
                return type
            # Predictions repeat 1.50 as written, and 1.500 may be fifteen hundred.
            sure = any("." in each and not _LIKE_THOUSANDS.fullmatch(each) for each in values)
            return type if sure and job.like is None and job.options.decimal != "," else None
    return None


def _keep(job: Job, query: exp.Select, columns: Sequence[str], large: bool) -> Relation:
    """The rows, numbered from 0."""
    if large:
        path = job.scratch(".parquet")
        height = min(122_880, max(2048, _GROUP_CELLS // len(columns)))
        try:
            job.duckdb.copy(query, path, _PARQUET | {"row_group_size": height})
        except EngineError:
            path.unlink(missing_ok=True)
            raise
        options = {"can_have_nan": True, "hive_partitioning": False}
        node, key = sql.scan("parquet", [sql.pattern(str(path))], options), "file_row_number"
    else:
        node, key = job.duckdb.materialize(query), "rowid"
    shadowed = key in (folded(name) for name in columns)
    return job.engine.pin(Relation(node, None if shadowed else names.ref(key)))


def text_source(
    job: Job,
    files: Files,
    sheet: Sheet,
    scan: Scan | None,
    commas: bool,
    declared: Sequence[Column] = (),
) -> Source:
    """The table in a sheet. `commas` separate its fields, and JSON has `declared` types."""
    engine, node = job.engine, sheet.relation.node
    [(rows,)] = engine.run(texts.count_where(node))
    has_margins = len(sheet.names) > 1 and not declared
    # A few columns nearly always show that no row is blank.
    may_be = has_margins and _count(job, sheet, texts.is_blank(sheet.names[:4]))
    blanks = _count(job, sheet, texts.is_blank(sheet.names)) if may_be else 0
    footers = (*_headers(job, sheet), *_footers(job, sheet, rows)) if has_margins else ()
    empty = [name for name in sheet.unnamed if _count(job, sheet, texts.is_blank([name])) == rows]
    if blanks:
        job.decide(f"Left out {count_of(blanks, 'row')} with no values.", aloud=True)
    if empty:
        job.decide(f"Left out {count_of(len(empty), 'column')} with no name and no values.")
    kept = tuple(name for name in sheet.names if name not in empty)
    if blanks or footers:
        query = sql.table_in(node, kept, blanks > 0, footers)
        sheet = replace(sheet, relation=_keep(job, query, kept, sheet.large))
        engine.drop(node)
    if scan and (blanks or footers or empty):
        scan = msgspec.structs.replace(scan, columns=kept, blanks=blanks > 0, footers=footers)
    loaded = engine.describe(nodes.everything(sheet.relation.node))
    inference = Inference(job, job.duckdb, sheet.relation.node, rows, commas)
    nested = {each.name: each for each in declared if each.stored in ("STRUCT", "LIST", "MAP")}
    quoted = {each.name for each in declared if each.type == "text"}
    loaded = [nested.get(each.name, each) for each in loaded if each.name not in empty]
    columns = inference.of_file(loaded, quoted)
    origin = Origin(files.name, engine.dialect, kept, scan)
    return Source(
        engine,
        sheet.relation,
        tuple(columns),
        origin,
        files.inputs,
        inference.doubts,
        inference.remarks,
    )


def _count(job: Job, sheet: Sheet, test: exp.Expr) -> int:
    [(count,)] = job.engine.run(texts.count_where(sheet.relation.node, test))
    return int(count)


def _headers(job: Job, sheet: Sheet) -> tuple[tuple[str, str], ...]:
    """The header again, as in files that were joined end to end, by a cell that only it has."""
    named = [name for name in sheet.names[:4] if name not in sheet.unnamed]
    tests = [texts.holds(name, name) for name in named]
    count = _count(job, sheet, tests[0]) if tests[1:] else 0
    if not count or count != _count(job, sheet, nodes.all_of(tests)):
        return ()
    job.decide(f"Left out {count_of(count, 'row')} with the header again.", aloud=True)
    return ((named[0], named[0]),)


def _footers(job: Job, sheet: Sheet, rows: int) -> tuple[tuple[str, str], ...]:
    """The notes and totals below the table, each by a cell that no other row has."""
    node, key = sheet.relation.node, sheet.relation.key
    assert key is not None
    if isinstance(key, exp.Column):
        tail = job.engine.run(texts.rows_from(node, sheet.names, key, rows - _FOOTER_ROWS))
    else:
        query = texts.as_texts(node, sheet.names)
        tail = job.engine.run(query.offset(max(0, rows - _FOOTER_ROWS)))
    tail = [row for row in tail if filled(row)]
    footers: list[tuple[str, str]] = []
    for row in reversed(tail[1:]):
        place = filled(row)[0]
        name, text = sheet.names[place], row[place]
        if len(footers) < len(sheet.short):
            is_footer = len(filled(row)) == 1 or " " in text or bool(_TOTAL.fullmatch(text))
        elif _TOTAL.fullmatch(text.strip()):
            is_footer = _is_total(job, sheet, row, place)
        else:
            is_footer = _is_note(row, tail)
        same = sum(each[place] == text for each in tail if filled(each) == filled(row))
        if not is_footer or is_figure(text) or _count(job, sheet, texts.holds(name, text)) > same:
            break
        footers.append((name, text))
    if len(footers) < len(sheet.short):
        raise RoughsqlError(sheet.short[-1 - len(footers)])
    if footers:
        count = count_of(len(footers), "row")
        job.decide(f"Left out {count} below the table: {footers[-1][1][:60]!r}.", aloud=True)
    return tuple(dict.fromkeys(reversed(footers)))


def _is_note(row: Sequence[str | None], tail: Sequence[Sequence[str | None]]) -> bool:
    """Whether a row is one phrase in the margin of a table whose other rows are fuller."""
    [place, *others] = filled(row)
    last_full = max((index for index, each in enumerate(tail) if len(filled(each)) > 1), default=-1)
    body = tail[: last_full + 1]
    if others or not body or any(len(filled(each)) < 2 or filled(each)[0] < place for each in body):
        return False
    if all(is_figure(each[place] or "0") for each in body):
        return True
    # Under names or other phrases, it may be one more of them.
    phrases = any(" " in (each[place] or "").strip() for each in body)
    return bool(re.search(":" if phrases else "[: ]", (row[place] or "").strip()))


def _is_total(job: Job, sheet: Sheet, row: Sequence[str | None], place: int) -> bool:
    """Whether a row that is called a total holds the sum of some column."""
    figures = [sheet.names[index] for index in filled(row) if is_figure(row[index] or "")]
    if len(figures) == len(filled(row)) - 1 and len(filled(row)) < len(row):
        return True
    if not figures:
        return False
    label = texts.holds(sheet.names[place], row[place] or "")
    [sums] = job.engine.run(texts.sums(sheet.relation.node, figures, label))
    pairs = zip(sums[::2], sums[1::2], strict=True)
    return any(own and rest and abs(own - rest) <= 1e-3 * abs(own) for own, rest in pairs)
