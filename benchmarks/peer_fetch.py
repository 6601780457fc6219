"""The peer of `mine --db`: fetch a PostgreSQL table in one of three ways, and fit one tree."""

import io
import os
import sys

import pyarrow.csv
from peer_lightgbm import fit


def copy(url, table):
    import psycopg

    text = io.BytesIO()
    statement = f"COPY {table} TO STDOUT CSV HEADER"
    with psycopg.connect(url) as connection, connection.cursor().copy(statement) as rows:
        text.writelines(rows)
    options = pyarrow.csv.ConvertOptions(auto_dict_encode=True)
    return pyarrow.csv.read_csv(pyarrow.py_buffer(text.getbuffer()), convert_options=options)


def adbc(url, table):
    from adbc_driver_postgresql import dbapi

    with dbapi.connect(url) as connection, connection.cursor() as cursor:
        cursor.execute(f"SELECT * FROM {table}")
        return cursor.fetch_arrow_table()


def connectorx(url, table):
    """One connection for each core, each reading its own range of pages."""
    import connectorx

    size = connectorx.read_sql(url, f"SELECT pg_relation_size('{table}') / 8192 AS pages")
    step = int(size.pages[0]) // os.cpu_count() + 1
    parts = [
        f"SELECT * FROM {table} WHERE ctid >= '({first},0)' AND ctid < '({first + step},0)'"
        for first in range(0, step * os.cpu_count(), step)
    ]
    return connectorx.read_sql(url, parts, return_type="arrow")


if __name__ == "__main__":
    way, url, table = sys.argv[1:]
    fetched = {"copy": copy, "adbc": adbc, "connectorx": connectorx}[way](url, table)
    print(fit(fetched.to_pandas(strings_to_categorical=True)).num_trees(), "tree")
