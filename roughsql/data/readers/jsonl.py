"""JSON Lines, and JSON arrays of objects. Their values are typed as a CSV file's are."""

from collections.abc import Sequence
from typing import Any

from roughsql.data.readers.job import Job
from roughsql.data.readers.loading import load, text_source
from roughsql.data.readers.paths import Files
from roughsql.data.readers.unpacking import Unpacked, shared_recipe
from roughsql.data.source import Source
from roughsql.errors import EngineError, RoughsqlError
from roughsql.model.origin import Scan
from roughsql_sql import files as sql
from roughsql_sql import nodes

# Left alone, DuckDB looks at the first rows only, and takes an object with many keys for a map.
_SURVEY = {
    "records": "true",
    "sample_size": -1,
    "maximum_sample_files": -1,
    "map_inference_threshold": -1,
    "field_appearance_threshold": 0,
}


def read(job: Job, files: Files, unpacked: Sequence[Unpacked]) -> Source:
    paths = [each.path for each in unpacked]
    patterns = [sql.pattern(str(path)) for path in paths]
    options: dict[str, Any] = {"hive_partitioning": False}
    try:
        query = nodes.everything(sql.scan("json", patterns, options | _SURVEY))
        found = job.engine.describe(query)
    except EngineError as error:
        raise RoughsqlError(
            f"{files.name} is not JSON with an object for each row: {error} Correct it."
        ) from error
    job.check_width(len(found))
    nested = {each.name for each in found if each.stored in ("STRUCT", "LIST", "MAP")}
    options["columns"] = {each.name: "JSON" if each.name in nested else "VARCHAR" for each in found}
    names = [each.name for each in found]
    sheet = load(job, sql.scan("json", patterns, options), names, {}, paths)
    recipe = shared_recipe(unpacked)
    scan = None if recipe is None else Scan("json", files.patterns, options | recipe)
    return text_source(job, files, sheet, scan, commas=True, declared=found)
