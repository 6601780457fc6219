"""The result of `reduct`."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from roughsql.export.blocks import Block, Paragraph
from roughsql.export.measures import Subject, first_rows
from roughsql.export.result import Result
from roughsql.export.words import percent
from roughsql.notes import count_of
from roughsql.rough.ensembles import Importance

_KEPT = {"positive": "the positive region", "power": "the decision power", "entropy": "the entropy"}


@dataclass(frozen=True)
class Reduct:
    """Some columns, and what they achieve on all rows."""

    columns: list[str]
    dependency: float
    decision_power: float
    stability: float | None = None


@dataclass(frozen=True, repr=False)
class Reducts(Result):
    """`generalized` are reducts of subsamples but not of the table. `complete` is False if a
    limit ended a search for all reducts or for the shortest."""

    subject: Subject
    criterion: str
    precision: float
    epsilon: float
    forced: list[str]
    found: list[Reduct]
    complete: bool
    generalized: list[Reduct]
    ranking: dict[str, Importance] | None
    inputs: Sequence[str]

    @property
    def reducts(self) -> list[list[str]]:
        return [each.columns for each in self.found]

    def to_dict(self) -> dict[str, Any]:
        found = {
            **self.subject.to_dict(),
            "criterion": self.criterion,
            "precision": self.precision,
            "epsilon": self.epsilon,
            "forced": self.forced,
            "reducts": self.reducts,
            "complete": self.complete,
            "dependency": [each.dependency for each in self.found],
            "decision_power": [each.decision_power for each in self.found],
        }
        if self._dynamic:
            found["stability"] = [each.stability for each in self.found]
            found["generalized"] = list(map(asdict, self.generalized))
        if self.ranking is not None:
            found["importance"] = {name: each.gain for name, each in self.ranking.items()}
            found["frequency"] = {name: each.frequency for name, each in self.ranking.items()}
        return found

    def records(self) -> list[dict[str, Any]]:
        if self.ranking is not None:
            return [
                {"column": name, "importance": each.gain, "frequency": each.frequency}
                for name, each in self.ranking.items()
            ]
        return [
            {"reduct": number, "size": len(each.columns)}
            | {name: value for name, value in asdict(each).items() if value is not None}
            | {"columns": ", ".join(each.columns)}
            for number, each in enumerate(self.found, 1)
        ]

    def blocks(self) -> Iterator[Block]:
        columns = count_of(len(self.subject.columns), "column")
        yield self.subject.title(columns, count_of(len(self.found), "reduct"))
        yield Paragraph(self._promise())
        if not self.complete:
            yield Paragraph("A limit ended the search: there may be other and shorter reducts.")
        yield from self.subject.remarks()
        yield from self._table("Reduct", self.found)
        yield from self._table("Of subsamples only", self.generalized)
        if self.ranking is not None:
            ranked = sorted(
                self.ranking.items(), key=lambda item: (-item[1].gain, -item[1].frequency)
            )
            rows = [[name, f"{each.gain:.4f}", percent(each.frequency, 0)] for name, each in ranked]
            yield from first_rows(["Column", "Importance", "In reducts"], rows, "<>>")

    @property
    def _dynamic(self) -> bool:
        return self.found[0].stability is not None

    def _promise(self) -> str:
        besides = f", besides {', '.join(self.forced)}" * bool(self.forced)
        if self.criterion == "noise-proof":
            return f"Each column does better than a shuffled one{besides}."
        kept = _KEPT[self.criterion] + f" at precision {self.precision:g}" * (self.precision < 1)
        within = f" to within {self.epsilon * 100:g}%" * (self.epsilon > 0)
        subject = "It" if len(self.found) == 1 else "Each"
        return f"{subject} keeps {kept}{within}, and can spare no column{besides}."

    def _table(self, heading: str, reducts: list[Reduct]) -> Iterator[Block]:
        rows = [
            [
                ", ".join(each.columns) or "(no column)",
                f"{len(each.columns):,}",
                percent(each.dependency),
                percent(each.decision_power),
                *[percent(each.stability, 0)] * self._dynamic,
            ]
            for each in reducts
        ]
        headers = [heading, "Size", "Dependency", "Power", *["Stability"] * self._dynamic]
        yield from first_rows(headers, rows, "<" + ">" * (len(headers) - 1))
