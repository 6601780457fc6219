"""Sources that declare their types. Only dates that are kept as text are read anew."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from msgspec import structs

from roughsql.data.readers import dates
from roughsql.data.readers.inference import KINDS, Inference, asked_kinds, with_nulls
from roughsql.data.readers.job import Job
from roughsql.data.readers.shapes import MISSING, words
from roughsql.data.source import Source
from roughsql.engines.base import temporary_name
from roughsql.engines.duck import DuckDB
from roughsql.model.feature import TIMES, Column
from roughsql.options.engine import EngineOptions
from roughsql_sql import dates as dates_sql
from roughsql_sql import names, texts
from roughsql_sql.spellings import spellings

if TYPE_CHECKING:
    import pyarrow as pa

_PEEKED_ROWS = 100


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
    # Only groups leave a server, and they are judged here as its rows would be.
    declared = {x.name for x in source.columns if KINDS.get(x.type) == kinds.get(x.name, "date")}
    declared -= {each.name for each in source.columns if each.type == "text"}
    sought = {name: kinds.get(name, "date") for name in chosen if name not in declared}
    if not sought:
        return {}, {}
    query = spellings(engine.dialect, table, sought, words(job.options.null))
    weight = temporary_name()
    groups = _in_columns(engine.run(query), list(sought), weight)
    with closing(DuckDB(EngineOptions())) as local:
        inference = Inference(job, local, local.upload(groups), len(groups))
        inference.weight = names.column(weight)
        return inference.of_texts(list(sought), kinds), inference.doubts


def _in_columns(groups: Sequence[tuple[Any, ...]], columns: list[str], weight: str) -> pa.Table:
    """A row for each group, with its text in its own column and NULL in the others."""
    import pyarrow as pa

    spread = {
        name: pa.array([text if index == own else None for index, text, _ in groups], pa.string())
        for own, name in enumerate(columns)
    }
    return pa.table({**spread, weight: pa.array([rows for *_, rows in groups], pa.int64())})
