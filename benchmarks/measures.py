"""Measures and reducts checked by scikit-rough: python benchmarks/measures.py FILE.parquet...

The target is `class`. Numbers stay uncut, as they do in scikit-rough. Each table is compared on
all its columns and, since most are then consistent, on its first three.
"""

import json
import sys
from math import isclose
from pathlib import Path

from exact_miners import skrough
from harness import run_once

import roughsql


def ours(path, columns):
    options = {"discretize": "none", "columns": columns}
    found = roughsql.measure(path, "class", **options)
    names = list(found.significance)
    measures = {
        "dependency": found.dependency,
        "decision_power": found.decision_power,
        "entropy": found.entropy,
        **{f"significance of {name}": value for name, value in found.significance.items()},
        **{
            f"{side} {each['decision']}": each[side]
            for each in found.approximations
            for side in ("lower", "upper")
        },
        # The peer counts the reduct's columns that can go, and its rows outside the region.
        "redundant": 0,
        "reduct's dependency": found.dependency,
    }
    [reduct] = roughsql.reduct(path, "class", **options).reducts
    return {"path": path, "columns": names, "reduct": reduct}, measures


def main(paths):
    cases = []
    for path in paths:
        cases.append(ours(path, None))
        cases.append(ours(path, cases[-1][0]["columns"][:3]))
    peer = [skrough(None)[0], Path(__file__).with_name("peer_skrough_measures.py")]
    answers = run_once([*peer, *(json.dumps(case) for case, _ in cases)]).output.splitlines()
    compared = differing = 0
    for (case, mine), theirs in zip(cases, map(json.loads, answers), strict=True):
        for name in mine.keys() | theirs.keys():
            compared += 1
            if not isclose(mine.get(name, -1), theirs.get(name, -2), abs_tol=1e-9):
                differing += 1
                print(f"{case['path']}: {name} is {mine.get(name)}, not {theirs.get(name)}")
    print(f"{len(paths)} tables, {compared:,} values, {differing} differ")
    return bool(differing)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
