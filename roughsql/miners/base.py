"""What every miner takes and gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from roughsql.data.table import DecisionTable
from roughsql.miners.policy import Policy
from roughsql.model.evidence import Alike
from roughsql.model.feature import Feature
from roughsql.model.rules import Rule
from roughsql.options import Options


@dataclass(frozen=True)
class Found:
    """Rules from a table's training rows. The last has no condition.

    Disjoint and voting rules hold their counts on those rows. A list is counted afterwards, and
    takes its decisions from those counts. `parts` are further fields of the `RuleSet`.
    """

    rules: Sequence[Rule]
    left_out: dict[str, str]
    parts: dict[str, Any] = field(default_factory=dict)
    # Conditions that may select the same rows as the rules' own, to be checked on all rows.
    lookalikes: Sequence[Alike] = ()
    # Those that the rules test, if the miner knows them.
    features: tuple[Feature, ...] = ()


Miner = Callable[[DecisionTable, Policy, Options], Found]
