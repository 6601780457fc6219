"""The search for a short rule list, over the counts of equivalence classes."""

from roughsql.miners.search.coding import bin_edges, category_count
from roughsql.miners.search.learn import search
from roughsql.miners.search.problem import Attribute, Classes, Limits, Test
from roughsql.miners.search.smoothing import probabilities

__all__ = [
    "Attribute",
    "Classes",
    "Limits",
    "Test",
    "bin_edges",
    "category_count",
    "probabilities",
    "search",
]
