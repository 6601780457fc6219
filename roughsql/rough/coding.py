"""From a decision table to the discrete, coded one that every rough-set method reads."""

from roughsql.data.codebooks import categories
from roughsql.data.coded import CodedTable, encode
from roughsql.data.table import DecisionTable
from roughsql.options import Options


def coded_table(table: DecisionTable, options: Options) -> CodedTable:
    """Leave out keys, cut the numbers as `--discretize` says, and store the coded rows."""
    found = categories(table, table.features)
    pairs = zip(table.features, found, strict=True)
    left_out = {feature.name: reason for feature, reason in pairs if isinstance(reason, str)}
    return encode(table, [book for book in found if not isinstance(book, str)], left_out)
