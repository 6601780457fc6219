"""The search for a short rule list, over the counts of equivalence classes."""

from roughsql.miners.search.coding import bin_edges, category_count
from roughsql.miners.search.improve import improve, peel
from roughsql.miners.search.knobs import K
from roughsql.miners.search.problem import Attribute, Classes, Limits, Test
from roughsql.miners.search.score import Score
from roughsql.miners.search.smoothing import probabilities
from roughsql.miners.search.space import Space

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


def search(classes: Classes, limits: Limits) -> list[tuple[Test, ...]]:
    """A rule list in which the first match decides. The default rule is implied."""
    if not classes.attributes or not classes.count.any():
        return []
    space = Space(classes)
    if not space.basic:
        return []
    score = Score(space, classes.scale, limits)
    rules = min((improve(score, peel(score, power)) for power in K.starts), key=score.loss)
    return [tuple(map(space.test, rule)) for rule in rules]
