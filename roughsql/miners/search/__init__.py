"""The search for a short rule list, over the counts of equivalence classes."""

from roughsql.miners.search.coding import bin_edges, coded_categories
from roughsql.miners.search.learn import search
from roughsql.miners.search.problem import Attribute, Classes, Limits, Test

__all__ = [
    "Attribute",
    "Classes",
    "Limits",
    "Test",
    "bin_edges",
    "coded_categories",
    "search",
]
