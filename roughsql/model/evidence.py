"""What a model records about how far its rules can be trusted."""

from roughsql.model.condition import Condition
from roughsql.model.values import Frozen


class Alike(Frozen, frozen=True):
    """With `condition` in place of `instead_of`, a rule decides the very same rows."""

    condition: Condition
    instead_of: Condition


class CrossValidation(Frozen, frozen=True):
    """Figures pooled over the folds' test rows. `deviation` is that of the folds' accuracies."""

    folds: int
    accuracy: float
    deviation: float
    baseline: float
    balanced_accuracy: float
    brier: float
    auc: float | None
    conditions: float


class Size(Frozen, frozen=True):
    """How the model does that `--max-rules` gives. `tested` is on held-out rows or folds."""

    max_rules: int
    rules: int
    conditions: int
    accuracy: float
    auc: float | None
    tested_accuracy: float | None = None
    tested_auc: float | None = None
