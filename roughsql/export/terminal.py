"""Blocks laid out for a terminal."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len, chop_cells

from roughsql.export.blocks import Block, Cell, Line, Paragraph, Table
from roughsql.export.words import printable

_CODES = {"title": "1", "keyword": "36", "decision": "1", "faint": "2", "warning": "33"}
_GAP = "  "
_NARROWEST = 16

# A screen line of a cell, in pieces that each have a style.
Pieces = list[tuple[str, str]]


def as_text(blocks: Iterable[Block], width: int = 80, colour: bool = False) -> Iterator[str]:
    previous: Block | None = None
    for block in blocks:
        follows_on = isinstance(previous, Paragraph) and isinstance(block, Paragraph)
        if previous is not None and not (follows_on and getattr(block, "style", "") != "title"):
            yield "\n"
        lines = _paragraph(block, width) if isinstance(block, Paragraph) else _table(block, width)
        for line in lines:
            text = "".join(_painted(*piece) if colour else piece[0] for piece in line)
            yield text.rstrip() + "\n"
        previous = block


def _painted(text: str, style: str) -> str:
    return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if style and text.strip() else text


def _paragraph(block: Paragraph, width: int) -> list[Pieces]:
    return [[(line, block.style)] for line in _wrap(printable(block.text), width)]


def _wrap(text: str, width: int) -> list[str]:
    if cell_len(text) <= width:
        return [text]
    lines = textwrap.wrap(text, width, break_on_hyphens=False)
    return [part for line in lines for part in chop_cells(line, width)]


def _table(table: Table, width: int) -> Iterator[Pieces]:
    header: list[Cell] = [[Line("", text, "faint")] for text in table.headers]
    rows = [[_lines(cell) for cell in row] for row in [header, *table.rows]]
    widths = _widths(rows, table.align, width)
    spaced = table.spaced and any(len(cell) > 1 for row in rows for cell in row)
    for index, row in enumerate(rows):
        if spaced and index > 1:
            yield []
        cells = [_laid_out(cell, room) for cell, room in zip(row, widths, strict=True)]
        height = max(map(len, cells))
        # Figures stand beside a rule's last line, which holds its decision.
        for place, side in enumerate(table.align):
            if side == ">" and place > 0:
                cells[place] = [[] for _ in range(height - len(cells[place]))] + cells[place]
        for line in zip_longest(*cells, fillvalue=[]):
            yield [
                piece
                for pieces, room, side in zip(line, widths, table.align, strict=True)
                for piece in _padded(pieces, room, side)
            ]


def _lines(cell: Cell) -> list[Line]:
    lines = [Line("", cell)] if isinstance(cell, str) else cell
    return [Line(line.lead, printable(line.text), line.style) for line in lines]


def _widths(rows: Sequence[Sequence[list[Line]]], align: str, width: int) -> list[int]:
    """Each column as wide as it needs; then text columns give way, the widest first."""
    widths = [
        max(cell_len(line.lead + line.text) for cell in column for line in cell)
        for column in zip(*rows, strict=True)
    ]
    texts = [place for place, side in enumerate(align) if side == "<"]
    for place in texts:
        widths[place] = min(widths[place], width)
    while texts and sum(widths) + len(_GAP) * (len(widths) - 1) > width:
        widest = max(texts, key=widths.__getitem__)
        if widths[widest] <= _NARROWEST:
            break
        widths[widest] -= 1
    return widths


def _laid_out(cell: list[Line], room: int) -> list[Pieces]:
    laid_out = []
    for line in cell:
        lead = line.lead
        for text in _wrap(line.text, max(_NARROWEST // 2, room - cell_len(lead))):
            laid_out.append([(lead, "keyword"), (text, line.style)])
            lead = " " * cell_len(lead)
    return laid_out


def _padded(pieces: Pieces, room: int, side: str) -> Pieces:
    space = (" " * (room - sum(cell_len(text) for text, _ in pieces)), "")
    return [*([space, *pieces] if side == ">" else [*pieces, space]), (_GAP, "")]
