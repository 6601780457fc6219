"""A rule's rows as SQL: by its own conditions, and less the rows of the rules before it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property

from roughsql.data.expressions import Scope
from roughsql.model.condition import Cell, Condition, compatible, in_cell
from roughsql.model.rules import RuleSet
from roughsql.model.tree import enclosing

_DIALECT = "duckdb"


class RuleSql:
    """A model's rules as SQL texts, by default for DuckDB. Each condition is rendered once."""

    def __init__(self, model: RuleSet, dialect: str | None = None) -> None:
        self._model = model
        # A user's own SQL stays as they wrote it.
        is_own = any(each.column.sql for each in model.features)
        self._dialect = dialect or (model.source.dialect if is_own else _DIALECT)
        self._scope = Scope.of_source(model.features, self._dialect, as_seen=True)
        self._alone = cache(self._render)
        self._term = cache(lambda condition: self._any_of([condition]))
        self._escape = cache(lambda path: self._any_of([each.negated() for each in path]))
        self._cell = cache(self._render_cell)

    def where(self, index: int) -> str:
        return _all_of(map(self._term, self._model.rules[index].conditions))

    def segment(self, index: int) -> str:
        """Exactly the rows that the rule counts."""
        model, own = self._model, self._model.rules[index].conditions
        if model.ordered and not model.disjoint:
            return self._after_earlier(index)
        inner = (model.rules[each].conditions[len(own) :] for each in self._inner.get(index, ()))
        return _all_of([*map(self._term, own), *map(self._escape, inner)])

    @cached_property
    def _inner(self) -> dict[int, list[int]]:
        """For each fallback, and for the last rule, the rules that take rows from it."""
        inner = defaultdict(list)
        for index, outer in enumerate(enclosing(self._model.rules)):
            inner[outer].append(index)
        return inner

    def _after_earlier(self, index: int) -> str:
        known = list(self._model.rules[index].conditions)
        terms = list(map(self._term, known))
        for earlier in self._model.rules[:index]:
            if not self._possible([*known, *earlier.conditions]):
                continue
            escapes = [each.negated() for each in earlier.conditions]
            escapes = [each for each in escapes if self._possible([*known, each])]
            known += escapes if len(escapes) == 1 else []
            terms.append(self._any_of(escapes))
        return _all_of(terms)

    def _any_of(self, options: Sequence[Condition]) -> str:
        """An OR is always in brackets, so that the text can join other SQL."""
        text = " OR ".join(map(self._alone, options)) or "FALSE"
        return f"({text})" if len(options) > 1 or any(each.or_null for each in options) else text

    def _render(self, condition: Condition) -> str:
        if not condition.joint:
            return self._scope.test(condition).sql(self._dialect)
        # From rendered cells: a tree of a hundred thousand tuples would take a minute.
        names = condition.features
        tuples = [_all_of(map(self._cell, names, cells)) for cells in condition.values]
        met = " OR ".join(f"({each})" for each in tuples) if len(tuples) > 1 else tuples[0]
        return f"({met})" if condition.op == "in" else f"NOT COALESCE({met}, FALSE)"

    def _render_cell(self, name: str, cell: Cell) -> str:
        return _all_of(map(self._alone, in_cell(self._model.feature[name], cell)))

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


def _all_of(terms: Iterable[str]) -> str:
    return " AND ".join(terms) or "TRUE"
