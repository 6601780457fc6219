"""Each rule with all that is said about it, and the model's JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, overload

import msgspec

from roughsql.export.frames import Tabular
from roughsql.export.segments import RuleSql
from roughsql.export.words import rule_words
from roughsql.model.condition import Condition
from roughsql.model.document import FORMAT, VERSION
from roughsql.model.edits import checksums
from roughsql.model.rules import Counts, Distribution, RuleSet
from roughsql.model.values import Value
from roughsql.scoring.quality import wilson_interval


@dataclass(frozen=True, repr=False)
class RuleFacts:
    """One rule of a model. Its attributes are the keys of the rule's JSON."""

    model: RuleSet
    sql: RuleSql
    index: int

    @property
    def number(self) -> int:
        return self.index + 1

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return self.model.rules[self.index].conditions

    @property
    def decision(self) -> Value:
        return self.model.rules[self.index].decision

    @property
    def distribution(self) -> Distribution:
        return self.model.rules[self.index].distribution

    @property
    def fallback(self) -> bool:
        return self.model.rules[self.index].fallback

    @property
    def holdout(self) -> Counts | None:
        return self.model.rules[self.index].holdout

    @property
    def where(self) -> str:
        return self.sql.where(self.index)

    @property
    def segment(self) -> str:
        return self.sql.segment(self.index)

    @property
    def covered(self) -> int:
        return sum(self.distribution.values())

    @property
    def correct(self) -> int:
        return self.model.correct(self.decision, self.distribution)

    @property
    def alone(self) -> Counts | None:
        return self.model.rules[self.index].alone

    @property
    def confidence(self) -> float:
        return self.model.confidence(self.model.rules[self.index])

    @property
    def support(self) -> float:
        return self.correct / self.model.rows

    @property
    def lift(self) -> float | None:
        usual = self.model.correct(self.decision, self.model.distribution) / self.model.rows
        return self.confidence / usual if usual else None

    @property
    def text(self) -> str:
        return rule_words(self.model, self.model.rules[self.index])

    def to_dict(self) -> dict[str, Any]:
        saved = to_plain(self.model.rules[self.index])
        held = self.holdout
        if held and held.covered:
            saved["holdout"]["confidence"] = held.correct / held.covered
            saved["holdout"]["interval"] = list(wilson_interval(held.correct, held.covered))
        return {
            "conditions": saved.pop("conditions"),
            "where": self.where,
            "segment": self.segment,
            "decision": saved.pop("decision"),
            "covered": self.covered,
            "correct": self.correct,
            "confidence": self.confidence,
            "support": self.support,
            "lift": self.lift,
            "distribution": {},
            **saved,
        }

    def record(self) -> dict[str, Any]:
        held = self.holdout
        return {
            "rule": self.number,
            "text": self.text,
            "decision": self.decision,
            "covered": self.covered,
            "correct": self.correct,
            "confidence": self.confidence,
            "support": self.support,
            "lift": self.lift,
            "holdout_covered": held and held.covered,
            "holdout_correct": held and held.correct,
            "where": self.where,
            "segment": self.segment,
        }

    def __getitem__(self, key: str) -> Any:
        return self.to_dict()[key]

    def __repr__(self) -> str:
        return self.text


class Rules(Sequence[RuleFacts], Tabular):
    """A model's rules, in order."""

    def __init__(self, model: RuleSet) -> None:
        self._model = model
        self._sql = RuleSql(model)

    def __len__(self) -> int:
        return len(self._model.rules)

    @overload
    def __getitem__(self, index: int) -> RuleFacts: ...
    @overload
    def __getitem__(self, index: slice) -> list[RuleFacts]: ...
    def __getitem__(self, index: int | slice) -> RuleFacts | list[RuleFacts]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        return RuleFacts(self._model, self._sql, range(len(self))[index])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rules) and self._model.rules == other._model.rules

    def records(self) -> Iterator[dict[str, Any]]:
        return (rule.record() for rule in self)

    def __repr__(self) -> str:
        more = [f"... and {len(self) - 30:,} more"] if len(self) > 30 else []
        return "\n".join([*(f"{rule.number}. {rule.text}" for rule in self[:30]), *more])


def to_plain(value: Any) -> Any:
    """Lists and dictionaries, as JSON would give them back."""
    return msgspec.json.decode(msgspec.json.encode(value))


def to_document(model: RuleSet) -> dict[str, Any]:
    """The model's own fields, with what follows from them. Only the former are read back."""
    fields = to_plain(msgspec.structs.replace(model, rules=()))
    del fields["rules"]
    rules = [rule.to_dict() for rule in Rules(model)]
    return {
        "format": FORMAT,
        "version": VERSION,
        "method": model.method,
        "target": model.outcome.name,
        "rows": model.rows,
        "ordered": model.ordered,
        "rules": rules,
        **fields,
        "checksums": to_plain(checksums(model, (rule["where"] for rule in rules))),
    }
