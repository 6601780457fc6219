"""`predict` to Parquet beside a plain copy by DuckDB: python benchmarks/predict.py [ROWS...]"""

import sys
import tempfile
from pathlib import Path

import tables
from harness import ROUGHSQL, report, run_once, side_by_side

PEER = "a copy by DuckDB"
COPY = "import duckdb, sys; duckdb.read_parquet(sys.argv[1]).write_parquet(sys.argv[2])"


def compare(path, folder):
    model, out = folder / "model.json", folder / "out.parquet"
    run_once([*ROUGHSQL, "mine", path, "--target", "class", "--out", model])
    commands = {
        "roughsql predict": [*ROUGHSQL, "predict", model, path, "--out", out],
        PEER: [sys.executable, "-c", COPY, path, out],
    }
    timings = side_by_side(commands, repeats=5, prepare=lambda: out.unlink(missing_ok=True))
    report(path.name, timings, PEER)


if __name__ == "__main__":
    for rows in map(int, sys.argv[1:] or [1_000_000, 10_000_000]):
        with tempfile.TemporaryDirectory() as folder:
            compare(tables.mixed(rows), Path(folder))
