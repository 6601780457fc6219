"""The formats in which results are printed."""

from pathlib import PurePath

from roughsql.files import PathLike

TEXT_FORMATS = ("table", "json", "csv", "markdown")
RESULT_FORMATS = (*TEXT_FORMATS, "html")
MODEL_FORMATS = (*RESULT_FORMATS, "sql", "case", "dot")

_OF_SUFFIX = {
    ".txt": "table",
    ".json": "json",
    ".csv": "csv",
    ".md": "markdown",
    ".html": "html",
    ".htm": "html",
    ".sql": "sql",
    ".dot": "dot",
    ".gv": "dot",
}


def format_of(path: PathLike, default: str) -> str:
    """The format that a file's name asks for."""
    return _OF_SUFFIX.get(PurePath(path).suffix.lower(), default)
