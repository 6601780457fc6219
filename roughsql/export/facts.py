"""Each rule with all that is said about it, and the model's JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, overload

import msgspec
from msgspec.structs import replace

from roughsql.export.frames import Tabular
from roughsql.export.result import as_json
from roughsql.export.segments import RuleSql
from roughsql.export.summary import base_rate
from roughsql.export.words import rule_words
from roughsql.model.bulk import in_bulk
from roughsql.model.condition import Condition
from roughsql.model.document import FORMAT, VERSION
from roughsql.model.edits import Checksum, Checksums, rules_checksum
from roughsql.model.rules import Counts, Distribution, Rule, RuleSet
from roughsql.model.values import Value
from roughsql.scoring.certainty import certainty_and_consistency
from roughsql.scoring.quality import wilson_interval

_LAID_OUT = 2000
_BATCH = 2000
_encode = msgspec.json.Encoder().encode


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
        usual = base_rate(self.model, self.decision)
        return self.confidence / usual if usual else None

    @property
    def text(self) -> str:
        return rule_words(self.model, self.model.rules[self.index])

    def to_dict(self) -> dict[str, Any]:
        text = _rule_json(self.model.rules[self.index], self.where, self.segment, self.figures())
        found: dict[str, Any] = msgspec.json.decode(text)
        return found

    def figures(self) -> bytes:
        """The JSON of all that does not follow from the conditions."""
        saved = msgspec.to_builtins(replace(self.model.rules[self.index], conditions=()))
        del saved["conditions"]
        held = self.holdout
        if held and held.covered:
            saved["holdout"]["confidence"] = held.correct / held.covered
            saved["holdout"]["interval"] = list(wilson_interval(held.correct, held.covered))
        return _encode({**self._shares(), "distribution": {}, **saved})

    def _shares(self) -> dict[str, Any]:
        names = ("decision", "covered", "correct", "confidence", "support", "lift")
        return {name: getattr(self, name) for name in names}

    def record(self) -> dict[str, Any]:
        held = self.holdout
        return {
            "rule": self.number,
            "text": self.text,
            **self._shares(),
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

    def __init__(self, model: RuleSet, dialect: str | None = None) -> None:
        self._model = model
        self._sql = RuleSql(model, dialect)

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


@in_bulk()
def to_document(model: RuleSet, dialect: str | None = None) -> dict[str, Any]:
    document: dict[str, Any] = msgspec.json.decode(b"".join(_document(model, dialect)))
    return document


def document_pieces(model: RuleSet, dialect: str | None = None) -> Iterator[str]:
    """The model's JSON: laid out for reading or, if it is long, streamed a rule to a line."""
    if model.comparisons <= _LAID_OUT:
        return as_json(to_document(model, dialect))
    return map(bytes.decode, _document(model, dialect))


def _document(model: RuleSet, dialect: str | None) -> Iterator[bytes]:
    """The model's own fields, with what follows from them. Only the former are read back."""
    head: dict[str, Any] = {
        "format": FORMAT,
        "version": VERSION,
        "method": model.method,
        "target": model.outcome.name,
        "rows": model.rows,
        "ordered": model.ordered,
    }
    if model.method != "list" and not model.edited:
        head["certainty"], head["consistency"] = certainty_and_consistency(model)
    yield _encode(head)[:-1] + b',\n"rules":[\n'
    where_sum = Checksum()
    for start, batch in enumerate(_batches(model, RuleSql(model, dialect), where_sum)):
        yield b",\n" * (start > 0) + b",\n".join(batch)
    fields = msgspec.to_builtins(replace(model, rules=()))
    fields = {key: value for key, value in fields.items() if key not in (*head, "rules")}
    fields["checksums"] = Checksums(rules_checksum(model), str(where_sum))
    yield b"\n],\n" + _encode(fields)[1:] + b"\n"


def _batches(model: RuleSet, sql: RuleSql, where_sum: Checksum) -> Iterator[list[bytes]]:
    # A million rules have a few thousand distinct sets of figures.
    known: dict[bytes, bytes] = {}
    for start in range(0, len(model.rules), _BATCH):
        batch = []
        for index in range(start, min(start + _BATCH, len(model.rules))):
            key = _encode(replace(model.rules[index], conditions=()))
            if key not in known:
                known[key] = RuleFacts(model, sql, index).figures()
            where = sql.where(index)
            where_sum.add(where)
            batch.append(_rule_json(model.rules[index], where, sql.segment(index), known[key]))
        yield batch


def _rule_json(rule: Rule, where: str, segment: str, figures: bytes) -> bytes:
    own = _encode({"conditions": rule.conditions, "where": where, "segment": segment})
    return b"%s,%s" % (own[:-1], figures[1:])
