"""How well a method does on rows that it has not seen, and at each size."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean, stdev

from roughsql.data.splits import folds, training_part
from roughsql.data.table import DecisionTable
from roughsql.miners import mine_each
from roughsql.miners.policy import Policy
from roughsql.model.evidence import CrossValidation, Size
from roughsql.model.rules import RuleSet
from roughsql.notes import progress
from roughsql.options import Options
from roughsql.options.mining import MiningOptions, ValidationOptions
from roughsql.scoring.fit import counted_model
from roughsql.scoring.quality import judge
from roughsql.scoring.recount import Tally, tally

# Up to this length every list is tried; beyond it, lengths double.
_EACH_LENGTH_UP_TO = 30

Trial = tuple[RuleSet, list[Counter[str]]]


def cross_validate(table: DecisionTable, policy: Policy, options: Options) -> CrossValidation:
    """Fit everything, cuts included, without each fold, and test on that fold."""
    splits = progress.each(folds(table, options[ValidationOptions]), "Fold")
    trials = [trial for split in splits for trial in _trials(split, policy, [options])]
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
    variants = [*(options.changed(MiningOptions, max_rules=each) for each in lengths[:-1]), options]
    validation = options[ValidationOptions]
    splits = folds(table, validation) if validation.folds else []
    runs = zip(
        progress.each(lengths, "Length"),
        _tallies(table, policy, variants),
        *(_trials(split, policy, variants) for split in splits),
        strict=True,
    )
    sizes: list[Size] = []
    for length, (fitted, counted), *trials in runs:
        if sizes and (len(fitted.proper), fitted.size) == (sizes[-1].rules, sizes[-1].conditions):
            continue
        if not trials and table.split is not None:
            trials = [(fitted, counted.held)]
        whole, held = judge([(fitted, counted.decided)]), judge(trials) if trials else None
        tested = (held.accuracy, held.auc) if held else (None, None)
        sizes.append(
            Size(length, len(fitted.proper), fitted.size, whole.accuracy, whole.auc, *tested)
        )
    return tuple(sizes)


def _tallies(
    table: DecisionTable, policy: Policy, variants: Sequence[Options]
) -> Iterator[tuple[RuleSet, Tally]]:
    """For each variant: a model that knows only the training rows, and its counts on all."""
    training = training_part(table)
    for options, found in zip(variants, mine_each(training, policy, variants), strict=True):
        model = counted_model(found, training, policy, options)
        yield model, tally(model, table)


def _trials(split: DecisionTable, policy: Policy, variants: Sequence[Options]) -> Iterator[Trial]:
    return ((model, counted.held) for model, counted in _tallies(split, policy, variants))
