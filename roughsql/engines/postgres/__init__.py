"""PostgreSQL. A run is one transaction, which gives it one snapshot and takes back all it made."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import psycopg
from msgspec.structs import replace
from psycopg.rows import tuple_row
from sqlglot import exp

from roughsql.engines.base import (
    Destination,
    Relation,
    content,
    parse_source,
    render,
    temporary_name,
)
from roughsql.engines.postgres import connecting, values
from roughsql.errors import RoughsqlError, suggest
from roughsql.model.feature import Column
from roughsql.options.engine import EngineOptions
from roughsql_sql import keys, names, nodes, statements
from roughsql_sql import postgres as sql

if TYPE_CHECKING:
    import pyarrow as pa
    from numpy.typing import NDArray

_SETTINGS = {
    # Compiling a query of hundreds of expressions takes longer than running it.
    "jit": "off",
    # The planner takes a CASE over many columns to give many groups, and would sort the table.
    "enable_sort": "off",
    # Temporary tables have no statistics, and a wrong guess would make a join quadratic.
    "enable_nestloop": "off",
    "standard_conforming_strings": "on",
    "client_encoding": "UTF8",
    "extra_float_digits": "3",
    "DateStyle": "ISO",
    # Otherwise a scan may join another one halfway, and give the rows in another order.
    "synchronize_seqscans": "off",
    "cursor_tuple_fraction": "1",
    "work_mem": "64MB",
}
_FACTS = ("transaction_read_only", "transaction_isolation")
_STORED_KINDS = ("r", "p", "m")
# A plan with any of these may give other rows each time that it runs, even in one snapshot.
_UNSTEADY = re.compile(r"random|uuid|clock_|Limit|Unique|Window|Sample|Foreign|Function Scan")
_TOO_WIDE = (psycopg.errors.TooManyColumns, psycopg.errors.ProgramLimitExceeded)
_BATCH_CELLS = 500_000


class PostgreSQL:
    dialect = "postgres"

    def __init__(self, options: EngineOptions) -> None:
        self._show_sql = options.show_sql
        self._tables: set[str] = set()
        self._exit = ExitStack()
        self.connection: psycopg.Connection[Any] = options.db
        if isinstance(options.db, str):
            self.connection = connecting.connect(options.db)
            self._exit.callback(self.connection.close)
        try:
            connecting.check(self.connection)
            self._begin(_settings(options))
        except BaseException:
            self.close()
            raise

    def _begin(self, settings: dict[str, str]) -> None:
        """Start a transaction or, inside the user's own, a savepoint."""
        idle = self.connection.info.transaction_status == psycopg.pq.TransactionStatus.IDLE
        self._cursor = self._exit.enter_context(
            psycopg.Cursor(self.connection, row_factory=tuple_row)
        )
        values.use_own_loaders(self._cursor)
        with connecting.translated(self.connection):
            transaction = self.connection.transaction(force_rollback=True)
            self._transaction = self._exit.enter_context(transaction)
        if idle:
            self._execute(sql.one_snapshot())
        [(may_create, read_only, isolation, *before)] = self._ask(
            sql.session_facts([*_FACTS, *settings])
        )
        self._settings_before = dict(zip(settings, before, strict=True))
        self._read_only = read_only == "on"
        self._temporary = may_create and not self._read_only
        self._one_snapshot = isolation in ("repeatable read", "serializable")
        self._execute(sql.set_for_transaction(settings))

    def run(self, query: exp.Query) -> list[tuple[Any, ...]]:
        self._execute(query)
        with connecting.translated(self.connection):
            return self._cursor.fetchall()

    def arrays(self, query: exp.Query) -> list[NDArray[Any]]:
        rows = self.run(query)
        kinds = (values.builtin_name(each.type_code) for each in self._cursor.description or ())
        types = [np.float64 if kind in ("float4", "float8") else np.int64 for kind in kinds]
        table = np.array(rows, [(f"f{index}", type) for index, type in enumerate(types)])
        return [np.ascontiguousarray(table[name]) for name in table.dtype.names or ()]

    def stream(self, query: exp.Query) -> pa.RecordBatchReader:
        import pyarrow as pa

        columns = self.describe(query)
        types = {each.name: values.arrow_type(each) for each in columns}
        if decimals := [each.name for each in columns if each.type == "decimal"]:
            [digits] = self.run(sql.decimal_digits(query, decimals))
            found = map(values.decimal_type, digits[::2], digits[1::2])
            types |= zip(decimals, found, strict=True)
        leaving = [
            names.cast(names.column(name), "text") if type == pa.string() else names.column(name)
            for name, type in types.items()
        ]
        schema = pa.schema(types)
        batches = self._batches(nodes.select(leaving, query), schema)
        self._exit.callback(batches.close)
        return pa.RecordBatchReader.from_batches(schema, batches)

    def _batches(self, query: exp.Query, schema: pa.Schema) -> Any:
        cursor = psycopg.ServerCursor(self.connection, temporary_name(), row_factory=tuple_row)
        values.use_own_loaders(cursor)
        with connecting.translated(self.connection), cursor:
            cursor.execute(render(query, self.dialect, self._show_sql).encode())
            while rows := cursor.fetchmany(_BATCH_CELLS // len(schema)):
                yield values.batch_of(rows, schema)

    def describe(self, query: exp.Query) -> list[Column]:
        with self._recoverably():
            self._execute(nodes.everything(query).limit(0, copy=False), show=False)
        fields = self._cursor.description or []
        type_names = {each.type_code: values.builtin_name(each.type_code) for each in fields}
        if unknown := [oid for oid, name in type_names.items() if name is None]:
            for oid, name, kind in self._ask(sql.type_names(unknown)):
                type_names[oid] = "enum" if kind == "e" else name
        columns = [values.column_of(each, type_names[each.type_code] or "") for each in fields]
        return self._with_collations(query, columns)

    def _with_collations(self, query: exp.Query, columns: list[Column]) -> list[Column]:
        texts = [each.name for each in columns if each.stored in values.COLLATABLE]
        if not texts or len({each.name for each in columns}) < len(columns):
            return columns
        [found] = self._ask(sql.collations(query, texts))
        own = {name: each for name, each in zip(texts, found, strict=True) if each != '"default"'}
        return [
            replace(each, stored=f"{each.stored} COLLATE {own[each.name]}")
            if each.name in own
            else each
            for each in columns
        ]

    def open(self, source: str) -> Relation:
        node = parse_source(source, self.dialect)
        if not isinstance(node, exp.Table):
            return Relation(node)
        found = self._find(node) or self._find(statements.in_exact_case(node))
        if found is None:
            known = suggest(source, sorted(name for (name,) in self._ask(sql.relation_names())))
            raise RoughsqlError(f"The database has no table or view {source!r}. {known}")
        name, kind, has_children, _ = found
        addressed = kind in _STORED_KINDS and self._one_snapshot
        key = sql.row_address(has_children) if addressed else None
        return Relation(names.table(name), key, name=name)

    def _find(self, name: exp.Table) -> tuple[Any, ...] | None:
        return next(iter(self._ask(sql.find_relation(name))), None)

    def pin(self, relation: Relation) -> Relation:
        if relation.key is not None:
            return relation
        held = content(self.describe(nodes.everything(relation.node)), self.dialect)
        key = keys.by_content(self.dialect, held)
        name = temporary_name()
        if copy := self._keep(keys.with_key(relation.node, key, name)):
            return Relation(copy, names.ref(name))
        self._require_steady(relation.node, held)
        return Relation(relation.node, key)

    def _require_steady(self, source: exp.Expr, held: list[exp.Expr]) -> None:
        """Without a copy, every query reads the source anew, and must find the same rows."""
        if not self._one_snapshot:
            raise RoughsqlError(
                "The connection is in a READ COMMITTED transaction and may not make temporary "
                "tables, so the rows could change midway. Commit or roll it back first."
            )
        checksum = keys.checksum(self.dialect, source, held)
        plan = json.dumps(self._ask(sql.explain(nodes.everything(source))))
        if _UNSTEADY.search(plan) and self.run(checksum) != self.run(checksum):
            raise RoughsqlError(
                "The source gives other rows each time that it is read, and no temporary table "
                "may hold them here. Take out random(), give LIMIT an ORDER BY and TABLESAMPLE "
                "a REPEATABLE, or connect where temporary tables are allowed."
            )

    def materialize(self, query: exp.Query) -> exp.Expr:
        return self._keep(query) or nodes.relation(query)

    def _keep(self, query: exp.Query) -> exp.Table | None:
        """A temporary table, unless there may be none, or its rows would be too wide for one."""
        if not self._temporary:
            return None
        table = names.table(temporary_name())
        try:
            with self._recoverably():
                self._execute(statements.create_temporary(table, query))
        except RoughsqlError as error:
            if isinstance(error.__cause__, _TOO_WIDE):
                return None
            raise
        self._tables.add(table.name)
        return table

    def upload(self, table: pa.Table) -> exp.Expr:
        arrays = {name: values.array_of(table[name]) for name in table.column_names}
        return self.materialize(sql.from_arrays(arrays))

    def drop(self, table: exp.Expr) -> None:
        if isinstance(table, exp.Table) and table.name in self._tables:
            self._tables.remove(table.name)
            # After an error, the rollback drops it.
            if self.connection.info.transaction_status == psycopg.pq.TransactionStatus.INTRANS:
                self._execute(statements.drop(names.table(table.name)))

    def destination(self, name: exp.Table, source: exp.Expr) -> Destination:
        if self._read_only:
            raise RoughsqlError(
                "--into cannot write through a read-only connection. "
                "Connect to the primary server, or give --out for a file."
            )
        name = statements.as_engine_reads(name, self.dialect)
        found = self._find(name)
        if found is None:
            return Destination(name, "nothing")
        # If the source reads it through a view, the server itself refuses to drop it.
        if any(self._find(each) == found for each in statements.tables_in(source)):
            return Destination(name, "source")
        _, kind, has_children, has_parent = found
        ordinary = kind == "r" and not has_children and not has_parent
        [(schema,)] = self._ask(sql.schema_of(name))
        placed = statements.in_schema(name, schema)
        return Destination(placed, "table" if ordinary and "pg_temp" not in schema else "other")

    def create(self, destination: Destination, query: exp.Query) -> None:
        name = destination.table
        if destination.holds == "table":
            # Built aside, so that readers of the old table wait only for the swap.
            new = statements.beside(name, temporary_name())
            self._execute(statements.create(new, query))
            self._execute(statements.drop(name))
            self._execute(statements.rename(new, name))
        else:
            self._execute(statements.create(name, query))
        self._commit()

    def _commit(self) -> None:
        """Keep what `create` wrote, and nothing else."""
        for name in list(self._tables):
            self.drop(names.table(name))
        self._execute(sql.set_for_transaction(self._settings_before), show=False)
        self._transaction.force_rollback = False
        with connecting.translated(self.connection):
            self._exit.close()

    def close(self) -> None:
        with suppress(psycopg.Error, RoughsqlError):  # a lost connection has left nothing
            self._exit.close()

    def _ask(self, statement: exp.Expr) -> list[tuple[Any, ...]]:
        """A question about the catalogue, which --show-sql leaves out."""
        self._execute(statement, show=False)
        return self._cursor.fetchall()

    def _execute(self, statement: exp.Expr, show: bool = True) -> None:
        text = render(statement, self.dialect, self._show_sql and show)
        # On Ctrl-C, psycopg cancels the query on the server.
        with connecting.translated(self.connection):
            self._cursor.execute(text.encode(), prepare=False)

    @contextmanager
    def _recoverably(self) -> Iterator[None]:
        """An error in here does not end the run's transaction."""
        with connecting.translated(self.connection), self.connection.transaction():
            yield


def _settings(options: EngineOptions) -> dict[str, str]:
    settings = dict(_SETTINGS)
    if options.threads:
        settings["max_parallel_workers_per_gather"] = str(options.threads - 1)
    if options.memory_limit:
        settings["work_mem"] = options.memory_limit.upper().replace("I", "").replace("K", "k")
    return settings
