"""Accuracy, size and Brier score of the default miner, beside JRip, PART, J48 and LightGBM.

    python benchmarks/accuracy.py DATA [uci16] [more] [large] [flights] [--max-rules N]

DATA holds the folders uci16, more and large, of Parquet tables whose target is `class`, and
peers.csv, the peers' figures on the same splits.
"""

import argparse
import csv
import hashlib
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from harness import peer_python

import roughsql

SPLITS = {"uci16": 10, "more": 10, "large": 1}
PEERS = ("JRip", "PART", "J48")
FIGURES = ("accuracy", "conditions", "brier")


def held_out(keys, split):
    """The quarter of the distinct keys whose MD5, salted with the split, comes first."""
    ranked = sorted(set(keys), key=lambda key: hashlib.md5(f"{split}:{key}".encode()).digest())
    chosen = set(ranked[: len(ranked) // 4])
    return np.array([key in chosen for key in keys])


def mine_and_test(table, held, max_rules=None):
    model = roughsql.mine(table.filter(~held), target="class", holdout=0, max_rules=max_rules)
    conditions = sum(each.size for rule in model.rules for each in rule.conditions)
    return model.evaluate(table.filter(held)).to_dict(), conditions


def measure(path, splits, max_rules):
    table = pq.read_table(path)
    helds = (held_out(range(len(table)), split) for split in range(splits))
    runs = [mine_and_test(table, held, max_rules) for held in helds]
    return np.mean([(100 * run["accuracy"], size, run["brier"]) for run, size in runs], axis=0)


def print_row(name, results):
    cells = [f"{accuracy:6.2f} {size:7.1f} {brier:6.3f}" for accuracy, size, brier in results]
    print(f"{name:18}", *cells, sep=" | ", flush=True)


def compare(data, group, max_rules):
    with (data / "peers.csv").open(newline="") as file:
        peers = {
            (row["table"], row["learner"]): [float(row[figure]) for figure in FIGURES]
            for row in csv.DictReader(file)
        }
    print(f"\n{group:18}", *(f"{name:21}" for name in ("roughsql", *PEERS)), sep=" | ")
    rows = []
    for path in sorted((data / group).glob("*.parquet")):
        if (path.stem, PEERS[0]) in peers:
            ours = measure(path, SPLITS[group], max_rules)
            rows.append([ours, *(peers[path.stem, peer] for peer in PEERS)])
            print_row(path.stem, rows[-1])
    print_row("mean", np.mean(rows, axis=0))


def flights(data):
    """Whole days are held out, since flights of one day share their weather."""
    table = pq.read_table(data / "large" / "nycflights13.parquet")
    dates = zip(table["month"].to_pylist(), table["day"].to_pylist(), strict=True)
    days = [f"{month:.0f}-{day:.0f}" for month, day in dates]
    python = peer_python("lightgbm-auc", "lightgbm", "pandas", "pyarrow", "scikit-learn")
    print("\nnycflights13, AUC on held-out days")
    for split in range(3):
        held = held_out(days, split)
        tested, conditions = mine_and_test(table, held)
        with tempfile.TemporaryDirectory() as folder:
            files = Path(folder, "train.parquet"), Path(folder, "test.parquet")
            pq.write_table(table.filter(~held), files[0])
            pq.write_table(table.filter(held), files[1])
            script = Path(__file__).with_name("peer_lightgbm_auc.py")
            peer = float(subprocess.check_output([python, script, *files], text=True))
        print(
            f"  split {split}: roughsql {tested['auc']:.4f} with {conditions} conditions, "
            f"one LightGBM tree of 31 leaves {peer:.4f}",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("groups", nargs="*", default=[*SPLITS, "flights"])
    parser.add_argument("--max-rules", type=int)
    arguments = parser.parse_args()
    for group in arguments.groups:
        if group == "flights":
            flights(arguments.data)
        else:
            compare(arguments.data, group, arguments.max_rules)
