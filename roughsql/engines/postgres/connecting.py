"""Reaching a PostgreSQL server, and its refusals as errors with a remedy."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from roughsql.errors import EngineError, RoughsqlError

_OLDEST = 14
_PASSWORD = "Check the user's name, and the password in PGPASSWORD, ~/.pgpass or the URL."
_LOST = "Check the server and the network, then run this again."
# By SQLSTATE, or by its first two characters.
_REMEDIES = {
    "42501": "Ask the owner to grant it, or connect as another role.",
    "25006": "Connect to the primary server, with a role that may write.",
    "25P02": "Roll the connection back first.",
    "2BP01": "A view or a key needs it. Give --into another name.",
    "57014": "Raise statement_timeout if that stopped it, or narrow the rows with --where.",
    "55P03": "Run this again when the lock is free.",
    "40": "Run this again. On a replica, hot_standby_feedback = on prevents it.",
    "53": "Free some room on the server, or narrow the work with --where or --columns.",
    "54": "Choose fewer columns with --columns or --exclude.",
}


def connect(address: str) -> psycopg.Connection[Any]:
    """Open a URL or a libpq connection string. No error repeats any part of a password."""
    address = re.sub(r"^(\w+)\+\w+://", r"\1://", address)  # as SQLAlchemy writes it
    try:
        given = conninfo_to_dict(address)
    except (psycopg.Error, UnicodeError):
        given = None
    # With a bare @ or / in it, libpq takes part of the password for the host or the database.
    if given is None or re.match(r"\w+://[^@/]*[@/](?![^@]*[?&]\w+=)[^@]*@", address):
        raise RoughsqlError(
            "--db is not an address that PostgreSQL can read. Write postgresql://USER@HOST:PORT/"
            "DATABASE, and put the password in PGPASSWORD or ~/.pgpass, or percent-encode it."
        )
    try:
        connection = psycopg.connect(
            address, autocommit=True, fallback_application_name="roughsql", client_encoding="utf8"
        )
    except psycopg.Error as error:
        reason = str(error).splitlines()[0].removeprefix("connection failed: ")
        reason = " ".join(reason.replace("FATAL:", "").split()).rstrip(".")
        remedy = _PASSWORD if "password" in reason else "Check --db, and that the server is up."
        raise RoughsqlError(f"Could not connect to PostgreSQL: {reason}. {remedy}") from None
    return connection


def check(connection: psycopg.Connection[Any]) -> None:
    if connection.closed:
        raise RoughsqlError("The PostgreSQL connection is closed. Give db= an open one.")
    if connection.info.transaction_status == psycopg.pq.TransactionStatus.INERROR:
        raise RoughsqlError("The connection's transaction has failed. Roll it back first.")
    if (version := connection.info.server_version // 10_000) < _OLDEST:
        raise RoughsqlError(f"The server is PostgreSQL {version}. Use {_OLDEST} or later.")


@contextmanager
def translated(connection: psycopg.Connection[Any]) -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        reason = (error.diag.message_primary or str(error)).splitlines()[0].rstrip(".")
        if connection.closed:
            raise RoughsqlError(f"Lost the connection to PostgreSQL: {reason}. {_LOST}") from error
        state = error.sqlstate or ""
        if remedy := _REMEDIES.get(state) or _REMEDIES.get(state[:2]):
            raise RoughsqlError(f"PostgreSQL refused: {reason}. {remedy}") from error
        raise EngineError(f"{reason}.") from error
