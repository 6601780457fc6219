"""From a file, a glob or a folder to the files that it means."""

import glob
import os
from dataclasses import dataclass
from pathlib import Path

from roughsql.errors import RoughsqlError, suggest


@dataclass(frozen=True)
class Files:
    """`patterns` find `paths` again in DuckDB, which takes every name as a glob."""

    name: str
    paths: tuple[Path, ...]
    patterns: tuple[str, ...]


def find_files(source: str | os.PathLike[str]) -> Files:
    name = os.fspath(source)
    path = Path(name).expanduser().absolute()
    if path.is_file():
        return Files(name, (path,), (glob.escape(str(path)),))
    if path.is_dir():
        return _in_folder(name, path)
    if found := _matching(str(path)):
        return Files(name, found, (str(path),))
    beside = [each.name for each in path.parent.iterdir()] if path.parent.is_dir() else []
    near = suggest(path.name, beside)
    remedy = near if near.startswith("Did") else "Check the path, or give --db if it is a table."
    raise RoughsqlError(f"There is no file {name}. {remedy}")


def _in_folder(name: str, folder: Path) -> Files:
    pattern = f"{glob.escape(str(folder))}/**/*.parquet"
    matching = _matching(pattern)
    # Writers keep their markers and unfinished work under names that start with _ or a dot.
    found = tuple(
        path
        for path in matching
        if not any(part.startswith(("_", ".")) for part in path.relative_to(folder).parts)
    )
    if not found:
        raise RoughsqlError(f"The folder {name} holds no Parquet file. Name a file or a glob.")
    exact = tuple(glob.escape(str(path)) for path in found)
    return Files(name, found, (pattern,) if found == matching else exact)


def _matching(pattern: str) -> tuple[Path, ...]:
    paths = map(Path, sorted(glob.glob(pattern, recursive=True, include_hidden=True)))  # noqa: PTH207
    return tuple(path for path in paths if path.is_file())
