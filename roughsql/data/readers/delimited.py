"""CSV and TSV files. DuckDB reads them, but is told how: its own guesses drop rows in silence."""

import csv
import re
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from roughsql.data.readers.job import Job
from roughsql.data.readers.layout import Layout, Row, filled, find_layout
from roughsql.data.readers.loading import Sheet, load, text_source
from roughsql.data.readers.paths import Files
from roughsql.data.readers.unpacking import Unpacked, not_text, shared_recipe
from roughsql.data.source import Source
from roughsql.errors import EngineError, RoughsqlError
from roughsql.model.origin import Scan
from roughsql.notes import count_of
from roughsql_sql import files as sql
from roughsql_sql import nodes

# DuckDB's own limit.
MAX_ROW_BYTES = 2_000_000
# A comma comes last, because numbers and text often hold one.
_DELIMITERS = "\t;|,"
_HEAD_ROWS = 1000
_HEAD_CELLS = 100_000
_TRIED_ROWS = 100


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    escape: str = '"'


@dataclass(frozen=True)
class Text:
    """A file and its first rows."""

    file: Unpacked
    dialect: Dialect
    layout: Layout
    body: Sequence[Row]


def read(
    job: Job, files: Files, unpacked: Sequence[Unpacked], dialect: Dialect | None = None
) -> Source:
    parts = [_look_at(job, each, dialect) for each in unpacked]
    first = parts[0]
    options = _options(parts)
    paths = [str(each.path) for each in unpacked]
    short: list[str] = []
    try:
        sheet = _load(job, paths, options, first)
    except EngineError:
        # DuckDB's lenient modes forgive too much, so each file must first be shown to be sound.
        short = [fault for part in parts for fault in _short_rows(job, part, part is parts[-1])]
        options |= {"null_padding": True, "parallel": False}
        try:
            sheet = _load(job, paths, options, first)
        except EngineError as error:
            if "state machine" not in str(error):  # which is how it reports mixed line ends
                raise
            options["strict_mode"] = False
            sheet = _load(job, paths, options, first)
    recipe = shared_recipe(unpacked)
    scan = None
    if recipe is not None:
        scan = Scan("csv", files.patterns, _by_header(options, first) | recipe)
    sheet = replace(sheet, unnamed=first.layout.unnamed, short=short)
    return text_source(job, files, sheet, scan, commas=first.dialect.delimiter == ",")


def _look_at(job: Job, file: Unpacked, known: Dialect | None) -> Text:
    dialect, hinted = (known, False) if known else _find_dialect(job, file)
    head: list[Row] = []
    with closing(_records(file, dialect)) as records:
        cells = 0
        for row, _ in islice(records, _HEAD_ROWS + (job.options.skip or 0)):
            head.append([] if hinted and not head else row)
            cells += len(row)
            if cells > _HEAD_CELLS and len(head) > 30 + (job.options.skip or 0):
                break
    layout = find_layout(job, head, file.name)
    if not known:
        job.decide(f"Fields are separated by {dialect.delimiter!r}.")
    body = [row for row in head[layout.start + bool(layout.written) :] if filled(row)]
    return Text(file, dialect, layout, body)


def _find_dialect(job: Job, file: Unpacked) -> tuple[Dialect, bool]:
    """The dialect that gives most rows the same width, and whether a first line names it."""
    with file.path.open(encoding="utf-8-sig", errors="replace") as text:
        start = text.readline(10)
    if "\0" in start:
        raise not_text(file.name, "utf-8")
    hint = re.fullmatch(r'"?sep=(.)"?\n', start)
    given = job.options.delimiter or (hint and hint[1])
    dialects = [Dialect(each, escape) for escape in '"\\' for each in given or _DELIMITERS]
    return max(dialects, key=lambda each: _agreement(file, each, job.options.skip or 0)), bool(hint)


def _agreement(file: Unpacked, dialect: Dialect, skip: int) -> tuple[bool, int]:
    widths: Counter[int] = Counter()
    with closing(_records(file, dialect)) as records, suppress(RoughsqlError):
        for row, _ in islice(records, skip, skip + _TRIED_ROWS):
            widths[len(row)] += 1
    del widths[0]
    count, width = max(((count, width) for width, count in widths.items()), default=(0, 0))
    return width > 1, count


def _records(file: Unpacked, dialect: Dialect) -> Generator[tuple[list[str], int], None, None]:
    """Each row, with the number of its last line."""
    csv.field_size_limit(max(MAX_ROW_BYTES, csv.field_size_limit()))
    with file.path.open(encoding="utf-8-sig", newline="") as text:
        reader = csv.reader(
            _lines(text),
            delimiter=dialect.delimiter,
            doublequote=dialect.escape == '"',
            escapechar=None if dialect.escape == '"' else dialect.escape,
            skipinitialspace=dialect.delimiter != " ",
            strict=True,
        )
        line = 0
        try:
            for row in reader:
                line = reader.line_num
                yield row, line
        except UnicodeError as error:
            raise not_text(file.name, "utf-8") from error
        except csv.Error as error:
            fault = (
                f"is longer than the limit of {MAX_ROW_BYTES:,} bytes, or never closes a quote"
                if "limit" in str(error)
                else "has a quote out of place, or one that is never closed"
            )
            raise RoughsqlError(
                f"The row at line {line + 1:,} of {file.name} {fault}. "
                'Correct it: a quote within quotes is written "".'
            ) from error


def _lines(text: Any) -> Iterator[str]:
    while line := text.readline(MAX_ROW_BYTES + 1):
        if len(line) > MAX_ROW_BYTES:
            raise csv.Error("limit")
        yield line


def _options(parts: Sequence[Text]) -> dict[str, Any]:
    first = parts[0]
    options: dict[str, Any] = {
        "delim": first.dialect.delimiter,
        "quote": '"',
        "escape": first.dialect.escape,
        "comment": "",
        "skip": first.layout.start,
        "header": bool(first.layout.written),
    }
    for part in parts:
        same = (part.dialect, part.layout.start) == (first.dialect, first.layout.start)
        if not same or (part.layout.names != first.layout.names and not _is_plain(part)):
            raise RoughsqlError(
                f"{part.file.name} is not laid out as {first.file.name} is. "
                "Save them alike, or read them one at a time."
            )
    if len(parts) == 1 and "=" in str(first.file.path):
        options["hive_partitioning"] = False
    elif "=" in str(first.file.path):
        options["hive_types_autocast"] = False
    if any(part.layout.names != first.layout.names for part in parts):
        return options | {"union_by_name": True, "all_varchar": True}
    return options | {"auto_detect": False, "columns": dict.fromkeys(first.layout.names, "VARCHAR")}


def _is_plain(text: Text) -> bool:
    """Whether DuckDB takes the same names from the header as we do."""
    width = len(text.layout.names)
    return text.layout.names == text.layout.written and all(len(row) == width for row in text.body)


def _by_header(options: dict[str, Any], text: Text) -> dict[str, Any]:
    """For exported SQL, which must not mix up the columns if the file is saved again."""
    if not _is_plain(text) or text.layout.start or "null_padding" in options:
        return options
    kept = {
        name: value for name, value in options.items() if name not in ("auto_detect", "columns")
    }
    return kept | {"all_varchar": True, "strict_mode": True, "null_padding": False}


def _load(job: Job, paths: Sequence[str], options: dict[str, Any], first: Text) -> Sheet:
    node = sql.scan("csv", [sql.pattern(path) for path in paths], options)
    names = first.layout.names
    if len(paths) > 1:
        names = tuple(each.name for each in job.engine.describe(nodes.everything(node)))
    head = dict(zip(first.layout.names, zip(*first.body, strict=False), strict=False))
    return load(job, node, names, head, paths)


def _short_rows(job: Job, text: Text, is_last: bool) -> list[str]:
    """Refuse a row of the wrong width, or say what is wrong with each that may be a footer."""
    width, name = len(text.layout.names), text.file.name
    short: list[str] = []
    with closing(_records(text.file, text.dialect)) as records:
        for row, line in islice(records, text.layout.start, None):
            if (len(row) == width and not short) or not filled(row):
                continue
            fault = f"Line {line:,} of {name} has {count_of(len(row), 'field')}, not {width}."
            if filled(row)[-1] >= width:
                raise RoughsqlError(
                    f"{fault} Put quotes around values that hold {text.dialect.delimiter!r}, "
                    "or give the right --delimiter or --skip."
                )
            if len(row) < width and not job.options.ragged:
                short.append(f"{fault} Correct it, or give --ragged to read the rest as missing.")
            elif short:
                raise RoughsqlError(short[0])
    if short and not is_last:
        raise RoughsqlError(short[0])
    return short
