"""Fixtures that every test may use."""

from dataclasses import dataclass

import pytest

from roughsql.cli import invoke


@dataclass
class Ran:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process, and gives its exit code and output."""

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            invoke([str(each) for each in arguments])
        return Ran(ended.value.code or 0, *capsys.readouterr())

    return run
