"""Peeling and the trees on generated tables: python benchmarks/exact_miners.py [RUN...]

`clean` and `noisy` time 1M rows beside one greedy reduct by scikit-rough. `large` times 10M rows
under a memory limit. `huge` saves and applies the rules for a class that is pure noise.
"""

import sys
from pathlib import Path

import tables
from harness import ROUGHSQL, WORK, peer_python, report, run_once, side_by_side

METHODS = ("peel", "tree", "multivariate")
PEER = "scikit-rough, one greedy reduct"


def skrough(path):
    python = peer_python("skrough", "scikit-rough==0.1.3", "scikit-learn<1.6", "pyarrow<18")
    return [python, Path(__file__).with_name("peer_skrough.py"), path]


def mining(path, *options):
    command = [*ROUGHSQL, "mine", path, "--target", "class", *options]
    return {method: [*command, "--method", method] for method in METHODS}


def beside_peer(noise, repeats):
    path = tables.decided(1_000_000, noise)
    timings = side_by_side({**mining(path), PEER: skrough(path)}, repeats)
    report(f"1M rows, {noise:.0%} label noise", timings, PEER)
    for method in METHODS:
        print(f"  {method}: {timings[method].output.splitlines()[0]}")


def large():
    rows = 10_000_000
    for path in (tables.decided(rows), tables.decided(rows, 0.05), tables.mixed(rows)):
        timings = side_by_side(mining(path, "--memory-limit", "1GB"), repeats=1)
        for method, timing in timings.items():
            print(f"Under 1GB, {method}: {timing}; {timing.output.splitlines()[0]}", flush=True)


def huge():
    path, model, scored = tables.decided(1_000_000, 0.5), WORK / "huge.json", WORK / "huge.parquet"
    saving = run_once([*mining(path, "--out", model)["peel"]])
    print(f"{saving.output.splitlines()[0]}\n  mined and saved: {saving}")
    print(f"  the file: {model.stat().st_size / 1e6:,.0f} MB")
    print(f"  loaded and applied: {run_once([*ROUGHSQL, 'predict', model, path, '--out', scored])}")
    model.unlink()
    scored.unlink()


if __name__ == "__main__":
    runs = {
        "clean": lambda: beside_peer(0, 3),
        "noisy": lambda: beside_peer(0.05, 1),
        "large": large,
        "huge": huge,
    }
    for name in sys.argv[1:] or runs:
        runs[name]()
