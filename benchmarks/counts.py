"""Checks the default miner's counts with plain SQL: python benchmarks/counts.py FILE...

Each file is Parquet with the target `class`. Its model must not depend on the thread count, and the
rules' `where` and `segment` texts must give every count.
"""

import sys
import warnings

import duckdb

import roughsql


def faults(path):
    model = roughsql.mine(path, "class", threads=1).to_dict()
    if model != roughsql.mine(path, "class", threads=4).to_dict():
        yield "the model depends on the thread count"
    rows = duckdb.read_parquet(path)
    branches = " ".join(f"WHEN {rule['where']} THEN {i}" for i, rule in enumerate(model["rules"]))

    def classes(where):
        return dict(rows.filter(where).aggregate("class, count(*)").fetchall())

    for index, rule in enumerate(model["rules"]):
        decided, alone = classes(f"CASE {branches} END = {index}"), classes(rule["where"])
        counted = {
            "distribution": classes(rule["segment"]),
            "covered": sum(decided.values()),
            "correct": decided.get(rule["decision"], 0),
            "alone": {"covered": sum(alone.values()), "correct": alone.get(rule["decision"], 0)},
        }
        yield from (f"rule {index + 1}: {key}" for key in counted if counted[key] != rule[key])


if __name__ == "__main__":
    warnings.simplefilter("ignore", roughsql.RoughsqlWarning)
    found = [f"{path}: {fault}" for path in sys.argv[1:] for fault in faults(path)]
    print("\n".join([*found, f"{len(sys.argv) - 1} tables, {len(found)} faults"]))
    sys.exit(bool(found))
