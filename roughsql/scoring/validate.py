"""How well a method does on rows that it has not seen, and at each size."""

from collections import Counter
from statistics import fmean, stdev

from roughsql.data.splits import folds, training_part
from roughsql.data.table import DecisionTable
from roughsql.miners.policy import Policy
from roughsql.model.evidence import CrossValidation, Size
from roughsql.model.rules import RuleSet
from roughsql.notes import progress
from roughsql.options import Options
from roughsql.options.mining import MiningOptions, ValidationOptions
from roughsql.scoring.fit import fit
from roughsql.scoring.quality import judge
from roughsql.scoring.recount import tally

# Up to this length every list is tried; beyond it, lengths double.
_EACH_LENGTH_UP_TO = 30

Trial = tuple[RuleSet, list[Counter[str]]]


def cross_validate(table: DecisionTable, policy: Policy, options: Options) -> CrossValidation:
    """Fit everything, cuts included, without each fold, and test on that fold."""
    validation = options[ValidationOptions]
    splits = folds(table, validation)
    trials = [_trial(split, policy, options) for split in progress.each(splits, "Fold")]
    pooled = judge(trials)
    return CrossValidation(
        folds=len(trials),
        accuracy=pooled.accuracy,
        deviation=stdev(judge([trial]).accuracy for trial in trials),
        baseline=pooled.baseline,
        balanced_accuracy=pooled.balanced_accuracy,
        brier=pooled.brier,
        auc=pooled.auc,
        conditions=fmean(model.size for model, _ in trials),
    )


def trade_sizes(
    model: RuleSet, table: DecisionTable, policy: Policy, options: Options
) -> tuple[Size, ...]:
    """What `--max-rules` gives for each length up to the model's. `table` holds its holdout."""
    longest = len(model.proper)
    lengths = list(range(1, min(longest, _EACH_LENGTH_UP_TO) + 1))
    while lengths[-1] < longest:
        lengths.append(min(longest, 2 * lengths[-1]))
    sizes: list[Size] = []
    for length in progress.each(lengths, "Length"):
        limited = options.changed(MiningOptions, max_rules=length)
        size = _size(length, table, policy, options if length == longest else limited)
        if not sizes or (size.rules, size.conditions) != (sizes[-1].rules, sizes[-1].conditions):
            sizes.append(size)
    return tuple(sizes)


def _size(length: int, table: DecisionTable, policy: Policy, options: Options) -> Size:
    model = fit(training_part(table), policy, options)
    counted = tally(model, table)
    whole = judge([(model, counted.decided)])
    tested: tuple[float | None, float | None] = (None, None)
    if options[ValidationOptions].folds:
        pooled = cross_validate(table, policy, options)
        tested = pooled.accuracy, pooled.auc
    elif table.split is not None:
        held = judge([(model, counted.held)])
        tested = held.accuracy, held.auc
    return Size(length, len(model.proper), model.size, whole.accuracy, whole.auc, *tested)


def _trial(split: DecisionTable, policy: Policy, options: Options) -> Trial:
    model = fit(training_part(split), policy, options)
    return model, tally(model, split).held
