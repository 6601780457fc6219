"""Arguments that commands share, and the flags that come from option groups."""

import inspect
from collections.abc import Callable
from dataclasses import Field, fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from roughsql.options import flag_of

Source = Annotated[
    str,
    typer.Argument(
        metavar="SOURCE", help="A file, a glob or a folder. With --db, a table, a view or a SELECT."
    ),
]
ModelFile = Annotated[str, typer.Argument(metavar="MODEL", help="A file that `mine --out` saved.")]
_TARGET = typer.Option(metavar="COL", help='The column to predict, or SQL such as "delay > 15".')
Target = Annotated[str, _TARGET]
OptionalTarget = Annotated[str | None, _TARGET]
Format = Annotated[str, typer.Option(metavar="NAME", help="table, json, csv or markdown.")]
ModelFormat = Annotated[
    str, typer.Option(metavar="NAME", help="table, json, csv, markdown, sql or case.")
]
Out = Annotated[Path | None, typer.Option(metavar="FILE", help="Write the result to this file.")]

Command = Callable[..., None]


def with_options(*groups: type) -> Callable[[Command], Command]:
    """Give a command a flag for each field of the groups. It gets those given, as `**options`."""

    def decorate(function: Command) -> Command:
        own = list(inspect.signature(function).parameters.values())[:-1]
        added = [_parameter(field) for group in groups for field in fields(group)]
        optional = {parameter.name for parameter in added}

        @wraps(function)
        def command(**values: Any) -> None:
            unset = {name for name in optional if values[name] is None or values[name] is False}
            function(**{name: value for name, value in values.items() if name not in unset})

        command.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        command.__annotations__ = {each.name: each.annotation for each in [*own, *added]}
        return command

    return decorate


def _parameter(field: Field[Any]) -> inspect.Parameter:
    kind, metavar, help = (field.metadata[key] for key in ("kind", "metavar", "help"))
    flag = typer.Option(flag_of(field.name), metavar=metavar or None, help=help, show_default=False)
    type = bool if kind is bool else (list[str] if kind is list else kind) | None
    return inspect.Parameter(
        field.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=False if kind is bool else None,
        annotation=Annotated[type, flag],
    )
