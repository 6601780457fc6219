"""The methods that turn a decision table into rules."""

from importlib import import_module

from roughsql.miners.base import Miner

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
