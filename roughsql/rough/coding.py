"""From a decision table to the discrete, coded one that every rough-set method reads."""

from collections.abc import Sequence

from roughsql.data.codebooks import Categories, Codebook, Intervals, categories
from roughsql.data.coded import CodedTable, encode
from roughsql.data.histogram import class_histogram
from roughsql.data.spreads import Spread, from_spreads
from roughsql.data.table import DecisionTable
from roughsql.model.feature import TIMES, Feature
from roughsql.model.values import Value, plain
from roughsql.options import Options
from roughsql.options.rough import DEFAULT_BINS, RoughOptions
from roughsql.rough.cuts.discern import discern_places
from roughsql.rough.cuts.mdl import mdl_places
from roughsql.rough.cuts.placing import midpoints, quantile_places, width_cuts
from roughsql.rough.cuts.power import power_places

# A feature's codebook, or why it is left out.
Found = dict[Feature, Codebook | str]

# These choose all features' cuts together. The others cut each feature by itself.
_TOGETHER = {"power": power_places, "discern": discern_places}


def coded_table(table: DecisionTable, options: Options, keep: bool = True) -> CodedTable:
    """Leave out keys, cut the numbers as `--discretize` says, and code the rows; see `encode`."""
    return encode(table, *codebooks(table, options), keep)


def codebooks(
    table: DecisionTable, options: Options, only_cuts: bool = False
) -> tuple[list[Codebook], dict[str, str]]:
    """The codebooks, and why other features have none. `only_cuts` may skip unordered ones."""
    chosen = options[RoughOptions]
    if chosen.discretize == "none":
        dated = [each for each in table.features if each.type in TIMES]
        found = _by_value(table, [each for each in table.features if each not in dated])
        found |= dict.fromkeys(dated, "uncut, its values are single days")
    elif chosen.discretize in _TOGETHER:
        found = _cut_together(table, chosen.discretize)
    else:
        unordered = [each for each in table.features if not each.ordered and not only_cuts]
        found = _by_value(table, unordered) | _cut_apart(table, chosen)
    pairs = [(each.name, found[each]) for each in table.features if each in found]
    books = [book for _, book in pairs if not isinstance(book, str)]
    return books, {name: reason for name, reason in pairs if isinstance(reason, str)}


def _by_value(table: DecisionTable, features: Sequence[Feature]) -> Found:
    return dict(zip(features, categories(table, features), strict=True))


def _cut_together(table: DecisionTable, method: str) -> Found:
    found = _by_value(table, table.features)
    books = [book for book in found.values() if isinstance(book, Categories)]
    numeric = {index: book for index, book in enumerate(books) if book.feature.ordered}
    if not numeric:
        return found
    ranks = encode(table, books, {}).universe
    for index, places in _TOGETHER[method](ranks, numeric).items():
        book = numeric[index]
        cuts = midpoints(book.values, places, book.feature.type) if places else []
        found[book.feature] = Intervals(book.feature, book.nulls, cuts)
    table.engine.drop(ranks.rows)
    cut = {book.feature: book for book in found.values() if isinstance(book, Intervals)}

    def drawn(feature: Feature, spread: Spread) -> Intervals:
        return _intervals(table, feature, spread, cut[feature].cuts)

    return found | dict(from_spreads(table, [each for each in cut if cut[each].cuts], drawn))


def _cut_apart(table: DecisionTable, options: RoughOptions) -> Found:
    def book(feature: Feature, spread: Spread) -> Intervals:
        cuts = _cuts(spread, feature, len(table.labels), options)
        return _intervals(table, feature, spread, cuts)

    return dict(from_spreads(table, [each for each in table.features if each.ordered], book))


def _intervals(
    table: DecisionTable, feature: Feature, spread: Spread, cuts: Sequence[Value]
) -> Intervals:
    nulls = int(spread.rows.sum()) < table.size
    if feature.type in TIMES:
        cuts = list(map(plain, table.candidates.calendars[feature.name].spaced(cuts)))
    return Intervals(feature, nulls, cuts, class_histogram(table, spread, cuts, feature.type))


def _cuts(spread: Spread, feature: Feature, decisions: int, options: RoughOptions) -> list[Value]:
    bins = options.bins or DEFAULT_BINS
    if options.discretize == "width":
        return width_cuts(spread, bins, feature.type)
    by_mdl = options.discretize == "mdl"
    places = mdl_places(spread, decisions) if by_mdl else quantile_places(spread, bins)
    return midpoints(spread.values, places, feature.type)
