"""Sources that declare their types. Only dates that are kept as text are read anew."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from msgspec import structs

from roughsql.data.readers import dates
from roughsql.data.readers.inference import KINDS, Inference, asked_kinds, with_nulls
from roughsql.data.readers.job import Job
from roughsql.data.readers.shapes import MISSING
from roughsql.data.source import Source
from roughsql.engines.duck import DuckDB
from roughsql.model.feature import TIMES, Column
from roughsql.options.engine import EngineOptions
from roughsql_sql import dates as dates_sql
from roughsql_sql import names, nodes, texts

_PEEKED_ROWS = 100
# A server's columns are judged by this many of their rows. A later stray fails its cast there.
_FETCHED_ROWS = 20_000


def refine(job: Job, source: Source) -> Source:
    """The source with --type and --null applied, and with a model's own cleaning."""
    job.check_width(len(source.columns))
    kinds = asked_kinds(job, source.columns, expected=False)
    text = [each.name for each in source.columns if each.type == "text" and each.name not in kinds]
    earlier = {each.name.casefold(): each for each in job.expected if each.cleaning}
    wanted = asked_kinds(job, source.columns)
    kinds |= {name: wanted[name] for name in text if name.casefold() in earlier}
    kinds |= {name: "date" for name in text if wanted.get(name) == "date"}
    dated = _dated(source, [name for name in text if name not in wanted])
    kinds |= {name: wanted[name] for name in _empty(source, wanted) if name not in kinds}
    found, doubts = _infer(job, source, [*kinds, *dated], kinds)
    columns = []
    for each in source.columns:
        column = found.get(each.name)
        if column is None or (each.name in dated and column.type not in TIMES):
            column = each
        elif column.cleaning:
            column = structs.replace(column, cleaning=structs.replace(column.cleaning, plain=False))
        elif each.type != "text":
            column = structs.replace(column, stored=each.stored)
        columns.append(with_nulls(job, column, texts_too=True))
    return replace(source, columns=tuple(columns), doubts=doubts)


def _empty(source: Source, wanted: dict[str, str]) -> list[str]:
    """The columns that have another type than is wanted only because they have no values."""
    return [
        each.name
        for each in source.columns
        if wanted.get(each.name) not in (None, KINDS.get(each.type))
        and not source.engine.run(texts.first_value(source.relation.node, each.name))
    ]


def _dated(source: Source, candidates: Sequence[str]) -> list[str]:
    """The columns whose first texts are dates."""
    if not candidates:
        return []
    query = dates_sql.shapes(
        source.engine.dialect, source.relation.node, candidates, MISSING, _PEEKED_ROWS
    )
    found = source.engine.run(query)
    others = {index for index, shape in found if not dates.is_dated(shape)}
    return [candidates[index] for index in sorted({index for index, _ in found} - others)]


def _infer(
    job: Job, source: Source, chosen: Sequence[str], kinds: dict[str, str]
) -> tuple[dict[str, Column], dict[str, str]]:
    if not chosen:
        return {}, {}
    engine, table = source.engine, source.relation.node
    if isinstance(engine, DuckDB):
        [(rows,)] = engine.run(texts.count_where(table))
        inference = Inference(job, engine, table, rows)
        return inference.of_texts(chosen, kinds), inference.doubts
    query = nodes.select(map(names.column, chosen), table).limit(_FETCHED_ROWS)
    with closing(DuckDB(EngineOptions())) as local:
        inference = Inference(job, local, local.upload(engine.stream(query).read_all()), 0)
        return inference.of_texts(chosen, kinds), inference.doubts
