"""A result as paragraphs and tables, which any format can lay out."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from roughsql.export.words import printable
from roughsql.model.bulk import Pieces


@dataclass(frozen=True)
class Paragraph:
    text: str
    style: str = ""


@dataclass(frozen=True)
class Line:
    """One line of a cell. If it must wrap, it continues under `text`, not under `lead`."""

    lead: str
    text: str
    style: str = ""


Cell = str | Sequence[Line]


@dataclass(frozen=True)
class Table:
    """`align` has a letter for each column: < for left, > for right."""

    headers: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    align: str
    # Whether blank lines part the rows, if some take several lines.
    spaced: bool = True


Block = Paragraph | Table


def as_markdown(blocks: Iterable[Block]) -> Iterator[str]:
    for index, block in enumerate(blocks):
        yield "\n" * (index > 0)
        if isinstance(block, Paragraph):
            text = markdown_text(block.text)
            yield f"**{text}**\n" if block.style == "title" else f"{text}\n"
            continue
        yield _markdown_row(block.headers)
        yield f"|{'|'.join('---:' if side == '>' else '---' for side in block.align)}|\n"
        yield from map(_markdown_row, block.rows)


def cell_text(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell
    return " ".join(f"{line.lead.strip()} {line.text}".strip() for line in cell)


def _markdown_row(cells: Sequence[Cell]) -> str:
    return markdown_line(markdown_text(cell_text(cell)) for cell in cells)


def markdown_line(escaped: Iterable[str]) -> str:
    return f"| {' | '.join(escaped)} |\n"


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*\[\]|~&$]|(?<!\w)_|_(?!\w)|<(?![ =])|^[#>]", r"\\\g<0>", printable(text))


def as_csv(records: Iterable[dict[str, Any]]) -> Iterator[str]:
    """Records with the same keys. Text that a spreadsheet would run gets a leading apostrophe."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    for index, record in enumerate(records):
        if index == 0:
            writer.writerow(map(_inert, record))
        # NUL holds the place of a text in pieces: `_inert` leaves none elsewhere.
        long = [each for each in record.values() if isinstance(each, Pieces)]
        writer.writerow("\0" if each in long else _inert(each) for each in record.values())
        first, *others = buffer.getvalue().split("\0")
        yield first
        for text, after in zip(long, others, strict=True):
            yield '"'
            yield from (printable(piece).replace('"', '""') for piece in text)
            yield '"' + after
        buffer.seek(0)
        buffer.truncate()


def _inert(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return value
    text = printable(value)
    is_formula = text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{text}" if is_formula and not re.fullmatch(r"[+-]\d+(\.\d+)?", text) else text
