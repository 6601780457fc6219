"""Opening whatever a user calls a source."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

from roughsql.data.readers import delimited, frames, parquet
from roughsql.data.readers.paths import find_files
from roughsql.data.source import Source
from roughsql.engines import connect
from roughsql.engines.base import Engine
from roughsql.engines.duck import DuckDB
from roughsql.errors import EngineError, RoughsqlError
from roughsql.model.feature import Column
from roughsql.model.origin import Origin
from roughsql.options import Options
from roughsql.options.engine import EngineOptions
from roughsql.options.reading import ReadingOptions
from roughsql_sql import nodes


@contextmanager
def open_source(
    source: Any, options: Options, like: Origin | None = None, expected: Sequence[Column] = ()
) -> Iterator[Source]:
    """Open a source in its engine, and close both afterwards.

    A model's second table is read `like` its own, to give the `expected` columns.
    """
    db = options[EngineOptions].db
    with closing(connect(options[EngineOptions])) as engine:
        try:
            if db is not None and isinstance(source, str | os.PathLike):
                opened = _in_database(engine, os.fspath(source))
                if isinstance(db, str | os.PathLike):
                    opened = replace(opened, files=(os.fspath(db),))
            else:
                opened = _local(engine, source, options[ReadingOptions])
            yield opened
        except EngineError as error:
            name = source if isinstance(source, str | os.PathLike) else "the table"
            whole = "Check that it is whole, and as it was written."
            remedy = whole if db is None else "Check the source, and any SQL in the options."
            raise RoughsqlError(f"Could not read {name}: {error} {remedy}") from error


def _in_database(engine: Engine, text: str) -> Source:
    relation = engine.open(text)
    columns = tuple(engine.describe(nodes.everything(relation.node)))
    origin = Origin(
        text, engine.dialect, tuple(each.name for each in columns), table=relation.name or text
    )
    return Source(engine, relation, columns, origin)


def _local(engine: Engine, source: Any, reading: ReadingOptions) -> Source:
    if not isinstance(engine, DuckDB):
        raise RoughsqlError("A data frame is read in this process. Leave out db=.")
    if not isinstance(source, str | os.PathLike):
        return frames.read(engine, source)
    files = find_files(source)
    reader = parquet if files.paths[0].suffix.lower() == ".parquet" else delimited
    return reader.read(engine, files)
