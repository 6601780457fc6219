"""The command line: thin commands over the public functions."""

from typing import Annotated

import typer

import roughsql
from roughsql.cli import evaluate, inspect, mine, predict, show
from roughsql.cli.running import run, tune_process

app = typer.Typer(
    help="Mine readable if-then rules, with exact counts, from tables where they lie.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)
for command in (mine.mine, show.show, predict.predict, evaluate.evaluate, inspect.inspect):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"roughsql {roughsql.__version__}")
        raise typer.Exit


@app.callback()
def _common(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    pass


def invoke(arguments: list[str] | None = None) -> None:
    run(lambda: app(arguments, prog_name="roughsql"))


def main() -> None:
    tune_process()
    invoke()
