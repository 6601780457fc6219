"""The methods that turn a decision table into rules."""

from collections.abc import Iterator, Sequence
from importlib import import_module

from roughsql.data.table import DecisionTable
from roughsql.miners.base import Found, Miner
from roughsql.miners.policy import Policy
from roughsql.options import Options
from roughsql.options.mining import MiningOptions

# Each method's module and function. A run imports only the one that it uses.
_MINERS = {
    "list": ("rulelist", "mine_list"),
    "peel": ("exact.peel", "mine_peel"),
    "tree": ("exact.trees", "mine_tree"),
    "multivariate": ("exact.trees", "mine_multivariate"),
    "id3": ("exact.trees", "mine_id3"),
    "reduct": ("exact.reduction", "mine_reduct"),
    "lem2": ("exact.lem2", "mine_lem2"),
}


def miner_for(method: str) -> Miner:
    module, function = _MINERS[method]
    miner: Miner = getattr(import_module(f"{__name__}.{module}"), function)
    return miner


def mine_each(table: DecisionTable, policy: Policy, variants: Sequence[Options]) -> Iterator[Found]:
    """What one method finds under each of several limits."""
    method = variants[0][MiningOptions].method
    if method != "list":
        return (miner_for(method)(table, policy, options) for options in variants)
    from roughsql.miners.rulelist import mine_lists

    return mine_lists(table, policy, variants)
