"""Parquet files, read where they lie."""

from collections.abc import Sequence

from roughsql.data.readers.paths import Files
from roughsql.data.readers.unpacking import Unpacked
from roughsql.data.source import Source
from roughsql.engines.base import Relation
from roughsql.engines.duck import DuckDB
from roughsql.model.origin import Origin, Scan
from roughsql_sql import files as sql
from roughsql_sql import nodes


def read(engine: DuckDB, files: Files, unpacked: Sequence[Unpacked] = ()) -> Source:
    many = len(files.paths) > 1
    # Without can_have_nan, DuckDB trusts statistics that pyarrow wrote with no regard to NaN.
    options = {"can_have_nan": True, **({"union_by_name": True} if many else {})}
    scan = Scan("parquet", files.patterns, options)
    is_copy = any(each.recipe != {} for each in unpacked)
    copies = [sql.pattern(str(each.path)) for each in unpacked]
    node = sql.scan(scan.format, copies if is_copy else scan.paths, scan.options)
    columns = tuple(engine.describe(nodes.everything(node)))
    names = tuple(column.name for column in columns)
    shadowed = {"file_row_number", "file_index"} & {name.casefold() for name in names}
    relation = Relation(node, None if shadowed else sql.parquet_row_number(many))
    origin = Origin(files.name, engine.dialect, names, scan=None if is_copy else scan)
    return Source(engine, relation, columns, origin, files.inputs)
