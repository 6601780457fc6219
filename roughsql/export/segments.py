"""A rule's rows as SQL: by its own conditions, and less the rows of the rules before it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from roughsql.data.expressions import Scope
from roughsql.model.bulk import BATCH, Lazy, Text, batches, pieces_of
from roughsql.model.condition import Cell, Condition, compatible, in_cell
from roughsql.model.rules import Rule, RuleSet
from roughsql.model.tree import Path, enclosing

_DIALECT = "duckdb"
_REMEMBERED = 1 << 16


class RuleSql:
    """A model's rules as SQL, by default for DuckDB. A text of gigabytes comes in pieces."""

    def __init__(self, model: RuleSet, dialect: str | None = None) -> None:
        self._model = model
        # A user's own SQL stays as they wrote it.
        is_own = any(each.column.sql for each in model.features)
        self._dialect = dialect or (model.source.dialect if is_own else _DIALECT)
        self._scope = Scope.of_source(model.features, self._dialect, as_seen=True)
        remembered = lru_cache(_REMEMBERED)
        self._alone = remembered(self._render)
        self._negated = remembered(Condition.negated)
        self._term = remembered(lambda condition: self._any_of([condition]))
        self._escape = remembered(lambda path: self._any_of(list(map(self._negated, path))))
        self._cell = remembered(self._render_cell)

    def where(self, rule: Rule) -> Text:
        return _joined(" AND ", list(map(self._term, rule.conditions))) or "TRUE"

    def segment(self, index: int, rule: Rule) -> Text:
        """Exactly the rows that the rule counts."""
        model = self._model
        if model.ordered and not model.disjoint:
            return self._after_earlier(index)
        if not (rule.fallback or index == len(model.rules) - 1):
            return self.where(rule)
        order, starts = self._inner
        inner = order[starts[index] : starts[index + 1]]
        own = list(map(self._term, rule.conditions))
        if len(inner) <= BATCH:
            return _joined(" AND ", own + self._escapes(rule.conditions, inner)) or "TRUE"
        parts = (self._escapes(rule.conditions, some) for some in batches(inner))
        return _interleaved(" AND ", chain(own, map(partial(_joined, " AND "), parts)))

    @cached_property
    def _inner(self) -> tuple[Sequence[int], NDArray[Any]]:
        """All rules by the one that they take rows from, and where those of each start."""
        outer = np.asarray(enclosing(self._model.rules), np.int32)
        starts = np.bincount(outer + 1, minlength=len(outer) + 2).cumsum(dtype=np.int32)
        return np.argsort(outer, kind="stable").astype(np.int32).data, starts

    def _escapes(self, own: Path, inner: Iterable[int]) -> list[Text]:
        return [self._escape(self._model.rules[each].conditions[len(own) :]) for each in inner]

    def _after_earlier(self, index: int) -> Text:
        known = list(self._model.rules[index].conditions)
        terms = list(map(self._term, known))
        for earlier in self._model.rules[:index]:
            if not self._possible([*known, *earlier.conditions]):
                continue
            escapes = [each.negated() for each in earlier.conditions]
            escapes = [each for each in escapes if self._possible([*known, each])]
            known += escapes if len(escapes) == 1 else []
            terms.append(self._any_of(escapes))
        return _joined(" AND ", terms) or "TRUE"

    def _any_of(self, options: Sequence[Condition]) -> Text:
        """An OR is always in brackets, so that the text can join other SQL."""
        text = _joined(" OR ", list(map(self._alone, options))) or "FALSE"
        is_or = len(options) > 1 or any(each.or_null for each in options)
        return _joined("", ["(", text, ")"]) if is_or else text

    def _render(self, condition: Condition) -> Text:
        if not condition.joint:
            return self._scope.test(condition).sql(self._dialect)
        pieces = _Pieces(partial(self._render_joint, condition))
        return pieces if isinstance(condition.value, Lazy) else "".join(pieces)

    def _render_joint(self, condition: Condition) -> Iterator[str]:
        """From rendered cells: a tree of a hundred thousand tuples would take a minute."""
        names, form = condition.features, "({})" if len(condition.values) > 1 else "{}"
        yield "(" if condition.op == "in" else "NOT COALESCE("
        for number, batch in enumerate(batches(condition.values)):
            tuples = (form.format(" AND ".join(map(self._cell, names, cells))) for cells in batch)
            yield " OR " * (number > 0) + " OR ".join(tuples)
        yield ")" if condition.op == "in" else ", FALSE)"

    def _render_cell(self, name: str, cell: Cell) -> str:
        conditions = in_cell(self._model.feature[name], cell)
        return " AND ".join(self._scope.test(each).sql(self._dialect) for each in conditions)

    def _possible(self, conditions: Sequence[Condition]) -> bool:
        by_feature = defaultdict(list)
        for each in conditions:
            if not each.joint:
                by_feature[each.feature].append(each)
        features = self._model.feature
        return all(
            len(group) == 1 or compatible(group, features[name].type)
            for name, group in by_feature.items()
        )


class _Pieces:
    """A text that is written anew each time that it is read."""

    def __init__(self, write: Callable[[], Iterator[str]]) -> None:
        self._write = write

    def __iter__(self) -> Iterator[str]:
        return self._write()


def _joined(separator: str, texts: Sequence[Any]) -> Text:
    try:
        return separator.join(texts)
    except TypeError:  # some come in pieces
        return _Pieces(partial(_interleaved, separator, texts))


def _interleaved(separator: str, texts: Iterable[Text]) -> Iterator[str]:
    for number, text in enumerate(texts):
        yield separator * (number > 0)
        yield from pieces_of(text)
