"""A rule's rows as SQL: by its own conditions, and less the rows of the rules before it."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from roughsql.data.expressions import Scope
from roughsql.model.condition import Condition, compatible
from roughsql.model.rules import RuleSet
from roughsql_sql import nodes


class RuleSql:
    """The SQL texts of one model's rules. Each condition is rendered once."""

    def __init__(self, model: RuleSet, dialect: str | None = None) -> None:
        self._model = model
        self._dialect = dialect or model.source.dialect
        self._scope = Scope.of_source(model.features, self._dialect, as_seen=True)
        self._alone = cache(lambda condition: self._scope.test(condition).sql(self._dialect))

    def where(self, index: int) -> str:
        return _conjunction([self._term([each]) for each in self._model.rules[index].conditions])

    def segment(self, index: int) -> str:
        """Exactly the rows that the rule decides."""
        model, own = self._model, self._model.rules[index].conditions
        if not model.ordered or (model.disjoint and own and not model.rules[index].fallback):
            return self.where(index)
        terms = [self._term([each]) for each in own]
        known = list(own)
        for earlier in model.rules[:index]:
            if not self._possible([*known, *earlier.conditions]):
                continue
            escapes = [each.negated() for each in earlier.conditions]
            escapes = [each for each in escapes if self._possible([*known, each])]
            known += escapes if len(escapes) == 1 else []
            terms.append(self._term(escapes))
        return _conjunction(terms)

    def _term(self, options: Sequence[Condition]) -> tuple[str, bool]:
        """The text for any one of the conditions, and whether it holds an OR."""
        text = " OR ".join(map(self._alone, options)) or nodes.any_of([]).sql(self._dialect)
        return text, len(options) > 1 or any(each.or_null for each in options)

    def _possible(self, conditions: Sequence[Condition]) -> bool:
        by_feature = defaultdict(list)
        for each in conditions:
            by_feature[each.feature].append(each)
        features = self._model.feature
        return all(
            len(group) == 1 or compatible(group, features[name].type)
            for name, group in by_feature.items()
        )


def _conjunction(terms: Sequence[tuple[str, bool]]) -> str:
    """Join rendered terms. An OR is always in brackets, so that the text can join other SQL."""
    return " AND ".join(f"({text})" if has_or else text for text, has_or in terms) or "TRUE"
