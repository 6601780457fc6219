"""How each ordered feature's rows are spread over its values and the decisions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from roughsql.data.coded import labelled_rows
from roughsql.data.roles import Profile
from roughsql.data.sample import by_family
from roughsql.data.table import DecisionTable
from roughsql.data.universe import TALL
from roughsql.measures import Counts
from roughsql.model.feature import Feature
from roughsql_sql import codes as sql


@dataclass(frozen=True)
class Spread:
    """An entry for each value and decision that occur together, in the order of the values.

    `values` are distinct and leave NULL out. `starts` gives the first entry of each.
    """

    values: NDArray[Any]
    starts: NDArray[np.intp]
    decision: NDArray[Any]
    rows: Counts

    def profile(self, table_rows: int) -> Profile:
        present = int(self.rows.sum())
        ends = self.values[[0, -1]].tolist() if present else []
        return Profile(present, table_rows - present, len(self.values), *ends)


def spreads(table: DecisionTable, features: Sequence[Feature]) -> Iterator[tuple[Feature, Spread]]:
    """Each feature's spread, in no fixed order. Of a tall table, only one is held at a time."""
    for family in by_family(features):
        step = 1 if table.size >= TALL else len(family)
        for start in range(0, len(family), step):
            some = [features[index] for index in family[start : start + step]]
            yield from zip(some, _counted(table, some), strict=True)


def _counted(table: DecisionTable, features: Sequence[Feature]) -> Iterator[Spread]:
    engine, first = table.engine, features[0]
    rows = labelled_rows(table, features)
    query = sql.spreads(engine.dialect, rows, len(features), table.weighted)
    if first.type in ("integer", "float", "real") and "HUGEINT" not in first.column.stored:
        values, decision, counts, *places = engine.arrays(query)
    else:  # no NumPy type holds these exactly
        found = np.array(engine.run(query), object).reshape(-1, len(query.selects))
        values, (decision, counts, *places) = found[:, 0], found[:, 1:].T.astype(np.int64)
    if not places:
        yield _in_order(values, decision, counts)
        return
    order = np.argsort(places[0])
    for part in np.split(order, np.searchsorted(places[0][order], np.arange(1, len(features)))):
        yield _in_order(values[part], decision[part], counts[part])


def _in_order(values: NDArray[Any], decision: NDArray[Any], rows: Counts) -> Spread:
    order = np.argsort(values)
    values = values[order]
    is_new = np.ones(len(values), bool)
    is_new[1:] = values[1:] != values[:-1]
    return Spread(values[is_new], np.flatnonzero(is_new), decision[order], rows[order])
