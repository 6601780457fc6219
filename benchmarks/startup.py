"""`roughsql --help` beside importing the dependencies: python benchmarks/startup.py"""

import sys

from harness import ROUGHSQL, report, side_by_side

PEER = "importing duckdb, pyarrow, sqlglot and typer"

if __name__ == "__main__":
    commands = {
        "roughsql --help": [*ROUGHSQL, "--help"],
        "roughsql mine --help": [*ROUGHSQL, "mine", "--help"],
        PEER: [sys.executable, "-c", "import duckdb, pyarrow, sqlglot, typer"],
    }
    report("Start-up", side_by_side(commands, repeats=9), PEER)
