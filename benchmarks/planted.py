"""Whether the default miner finds what was planted in large tables: python benchmarks/planted.py"""

import duckdb
import tables
from harness import generated
from tables import noisy, table, text, uniform

import roughsql

PATTERNS = "(a = 'v1' AND b = 'v2') OR c > 1"
SEGMENT = "t7 = 'v3' AND t2 = 'v1' AND n0 > 950"


def cases():
    """Each table, the SQL of its true rules, and how many conditions those have."""
    mixed = tables.mixed(1_000_000)
    yield "1M rows", mixed, tables.PLANTED, 9
    for order in ("class", "n0"):
        path = generated(f"sorted-by-{order}.parquet", f"FROM '{mixed}' ORDER BY {order}, n9")
        yield f"1M rows, sorted by {order}", path, tables.PLANTED, 9
    few = {"a": text(0, 3), "b": text(1, 4), "c": f"floor({uniform(2)} * 3)::INT"}
    repeated = table("patterns.parquet", 5_000_000, few, noisy(PATTERNS))
    yield "5M rows of 36 patterns", repeated, PATTERNS, 3
    noise = table("noise.parquet", 1_000_000, tables.mixed_columns(), noisy("FALSE", 0.4))
    yield "1M rows of noise", noise, "FALSE", 0


def rare_segment():
    """2% positives; 0.1% of the rows are 60% positive."""
    columns = {"id": "i", "shop": text(50, 50_000), **tables.mixed_columns()}
    label = (
        f"CASE WHEN luck < CASE WHEN {SEGMENT} THEN 0.6 ELSE 0.0194 END THEN 'yes' ELSE 'no' END"
    )
    return table("rare.parquet", 2_000_000, columns, label)


def main():
    for name, path, truth, planted in cases():
        model = roughsql.mine(path, "class")
        size = sum(each.size for rule in model.rules for each in rule.conditions)
        found = sum(rule.correct for rule in model.rules) / model["rows"]
        [(best,)] = duckdb.sql(
            f"SELECT avg((({truth}) = (class = 'yes'))::INT) FROM '{path}'"
        ).fetchall()
        print(f"{name}: {size} conditions for {planted}, accuracy {found:.3%} for {best:.3%}")
    for options in ({}, {"for_": "yes"}):
        print(f"2M rows, planted {SEGMENT}, {options}:")
        print(roughsql.mine(rare_segment(), "class", **options).rules)


if __name__ == "__main__":
    main()
