"""The engines that run our queries, behind one small protocol."""

import os

import duckdb

from roughsql.engines.base import Engine
from roughsql.engines.duck import DuckDB
from roughsql.errors import RoughsqlError
from roughsql.options.engine import EngineOptions


def connect(options: EngineOptions) -> Engine:
    """The engine that `--db` names. Without it, DuckDB in memory."""
    db = options.db
    if db is None or isinstance(db, str | os.PathLike | duckdb.DuckDBPyConnection):
        return DuckDB(options)
    raise RoughsqlError(f"db= takes a DuckDB file or connection, not {type(db).__name__}.")
