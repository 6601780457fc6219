from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from roughsql.errors import RoughsqlError
from roughsql.options import option, require_at_least, require_choice

DISCRETIZERS = ("mdl", "power", "discern", "quantile", "width", "none")
DEFAULT_BINS = 4


@dataclass(frozen=True)
class RoughOptions:
    """Rough sets"""

    precision: Any = option(
        1,
        str,
        "B",
        "A class is settled if this share of it agrees: above 0.5, up to 1. Default: 1.",
    )
    discretize: str = option(
        "mdl", str, "NAME", f"How numbers are cut: {', '.join(DISCRETIZERS)}. Default: mdl."
    )
    bins: int | None = option(
        None, int, "N", f"Intervals for quantile and width. Default: {DEFAULT_BINS}."
    )

    def __post_init__(self) -> None:
        require_choice("discretize", self.discretize, DISCRETIZERS)
        require_at_least(self, 2, "bins")
        if self.bins is not None and self.discretize not in ("quantile", "width"):
            raise RoughsqlError(
                f"--bins is for quantile and width cuts, not for {self.discretize}. "
                "Drop it, or choose one of those."
            )
        if not Fraction(1, 2) < self.beta <= 1:
            raise RoughsqlError(
                f"--precision must be above 0.5 and at most 1, such as 0.9, not {self.precision}."
            )

    @property
    def beta(self) -> Fraction:
        """The precision as it was written: 0.7 is seven tenths, not the nearest double."""
        try:
            return Fraction(str(self.precision))
        except (ValueError, ZeroDivisionError) as error:
            raise RoughsqlError(
                f"--precision takes a share such as 0.9 or 2/3, not {self.precision!r}."
            ) from error
