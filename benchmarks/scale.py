"""`mine` on ten times the rows, and on 10M rows beside the least that it could take."""

import sys

import tables
from harness import ROUGHSQL, report, side_by_side

# What no miner of this design can skip: its imports, a scan to sample, and a scan to recount.
FLOOR = """import sys, duckdb, numpy, sqlglot, typer
rows, rules = f"read_parquet({sys.argv[1]!r})", sys.argv[2]
duckdb.sql(f"CREATE TABLE drawn AS FROM {rows} WHERE hash(file_row_number) % 1000 < 6")
duckdb.sql(f"SELECT {rules}, class, count(*) FROM {rows} GROUP BY ALL").fetchall()"""


def mine(rows):
    return [*ROUGHSQL, "mine", tables.mixed(rows), "--target", "class"]


if __name__ == "__main__":
    floor = [sys.executable, "-c", FLOOR, tables.mixed(10_000_000), tables.PLANTED]
    commands = {"10M rows": mine(10_000_000), "the floor on 10M rows": floor}
    commands["100M rows"] = mine(100_000_000)
    report("roughsql mine", side_by_side(commands), "10M rows")
