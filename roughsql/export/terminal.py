"""Blocks laid out for a terminal."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len, chop_cells

from roughsql.export.blocks import Block, Cell, Line, Paragraph, Table, cell_text
from roughsql.export.words import printable

_CODES = {"title": "1", "keyword": "36", "decision": "1", "faint": "2", "warning": "33"}
_GAP = "  "
_NARROWEST = 16
_BREAKS = re.compile(r"(?<=[_/])")

# A screen line of a cell, in pieces that each have a style.
Pieces = list[tuple[str, str]]
Row = Sequence[list[Line]]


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
    return [[(line, block.style)] for line in wrap(printable(block.text), width)]


def wrap(text: str, width: int) -> list[str]:
    """Lines of at most `width` screen cells. Too long a word breaks after _ or /, if it can.

    >>> wrap("days_since_payment = 已流失", 12)
    ['days_since_', 'payment =', '已流失']
    """
    if cell_len(text) <= width:
        return [text]
    lines = [""]
    for word in re.findall(r" *[^ ]+", text):
        parts = [word] if cell_len(word.lstrip()) <= width else _BREAKS.split(word)
        for part in parts:
            if cell_len(lines[-1] + part) <= width:
                lines[-1] += part
            else:
                lines += chop_cells(part.lstrip(), width)
    return [line for line in lines if line] or [""]


def _table(table: Table, width: int) -> Iterator[Pieces]:
    body = [[_lines(cell) for cell in row] for row in table.rows]
    headers = [printable(text) for text in table.headers]
    widths = _widths(headers, body, table.align, width)
    if _span(widths) > width:
        yield from _cards(headers, body, table.align, width)
        return
    header = [[Line("", text, "faint")] for text in headers]
    yield from _row(header, widths, table.align, low=range(len(header)))
    spaced = table.spaced and any(len(cell) > 1 for row in body for cell in row)
    figures = [place for place, side in enumerate(table.align) if side == ">" and place > 0]
    for index, row in enumerate(body):
        if spaced and index:
            yield []
        # Figures stand beside a rule's last line, which holds its decision.
        is_rule = any(line.lead for cell in row for line in cell)
        yield from _row(row, widths, table.align, figures if is_rule else ())


def _row(row: Row, widths: Sequence[int], align: str, low: Iterable[int]) -> Iterator[Pieces]:
    """The cells in `low` end on the row's last line. The others start on its first."""
    cells = [_laid_out(cell, room) for cell, room in zip(row, widths, strict=True)]
    height = max(map(len, cells))
    for place in low:
        cells[place][:0] = [[] for _ in range(height - len(cells[place]))]
    for line in zip_longest(*cells, fillvalue=[]):
        yield [
            piece
            for pieces, room, side in zip(line, widths, align, strict=True)
            for piece in _padded(pieces, room, side)
        ]


def _cards(headers: Sequence[str], body: Sequence[Row], align: str, width: int) -> Iterator[Pieces]:
    """A table too wide for the window: each row's first text, and under it the rest, by name."""
    is_numbered = align.startswith("><")
    margin = max((_length(row[0]) for row in body), default=0) if is_numbered else 0
    indent = " " * margin + _GAP
    widths = [margin, width - len(indent)] if is_numbered else [width]
    named = len(widths)
    yield from _paragraph(Paragraph(headers[named - 1], "faint"), width)
    for index, row in enumerate(body):
        if index:
            yield []
        yield from _row(row[:named], widths, "<" * named, ())
        facts = zip(headers[named:], map(cell_text, row[named:]), strict=True)
        for line in _flow([fact for fact in facts if fact[1]], width - len(indent)):
            yield [(indent, ""), *line]


def _flow(facts: Iterable[tuple[str, str]], width: int) -> list[Pieces]:
    """Names and their values, as many to a line as fit."""
    lines: list[Pieces] = []
    room = 0
    for name, value in facts:
        for text in wrap(f"{name} {value}", width):
            if cell_len(text) > room:
                lines.append([])
                room = width
            faint = name if text.startswith(name) else ""
            lines[-1] += [(faint, "faint"), (text.removeprefix(faint) + _GAP, "")]
            room -= cell_len(text + _GAP)
    return lines


def _lines(cell: Cell) -> list[Line]:
    lines = [Line("", cell)] if isinstance(cell, str) else cell
    return [Line(line.lead, printable(line.text), line.style) for line in lines]


def _length(cell: list[Line]) -> int:
    return max((cell_len(line.lead + line.text) for line in cell), default=0)


def _span(widths: Sequence[int]) -> int:
    return sum(widths) + len(_GAP) * (len(widths) - 1)


def _widths(headers: Sequence[str], body: Sequence[Row], align: str, width: int) -> list[int]:
    """Each column as wide as it needs. Then headings wrap, and then text, the widest first."""
    needs = [max((_length(row[place]) for row in body), default=0) for place in range(len(headers))]
    widths = [max(need, cell_len(header)) for need, header in zip(needs, headers, strict=True)]
    if _span(widths) > width:
        words = [max(map(cell_len, header.split()), default=1) for header in headers]
        widths = list(map(max, needs, words, (cell_len(header) // 3 for header in headers)))
    least = {}
    for place in (place for place, side in enumerate(align) if side == "<"):
        leads = (cell_len(line.lead) for row in body for line in row[place])
        least[place] = _NARROWEST + max(leads, default=0)
        widths[place] = min(widths[place], width)
    while _span(widths) > width and (wide := [at for at in least if widths[at] > least[at]]):
        widths[max(wide, key=widths.__getitem__)] -= 1
    return widths


def _laid_out(cell: list[Line], room: int) -> list[Pieces]:
    laid_out = []
    for line in cell:
        lead = line.lead
        for text in wrap(line.text, max(2, room - cell_len(lead))):
            laid_out.append([(lead, "keyword"), (text, line.style)])
            # Under a wrapped branch, a tree's vertical lines run on.
            lead = re.sub("[^│]", " ", lead.replace("├", "│"))
    return laid_out


def _padded(pieces: Pieces, room: int, side: str) -> Pieces:
    space = (" " * (room - sum(cell_len(text) for text, _ in pieces)), "")
    return [*([space, *pieces] if side == ">" else [*pieces, space]), (_GAP, "")]
