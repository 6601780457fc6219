"""`inspect`: how a table was read, and what each column is to a miner."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from roughsql.data.readers import open_source
from roughsql.data.sample import describe_sample, draw_sample, objections
from roughsql.data.table import decision_table
from roughsql.data.target import Decision, find_target
from roughsql.export.blocks import Block, Paragraph, Table
from roughsql.export.result import Result
from roughsql.model.origin import Target
from roughsql.notes import count_of
from roughsql.options import Options, commands
from roughsql.options.table import RowOptions
from roughsql_sql import names


@dataclass(frozen=True, repr=False)
class Inspection(Result):
    name: str
    rows: int
    columns: list[dict[str, Any]]
    inputs: Sequence[str]

    def to_dict(self) -> dict[str, Any]:
        return {"rows": self.rows, "columns": self.columns}

    def blocks(self) -> Iterator[Block]:
        shape = f"{count_of(self.rows, 'row')}, {count_of(len(self.columns), 'column')}"
        yield Paragraph(f"{self.name}: {shape}", "title")
        rows = [[each[key] or "" for key in each] for each in self.columns]
        yield Table(["Column", "Type", "Role", "Why"], rows, "<<<<")

    def records(self) -> list[dict[str, Any]]:
        return self.columns


def inspect(source: Any, target: str | None = None, **options: Any) -> Inspection:
    """How a source is read: its rows, and each column's type and role."""
    given = Options(options, *commands.TABLE)
    with open_source(source, given) as opened:
        nothing = Decision(Target("", "integer", ()), names.number(0))
        table = decision_table(opened, find_target(opened, target) if target else nothing, given)
        sample = draw_sample(table, seed=0)
        left_out = table.candidates.left_out | objections(sample, describe_sample(sample))
    roles = {each.name: "numeric" if each.ordered else "categorical" for each in table.features}
    roles |= dict.fromkeys(left_out, "left out")
    roles |= {each.name: "target" for each in table.target.columns}
    if weight := given[RowOptions].weight:
        roles[opened.column(weight, "--weight").name] = "weight"
    columns = [
        {
            "name": each.name,
            "type": each.type,
            "role": roles.get(each.name, "left out"),
            "reason": left_out.get(each.name, None if each.name in roles else "it was not chosen"),
        }
        for each in opened.columns
    ]
    return Inspection(opened.origin.name, table.size + table.undecided, columns, opened.files)
