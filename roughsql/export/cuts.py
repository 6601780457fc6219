"""The result of `discretize`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from roughsql.errors import first_of
from roughsql.export.blocks import Block, Paragraph, Table
from roughsql.export.html import Page, page_of
from roughsql.export.html.cuts import cut_charts
from roughsql.export.html.palette import Palette
from roughsql.export.measures import Subject
from roughsql.export.result import Result
from roughsql.export.words import value_words
from roughsql.model.feature import Feature
from roughsql.model.histogram import Histogram
from roughsql.model.rules import Distribution
from roughsql.model.values import Value
from roughsql.notes import count_of
from roughsql.scoring.gains import rarer_of_two

_CUTS_SHOWN = 20


@dataclass(frozen=True, repr=False)
class Cuts(Result):
    subject: Subject
    method: str
    inputs: Sequence[str]
    features: Sequence[Feature]
    histograms: dict[str, Histogram]
    distribution: Distribution

    @property
    def cuts(self) -> dict[str, list[Value]]:
        """Each ordered column's cuts, rising. A value on a cut lies in the interval above it."""
        return self.subject.cuts

    def to_dict(self) -> dict[str, Any]:
        return {"method": self.method, **self.subject.to_dict()}

    def records(self) -> list[dict[str, Any]]:
        """A record for each cut, and one with no cut for a column that has none."""
        pairs = self.cuts.items()
        return [{"column": name, "cut": cut} for name, cuts in pairs for cut in cuts or (None,)]

    def page(self) -> Page:
        palette = Palette(self.distribution, rarer_of_two(self.distribution))
        drawn = cut_charts(self.features, self.cuts, self.histograms, palette)
        return page_of(self.blocks(), "discretized.html", palette=palette, **drawn)

    def blocks(self) -> Iterator[Block]:
        count = count_of(sum(map(len, self.cuts.values())), "cut")
        yield self.subject.title(f"{count} by {self.method}")
        yield from self.subject.remarks(uncut=False)
        if not self.cuts:
            yield Paragraph("No column of numbers or dates is cut.")
            return
        rows = [[name, f"{len(cuts) + 1:,}", _listed(cuts)] for name, cuts in self.cuts.items()]
        yield Table(["Column", "Intervals", "Cuts"], rows, "<><")
        if any(len(cuts) > _CUTS_SHOWN for cuts in self.cuts.values()):
            yield Paragraph("--format csv or json gives every cut.")


def _listed(cuts: list[Value]) -> str:
    return first_of([value_words(cut) for cut in cuts], _CUTS_SHOWN) or "none"
