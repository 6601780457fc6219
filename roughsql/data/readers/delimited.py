"""CSV and TSV files."""

from msgspec.structs import replace

from roughsql.data.readers.paths import Files
from roughsql.data.source import Source
from roughsql.engines.base import Relation
from roughsql.engines.duck import DuckDB
from roughsql.model.feature import Cleaning
from roughsql.model.origin import Origin, Scan
from roughsql_sql import files as sql
from roughsql_sql import names, nodes


def read(engine: DuckDB, files: Files) -> Source:
    options = {
        "comment": "",
        "sample_size": -1,
        "auto_type_candidates": ["BIGINT", "DOUBLE", "DATE", "TIMESTAMP"],
    }
    scan = Scan("csv", files.patterns, options)
    table = engine.materialize(nodes.everything(sql.scan(scan.format, scan.paths, scan.options)))
    columns = engine.describe(nodes.everything(table))
    padded = engine.describe(
        nodes.everything(sql.scan("csv", scan.paths, {**options, "nullstr": ["", " "]}))
    )
    columns = [
        each if each == other else replace(each, type=other.type, cleaning=Cleaning(True, ("",)))
        for each, other in zip(columns, padded, strict=True)
    ]
    origin = Origin(files.name, engine.dialect, tuple(each.name for each in columns), scan=scan)
    relation = Relation(table, names.ref("rowid"))
    return Source(engine, relation, tuple(columns), origin, tuple(map(str, files.paths)))
