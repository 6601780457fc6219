"""`mine` in PostgreSQL, beside fetching the table and fitting one LightGBM tree.

    python benchmarks/postgres.py postgresql://USER@HOST/DATABASE [ROWS...]

It leaves a generated table `mixed_ROWS` in that database for the next run.
"""

import sys
from pathlib import Path

import psycopg
import tables
from harness import ROUGHSQL, peer_python, report, side_by_side

PEERS = ("copy", "adbc", "connectorx")
_REQUIREMENTS = ("psycopg[binary]", "adbc-driver-postgresql", "connectorx")


def loaded(url, rows):
    name = f"mixed_{rows}"
    types = {"t": "text", "n": "double precision", "c": "text"}
    columns = ", ".join(f"{each} {types[each[0]]}" for each in [*tables.mixed_columns(), "class"])
    with psycopg.connect(url, autocommit=True) as connection:
        if connection.execute("SELECT to_regclass(%s)", [name]).fetchone()[0] is None:
            with connection.transaction(), tables.mixed(rows, "csv").open("rb") as file:
                connection.execute(f"CREATE TABLE {name} ({columns})")
                with connection.cursor().copy(f"COPY {name} FROM STDIN CSV HEADER") as copy:
                    while block := file.read(1 << 20):
                        copy.write(block)
            connection.execute(f"VACUUM ANALYZE {name}")
    return name


def compare(url, table, peers=PEERS, repeats=3):
    python = peer_python("fetch", "lightgbm", "pandas", "pyarrow", *_REQUIREMENTS)
    script = Path(__file__).with_name("peer_fetch.py")
    commands = {"roughsql mine": [*ROUGHSQL, "mine", table, "--target", "class", "--db", url]}
    fetching = {f"{way} and one tree": [python, script, way, url, table] for way in peers}
    timings = side_by_side(commands | fetching, repeats)
    fastest = min(fetching, key=lambda name: timings[name].seconds)
    report(timings["roughsql mine"].output.splitlines()[0], timings, fastest)


def traffic(url, table):
    """The bytes that the server sends during `mine`, as Linux counts them on the socket."""
    import socket
    import struct

    import roughsql

    with psycopg.connect(url) as connection:
        roughsql.mine(table, "class", db=connection)
        with socket.fromfd(connection.fileno(), socket.AF_INET, socket.SOCK_STREAM) as own:
            info = own.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 136)
    [received] = struct.unpack_from("Q", info, 128)  # tcpi_bytes_received
    return received


if __name__ == "__main__":
    url, *sizes = sys.argv[1:]
    names = [loaded(url, int(rows)) for rows in sizes or [500_000, 5_000_000]]
    for name in names:
        compare(url, name)
    for name in names:  # last, because a child's peak memory starts from its parent's
        print(f"{name}: mine received {traffic(url, name) / 1e6:.2f} MB")
