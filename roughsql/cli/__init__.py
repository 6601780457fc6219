"""The command line: thin commands over the public functions."""

from typing import Annotated

import typer

import roughsql
from roughsql.cli import discretize, evaluate, inspect, measure, mine, predict, reduct, show
from roughsql.cli.help import GroupedCommand
from roughsql.cli.running import run, tune_process

_HELP = """Mine readable if-then rules, with exact counts, from tables where they lie.

\b
Examples:
  roughsql inspect orders.parquet
  roughsql mine orders.parquet --target returned --out model.json
  roughsql show model.json --out report.html
  roughsql mine --help
"""

app = typer.Typer(
    help=_HELP,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)
for command in (
    mine.mine,
    show.show,
    predict.predict,
    evaluate.evaluate,
    inspect.inspect,
    measure.measure,
    reduct.reduct,
    discretize.discretize,
):
    app.command(cls=GroupedCommand)(command)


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
