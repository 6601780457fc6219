"""A model in the formats that other results lack, or that a huge one must stream."""

from collections.abc import Iterator

from roughsql.api.prediction import outputs
from roughsql.export.blocks import as_markdown
from roughsql.export.dot import as_dot
from roughsql.export.facts import Rules, document_pieces
from roughsql.export.listing import model_blocks
from roughsql.export.queries import case_sql, select_sql
from roughsql.export.terminal import as_text
from roughsql.model.rules import RuleSet
from roughsql.options import Options
from roughsql.options.output import AddedOptions, ExportOptions


def model_pieces(
    model: RuleSet, format: str, width: int, colour: bool, given: Options
) -> Iterator[str] | None:
    export, added = given[ExportOptions], given[AddedOptions]
    match format:
        case "table":
            return as_text(model_blocks(model, export.top), width, colour)
        case "markdown":
            return as_markdown(model_blocks(model, export.top))
        case "json":
            return document_pieces(model, export.dialect)
        case "csv":
            return Rules(model).csv_pieces()
        case "sql":
            return iter([select_sql(model, export, added, outputs(model, added)), "\n"])
        case "case":
            return iter([case_sql(model, export), "\n"])
        case "dot":
            return as_dot(model)
    return None
