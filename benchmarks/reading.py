"""`mine` on a CSV file beside one DuckDB scan of it: python benchmarks/reading.py [ROWS...]"""

import sys

import tables
from harness import ROUGHSQL, generated, report, side_by_side

PEER = "one DuckDB scan"
SCAN = "import duckdb, sys; duckdb.read_csv(sys.argv[1]).aggregate('MAX(COLUMNS(*))').fetchall()"


def compare(rows):
    path = generated(f"mixed-{rows}.csv", f"FROM '{tables.mixed(rows)}'")
    commands = {
        "roughsql mine": [*ROUGHSQL, "mine", path, "--target", "class"],
        PEER: [sys.executable, "-c", SCAN, path],
    }
    timings = side_by_side(commands, repeats=3 if rows < 5_000_000 else 1)
    report(f"{rows:,} rows, {path.stat().st_size / 1e6:,.1f} MB", timings, PEER)


if __name__ == "__main__":
    for rows in map(int, sys.argv[1:] or [1_000, 1_000_000, 10_000_000]):
        compare(rows)
