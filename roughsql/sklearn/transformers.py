"""Reducts as a feature selector, and cuts as a discretizer."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

import roughsql
from roughsql.model.values import Value
from roughsql.sklearn.base import TableEstimator


class ReductSelector(SelectorMixin, TableEstimator):
    """Keeps the columns of one reduct. The parameters are those of `roughsql.reduct`.

    After `fit`, `reduct_` names them.
    """

    def __init__(
        self,
        *,
        criterion: str = "positive",
        epsilon: float = 0.0,
        noise_proof: bool = False,
        shortest: bool = False,
        precision: float | None = None,
        discretize: str | None = None,
        bins: int | None = None,
        categorical: Sequence[str | int] | None = None,
        seed: int = 0,
    ) -> None:
        self.criterion = criterion
        self.epsilon = epsilon
        self.noise_proof = noise_proof
        self.shortest = shortest
        self.precision = precision
        self.discretize = discretize
        self.bins = bins
        self.categorical = categorical
        self.seed = seed

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.reduct_: list[str] = self._run(roughsql.reduct, X, y, sample_weight)["reducts"][0]
        return self

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return np.isin(self._names(), self.reduct_)


class Discretizer(OneToOneFeatureMixin, TransformerMixin, TableEstimator):
    """Replaces each number or date by the index of its interval. Gaps and text stay as they are.

    The parameters are those of `roughsql.discretize`. After `fit`, `cuts_` holds the cuts.
    """

    def __init__(
        self,
        method: str = "mdl",
        *,
        bins: int | None = None,
        categorical: Sequence[str | int] | None = None,
    ) -> None:
        self.method = method
        self.bins = bins
        self.categorical = categorical

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.method not in ("quantile", "width")
        return tags

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """`quantile` and `width` need no y."""
        if not self.__sklearn_tags__().target_tags.required:
            y = np.arange(np.shape(X)[0]) % 2
        cuts = self._run(roughsql.discretize, X, y, sample_weight)["cuts"]
        # The command also cuts dates that are written as text, and the hours of timestamps.
        self.cuts_: dict[str, list[Value]] = {
            field.name: cuts.get(field.name, [])
            for field in self._schema
            if pa.types.is_temporal(field.type) or (field.name in cuts and _is_number(field.type))
        }
        return self

    def transform(self, X: Any) -> Any:
        """A pandas frame for a pandas frame, and otherwise an array."""
        table = self._table(X)
        columns = [
            _intervals(column, self.cuts_[name]) if name in self.cuts_ else column.to_numpy()
            for name, column in zip(table.column_names, table.columns, strict=True)
        ]
        if not hasattr(X, "iloc"):
            return np.column_stack(columns)
        frame = X.copy()
        for index, name in enumerate(table.column_names):
            if name in self.cuts_:
                frame.isetitem(index, columns[index])
        return frame


def _is_number(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )


def _intervals(column: pa.ChunkedArray, cuts: Sequence[Value]) -> NDArray[np.float64]:
    kind = "datetime64[us]" if pa.types.is_temporal(column.type) else "float64"
    values = column.to_numpy().astype(kind)
    indexes = np.searchsorted(np.array(cuts, kind), values, side="right")
    return np.where(np.isnan(values), np.nan, indexes)
