"""`predict` to Parquet beside a plain copy by DuckDB: python benchmarks/predict.py [ROWS...]"""

import sys
import tempfile
from pathlib import Path

import tables
from harness import ROUGHSQL, report, run_once, side_by_side

PEER = "a copy by DuckDB"
COPY = "import duckdb, sys; duckdb.read_parquet(sys.argv[1]).write_parquet(sys.argv[2])"


def compare(path, folder):
    model = folder / "model.json"
    run_once([*ROUGHSQL, "mine", path, "--target", "class", "--out", model])
    commands = {
        "roughsql predict": [*ROUGHSQL, "predict", model, path, "--out", folder / "a.parquet"],
        PEER: [sys.executable, "-c", COPY, path, folder / "b.parquet"],
    }
    report(path.name, side_by_side(commands), PEER)


if __name__ == "__main__":
    for rows in map(int, sys.argv[1:] or [1_000_000, 10_000_000]):
        with tempfile.TemporaryDirectory() as folder:
            compare(tables.mixed(rows), Path(folder))
