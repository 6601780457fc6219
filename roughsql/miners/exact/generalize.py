"""The multivariate tree's test: the generalization of a node's core (Shao, Qiu and Sun)."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from roughsql.data.codebooks import Categories
from roughsql.measures import Counts, settled, totals
from roughsql.miners.exact.drafting import Drafting
from roughsql.miners.exact.frontier import Frontier, Numbers, narrowed
from roughsql.miners.exact.growth import Branches, Growth, Test
from roughsql.model.bulk import Lazy
from roughsql.model.condition import Cell, among
from roughsql.model.tree import Path


def generalize(level: Frontier, varying: list[int], tree: Growth) -> Test | None:
    """For each node whose core has a settled class: a leaf for each decision joins the classes
    that are settled for it, and one more branch takes the rest."""
    if not (cores := level.cores(varying, tree.draft.beta)):
        return None
    masks, mask_of = (
        np.zeros((len(level.nodes), level.layout.words), np.int64),
        cache(level.layout.mask),
    )
    masks[list(cores)] = [mask_of(tuple(core)) for core in cores.values()]

    other = len(tree.draft.counts)  # a node's branches are its decisions, and then this
    pages = []
    for owner, keys, counts in level.classes(masks):
        decision = np.where(settled(counts, tree.draft.beta), counts.argmax(axis=1), other)
        label = owner * (other + 1) + decision
        is_listed = (decision < other) & ~_is_null(level, tree.draft, masks[owner], keys)
        pages.append((narrowed(label), keys, *_summed(label, np.column_stack([counts, is_listed]))))
    label, keys, labels, sums = map(np.concatenate, zip(*pages, strict=True))
    del pages
    labels, sums = _summed(labels, sums)
    (owner, decision), counts, listed = np.divmod(labels, other + 1), sums[:, :-1], sums[:, -1]
    is_other = decision == other
    size = np.maximum(np.where(is_other, totals(owner, listed, len(masks))[owner], listed), 1)

    has_settled = np.bincount(owner[~is_other], minlength=len(masks)) > 0
    kept = np.flatnonzero((has_settled & tree.fits(level, owner, size, counts))[owner])
    if not len(kept):
        return None
    if is_other[kept].any():
        level.forget_rivals()  # without the core's attributes, other rows are rivals
    joint = _Joint(level, tree.draft, masks, label, keys, labels[kept])
    number = tree.nodes.branches.add(joint.conditions, len(kept)) + np.arange(len(kept))
    rest = np.flatnonzero(label % (other + 1) == other)
    rest = rest[np.isin(label[rest], labels[kept])]
    branches = Branches(owner[kept], number, size[kept], counts[kept], is_other[kept])
    return Test(branches, masks, keys[rest], np.searchsorted(labels[kept], label[rest]))


def _summed(labels: Numbers, counts: Counts) -> tuple[Numbers, Counts]:
    distinct, place = np.unique(labels, return_inverse=True)
    return distinct, np.column_stack([totals(place, each, len(distinct)) for each in counts.T])


def _is_null(level: Frontier, draft: Drafting, masks: Numbers, keys: Numbers) -> NDArray[np.bool_]:
    """The classes that `among` lists no value for: NULL, under a core of one uncut attribute."""
    found = np.zeros(len(keys), bool)
    for each in level.layout.attributes(np.bitwise_or.reduce(masks)):
        if isinstance(book := draft.coded.books[each], Categories) and book.nulls:
            is_alone = (masks == level.layout.mask([each])).all(axis=1)
            found |= is_alone & (level.layout.codes(each, keys) == book.distinct)
    return found


class _Joint:
    """The conditions of the branches with these `labels`, from each class's `label` and `keys`."""

    def __init__(
        self,
        level: Frontier,
        draft: Drafting,
        masks: Numbers,
        label: NDArray[Any],
        keys: Numbers,
        labels: Numbers,
    ) -> None:
        self._layout, self._coded, self._width = level.layout, draft.coded, len(draft.counts) + 1
        self._masks, self._label, self._keys, self._labels = masks, label, keys, labels
        ends = np.cumsum(np.bincount(label // self._width, minlength=len(masks)))
        self._starts = np.concatenate([[0], ends])

    def conditions(self, branch: int) -> Path:
        node, decision = divmod(self._labels.item(branch), self._width)
        is_other = decision == self._width - 1
        classes = slice(*self._starts[node : node + 2])
        is_own = self._label[classes] == self._labels.item(branch)
        keys = self._keys[classes][is_own != is_other]
        core = self._layout.attributes(self._masks[node])

        def tuples(places: range) -> Any:
            some = keys[places.start : places.stop : places.step]
            columns = (self._cells(each, self._layout.codes(each, some)) for each in core)
            return zip(*columns, strict=True)

        condition = among(
            [self._coded.books[each].feature for each in core], Lazy(len(keys), tuples)
        )
        return (condition.negated() if is_other else condition,)

    def _cells(self, attribute: int, codes: Numbers) -> Sequence[Cell]:
        listed = codes.tolist()
        cells = {code: self._coded.cell(attribute, code) for code in set(listed)}
        return list(map(cells.__getitem__, listed))
