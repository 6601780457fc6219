"""Rows in an engine, and the counts that every rough-set method asks of them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlglot import exp

from roughsql.engines.base import Engine
from roughsql.measures import Counts
from roughsql_sql import classes as sql
from roughsql_sql import names

# From this many rows, a GROUP BY for each column beats one over a row for each cell.
TALL = 20_000
_BRANCHES = 64


class Classes(NamedTuple):
    """Equivalence classes, sorted by their codes: a row of `codes` and of `counts` for each."""

    codes: NDArray[Any]
    counts: Counts


@dataclass(frozen=True)
class Universe:
    """`rows` has a column `a<i>` for each attribute i, the decision's code `y` and a weight `w`.

    `sizes` gives each attribute's number of codes, or None if it holds its raw values.
    `height` is the number of rows in the engine, or a bound on it; `size` counts their weights.
    """

    engine: Engine
    rows: exp.Expr
    sizes: Mapping[int, int | None]
    decisions: int
    weighted: bool
    height: int
    size: int

    @property
    def attributes(self) -> list[int]:
        return list(self.sizes)

    def columns(self, attributes: Sequence[int]) -> list[exp.Expr]:
        return [names.ref(names.attribute(each)) for each in attributes]

    def key(self, attributes: Sequence[int]) -> list[exp.Expr]:
        """What to group by: the attributes' codes, packed into few 64-bit numbers, maybe none."""
        return sql.packed(self.columns(attributes), [self.sizes[each] for each in attributes])

    def classes(self, attributes: Sequence[int]) -> Classes:
        """The classes of some coded attributes."""
        query = sql.projected(self.rows, self.columns(attributes), self.weighted)
        *codes, decisions, rows = self.engine.arrays(query)
        return count_matrix(codes, decisions, rows, self.decisions)

    def splits(self, key: Sequence[exp.Expr], candidates: Sequence[int]) -> Iterator[Classes]:
        """For each coded candidate, its classes within those of `key`.

        Their codes are the key's parts and then the candidate's.
        """
        tall = self.height >= TALL
        step = _BRANCHES if tall else max(1, len(candidates))
        for start in range(0, len(candidates), step):
            values = self.columns(candidates[start : start + step])
            query = sql.split_counts(
                self.engine.dialect, self.rows, key, values, self.weighted, tall
            )
            *keys, decisions, rows = self.engine.arrays(query)
            codes, counts = count_matrix(keys, decisions, rows, self.decisions)
            ends = np.searchsorted(codes[:, 0], np.arange(1, len(values)))
            yield from map(Classes, np.split(codes[:, 1:], ends), np.split(counts, ends))

    @contextmanager
    def projected(self, attributes: Sequence[int]) -> Iterator["Universe"]:
        """The table of these attributes alone, with equal rows merged."""
        query = sql.projected(self.rows, self.columns(attributes), self.weighted)
        sizes = {each: self.sizes[each] for each in attributes}
        with replace(self, sizes=sizes, weighted=True).keeping(query) as kept:
            yield kept

    @contextmanager
    def mixed(self, attributes: Sequence[int]) -> Iterator["Universe"]:
        """The rows whose classes under these attributes hold several decisions."""
        columns = [*self.columns(self.attributes), names.ref("y"), names.ref("w")]
        query = sql.in_mixed_classes(self.engine.dialect, self.rows, self.key(attributes), columns)
        with self.keeping(query) as kept:
            yield kept

    @contextmanager
    def keeping(self, query: exp.Query) -> Iterator["Universe"]:
        """A query's rows in place of these, for a while. `size` stays, as a bound."""
        rows = self.engine.materialize(query)
        [(height,)] = self.engine.run(sql.row_total(rows))
        yield replace(self, rows=rows, height=height)
        self.engine.drop(rows)  # after an error, closing the engine does it


def count_matrix(
    codes: Sequence[NDArray[Any]], decisions: NDArray[Any], rows: NDArray[Any], width: int
) -> Classes:
    """Classes from a GROUP BY's columns: some codes, the decision and the rows."""
    order = np.lexsort(codes[::-1]) if len(codes) else np.arange(len(rows))
    stacked = np.column_stack(codes)[order] if len(codes) else np.empty((len(rows), 0), np.int64)
    first = np.ones(len(rows), bool)
    first[1:] = (stacked[1:] != stacked[:-1]).any(axis=1)
    counts = np.zeros((int(first.sum()), width), np.int64)
    counts[np.cumsum(first) - 1, decisions[order]] = rows[order]
    return Classes(stacked[first], counts)
