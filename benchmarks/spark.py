"""`mine` on Spark with two executor processes: python benchmarks/spark.py [ROWS...]"""

import contextlib
import io
import sys
import time

import tables
from pyspark.sql import SparkSession

import roughsql
from roughsql.engines.spark.session import local_settings, on_this_machine

MASTER = "local-cluster[2,1,2048]"


def mine(session, path):
    """The model, the seconds that it took, and its statements."""
    started = time.perf_counter()
    with contextlib.redirect_stderr(io.StringIO()) as shown:
        model = roughsql.mine(path, "class", db=session, show_sql=True)
    return model, time.perf_counter() - started, shown.getvalue().count(";\n")


if __name__ == "__main__":
    paths = [tables.mixed(int(rows)) for rows in sys.argv[1:] or [10_000_000]]
    settings = local_settings() | {"spark.ui.showConsoleProgress": "false"}
    started = time.perf_counter()
    with (
        on_this_machine(),
        SparkSession.builder.master(MASTER).config(map=settings).getOrCreate() as spark,
    ):
        print(f"{MASTER} started in {time.perf_counter() - started:.1f} s", flush=True)
        for path in paths:
            for state in ("first run", "second run"):
                model, seconds, queries = mine(spark, path)
                print(
                    f"{str(model).splitlines()[0]}\n  {state}: {seconds:.1f} s, {queries} queries",
                    flush=True,
                )
