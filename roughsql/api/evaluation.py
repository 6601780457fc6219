"""`evaluate`: a model's rules, recounted on a table that has the target."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from roughsql.data.readers import open_source
from roughsql.data.table import decision_table
from roughsql.data.target import find_target
from roughsql.export.blocks import Block
from roughsql.export.facts import Rules, to_plain
from roughsql.export.listing import rule_table
from roughsql.export.quality import quality_blocks
from roughsql.export.result import Result
from roughsql.export.summary import headline, title
from roughsql.files import PathLike
from roughsql.model.rules import RuleSet
from roughsql.model.values import text_of
from roughsql.options import Options, commands
from roughsql.scoring.binding import bind, match_columns
from roughsql.scoring.quality import Quality, judge
from roughsql.scoring.recount import tally, with_counts
from roughsql.scoring.seen import warn_of_unseen


@dataclass(frozen=True, repr=False)
class Evaluation(Result):
    """`recounted` is the model with the new table's counts."""

    recounted: RuleSet
    quality: Quality
    inputs: Sequence[PathLike]

    @property
    def rows(self) -> int:
        return self.quality.rows

    @property
    def accuracy(self) -> float:
        return self.quality.accuracy

    @property
    def baseline(self) -> float:
        return self.quality.baseline

    @property
    def brier(self) -> float:
        return self.quality.brier

    @property
    def rules(self) -> Rules:
        return Rules(self.recounted)

    def to_dict(self) -> dict[str, Any]:
        return {**to_plain(self.quality), "rules": [rule.to_dict() for rule in self.rules]}

    def blocks(self) -> Iterator[Block]:
        yield title(self.recounted)
        yield from headline(self.recounted)
        yield from quality_blocks(self.quality)
        yield rule_table(self.recounted)

    def records(self) -> Iterable[dict[str, Any]]:
        return self.rules.records()


def evaluate_model(
    model: RuleSet, source: Any, inputs: Sequence[PathLike], **options: Any
) -> Evaluation:
    given = Options(options, *commands.EVALUATE)
    expected = [*(feature.column for feature in model.features), *model.outcome.columns]
    with open_source(source, given, model.source, expected) as opened:
        match_columns(expected, opened)
        decision = find_target(opened, model.outcome.name, model.source.dialect)
        table = decision_table(opened, decision, given)
        bound = replace(bind(model, opened), holdout=None, source=opened.origin, options={})
        warn_of_unseen(opened, bound.features)
        counted = tally(bound, table, alone=model.rules[0].alone is not None)
    recounted = with_counts(bound, counted, [text_of(label) for label in table.labels])
    return Evaluation(recounted, judge([(model, counted.decided)]), [*inputs, *opened.files])
