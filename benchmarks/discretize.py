"""Cuts for 10 generated numeric columns: python benchmarks/discretize.py [mdl|power]

`mdl` runs beside Weka's supervised Discretize, and needs Java and $WEKA_JAR (by default, where
Debian's `weka` puts it). Both read a file of the same rows and print only the cuts.
"""

import json
import os
import shutil
import sys
from pathlib import Path

import tables
from harness import ROUGHSQL, WORK, report, run_once, side_by_side

WEKA = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")
COLUMNS = {f"n{k}": f"round({tables.uniform(k)} * 1000, 3)" for k in range(10)}
PLANTED = "n0 > 812.5 OR (n1 < 350 AND n2 > 280) OR n3 + n4 > 1500"


def numbers(rows, suffix="parquet", noise=0.05):
    name = f"numbers-{rows}-{noise}.{suffix}"
    return tables.table(name, rows, COLUMNS, tables.noisy(PLANTED, noise))


def ours(path, method):
    return [
        *ROUGHSQL,
        "discretize",
        path,
        "--target",
        "class",
        "--method",
        method,
        "--format",
        "json",
    ]


def weka(rows):
    """Weka reads its own format, which is its quickest."""
    arff = WORK / f"numbers-{rows}.arff"
    if not arff.exists():
        scratch = arff.with_suffix(".unfinished")
        with numbers(rows, "csv").open() as source, scratch.open("w") as copy:
            next(source)
            copy.write("@relation numbers\n")
            copy.writelines(f"@attribute {name} numeric\n" for name in COLUMNS)
            copy.write("@attribute class {no,yes}\n@data\n")
            shutil.copyfileobj(source, copy)
        scratch.rename(arff)
    run_once(["javac", "-cp", WEKA, "-d", WORK, Path(__file__).with_name("WekaCuts.java")])
    return ["java", "-cp", f"{WEKA}{os.pathsep}{WORK}", "WekaCuts", arff]


def mdl(rows=1_000_000):
    commands = {
        f"roughsql, {kind}": ours(numbers(rows, kind), "mdl") for kind in ("parquet", "csv")
    }
    timings = side_by_side({**commands, "Weka": weka(rows)})
    report(f"mdl, {rows:,} rows", timings, "Weka")
    mine = json.loads(timings["roughsql, parquet"].output)["cuts"].values()
    theirs = map(json.loads, timings["Weka"].output.splitlines())
    mine, theirs = (
        {(k, round(x, 6)) for k, xs in enumerate(c) for x in xs} for c in (mine, theirs)
    )
    print(f"  {len(mine)} cuts, Weka {len(theirs)}, {len(mine & theirs)} in common")


def power():
    for rows in (100_000, 1_000_000):
        for noise in (0, 0.05):
            timing = run_once(ours(numbers(rows, noise=noise), "power"))
            count = sum(map(len, json.loads(timing.output)["cuts"].values()))
            print(f"power, {rows:,} rows, {noise:.0%} noise: {timing}; {count:,} cuts", flush=True)


if __name__ == "__main__":
    runs = {"mdl": mdl, "power": power}
    for name in sys.argv[1:] or runs:
        runs[name]()
