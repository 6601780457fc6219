"""A query's rows on standard output."""

import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from rich.cells import cell_len
from sqlglot import exp

from roughsql.data.writing import write_rows
from roughsql.engines.base import Engine
from roughsql.export.blocks import Cell, Paragraph, Table, as_markdown, cell_text
from roughsql.export.terminal import as_text
from roughsql.model.feature import NUMBERS
from roughsql.options import require_choice
from roughsql.options.formats import TEXT_FORMATS
from roughsql_sql import names, nodes

_SCREENFUL = 20
_CHUNK = 1 << 20


def printed_rows(engine: Engine, query: exp.Select, format: str | None) -> Iterator[str]:
    """All rows as CSV, JSON or Markdown, or the first ones as a table."""
    format = format or ("table" if sys.stdout.isatty() else "csv")
    require_choice("format", format, TEXT_FORMATS)
    if format == "markdown":
        yield from as_markdown([_table(engine, query)])
    elif format == "table":
        yield from _screenful(engine, query)
    else:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / f"rows.{format}"
            write_rows(engine, query, path)
            with path.open(encoding="utf-8", newline="") as file:
                yield from iter(lambda: file.read(_CHUNK), "")


def _table(engine: Engine, query: exp.Select) -> Table:
    columns = engine.describe(query)
    texts = [names.cast(names.column(column.name), "text") for column in columns]
    rows = [[cell or "" for cell in row] for row in engine.run(nodes.select(texts, query))]
    align = "".join(">" if column.type in NUMBERS else "<" for column in columns)
    return Table([column.name for column in columns], rows, align)


def _screenful(engine: Engine, query: exp.Select) -> Iterator[str]:
    """The first rows, with as many of the last columns, the added ones, as fit."""
    table = _table(engine, query.limit(_SCREENFUL + 1))
    shown = [list(map(_rounded, row, table.align)) for row in table.rows[:_SCREENFUL]]
    room = width = shutil.get_terminal_size().columns
    first = len(table.headers)
    for column in reversed(list(zip(table.headers, *shown, strict=True))):
        room -= min(width // 3, max(map(cell_len, column))) + 2
        if room < 0:
            break
        first -= 1
    rows = [row[first:] for row in shown]
    yield from as_text([Table(table.headers[first:], rows, table.align[first:])], width)
    if first or len(table.rows) > _SCREENFUL:
        hint = "This is only a part. --keep chooses columns, and --out FILE writes every row."
        yield from as_text([Paragraph(""), Paragraph(hint)], width)


def _rounded(cell: Cell, side: str) -> str:
    """A screen needs no sixteenth decimal place."""
    text = cell_text(cell)
    return f"{float(text):.4f}" if side == ">" and re.fullmatch(r"-?\d+\.\d{10,}", text) else text
