"""One reduct beside scikit-rough's: python benchmarks/reduct.py [clean|noisy|large|scaling]

The generated tables have 20 text columns, of which 8 decide the class. `clean` and `noisy` have
1M rows and `large` has 10M. `scaling` times roughsql alone, on both sizes.
"""

import json
import sys

import tables
from exact_miners import PEER, skrough
from harness import ROUGHSQL, report, side_by_side


def ours(path, *options, command="reduct"):
    return [*ROUGHSQL, command, path, "--target", "class", "--format", "json", *options]


def beside_peer(rows, noise, repeats):
    path = tables.decided(rows, noise)
    timings = side_by_side({"roughsql": ours(path), PEER: skrough(path)}, repeats)
    report(f"{rows:,} rows, {noise:.0%} label noise", timings, PEER)
    print(f"  roughsql: {', '.join(json.loads(timings['roughsql'].output)['reducts'][0])}")
    print(f"  {PEER}: {timings[PEER].output.strip()}")


def scaling():
    for command, noise in (("reduct", 0), ("reduct", 0.05), ("measure", 0.05)):
        sizes = (1_000_000, 10_000_000)
        commands = {rows: ours(tables.decided(rows, noise), command=command) for rows in sizes}
        for rows, timing in side_by_side(commands, repeats=1).items():
            print(f"{command}, {rows:,} rows, {noise:.0%} label noise: {timing}", flush=True)


if __name__ == "__main__":
    runs = {
        "clean": lambda: beside_peer(1_000_000, 0, 3),
        "noisy": lambda: beside_peer(1_000_000, 0.05, 3),
        "large": lambda: beside_peer(10_000_000, 0, 1),
        "scaling": scaling,
    }
    for name in sys.argv[1:] or runs:
        runs[name]()
