"""Options that only some of the methods take."""

from dataclasses import dataclass, fields

from roughsql.errors import RoughsqlError
from roughsql.options import Options, flag_of, option
from roughsql.options.mining import METHODS, MiningOptions
from roughsql.options.rough import RoughOptions, UnknownOptions

_RULES = ("certain", "possible", "both")


@dataclass(frozen=True)
class Lem2Options(UnknownOptions):
    """LEM2"""

    rules: str = option(
        "both",
        str,
        "KIND",
        "Which rules to find: certain, possible or both. Default: both.",
        _RULES,
    )


_TAKEN_BY = {
    **{
        each.name: tuple(name for name in METHODS if name != "list")
        for each in fields(RoughOptions)
    },
    **{each.name: ("lem2",) for each in fields(Lem2Options)},
    # An LEM2 rule is grown for one class, and has no decision to choose.
    "cost": tuple(name for name in METHODS if name != "lem2"),
}


def check_method(options: Options) -> None:
    """Refuse an option that the chosen method would ignore."""
    method = options[MiningOptions].method
    for name, methods in _TAKEN_BY.items():
        if name in options.given and method not in methods:
            raise RoughsqlError(
                f"{flag_of(name)} has no meaning for --method {method}. "
                f"Drop it, or use --method {' or '.join(methods)}."
            )
    options[Lem2Options].check(options[RoughOptions])
