"""Arrow tables, pandas and Polars frames, and DuckDB relations, known without importing them."""

from typing import Any

import duckdb

from roughsql.data.source import Source
from roughsql.engines.base import Relation
from roughsql.engines.duck import DuckDB, is_steady
from roughsql.errors import RoughsqlError
from roughsql.model.origin import Origin
from roughsql_sql import nodes


def read(engine: DuckDB, frame: Any) -> Source:
    library = type(frame).__module__.partition(".")[0]
    if library == "polars" and hasattr(frame, "collect"):
        frame = frame.collect()
    if library in ("pandas", "pyarrow") and hasattr(frame, "columns"):
        relation = Relation(engine.upload(frame))
    elif library == "polars" and hasattr(frame, "columns"):
        relation = Relation(engine.upload(frame.to_arrow()))
    elif hasattr(frame, "__arrow_c_stream__"):
        relation = _from_stream(engine, frame)
    else:
        raise RoughsqlError(
            f"A {type(frame).__name__} is not a table. Give a path, an Arrow table, "
            "a pandas or Polars frame, or a DuckDB relation."
        )
    columns = tuple(engine.describe(nodes.everything(relation.node)))
    origin = Origin("the table", engine.dialect, tuple(column.name for column in columns))
    return Source(engine, relation, columns, origin)


def _from_stream(engine: DuckDB, frame: Any) -> Relation:
    """Keep rows that can be read only once, or that belong to another connection."""
    import pyarrow as pa

    is_relation = isinstance(frame, duckdb.DuckDBPyRelation)
    steady = not is_relation or is_steady(frame.explain())
    rows = pa.RecordBatchReader.from_stream(frame)
    # A connection runs one query at a time, and the relation may be on the engine's own.
    uploaded = engine.upload(rows.read_all() if is_relation and engine.borrowed else rows)
    return Relation(engine.materialize(nodes.everything(uploaded)), steady=steady)
