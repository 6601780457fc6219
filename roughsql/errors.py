"""The errors that a user can cause, each with its remedy in the message."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

_LISTED = 8
_SECRET = re.compile(
    r"(://[^\s:/@]*:|\w\w:(?!//))\S*(?=@)|\b((?:password|pwd|token)=)(?:'[^']*'|[^\s;&]+)", re.I
)


class RoughsqlError(Exception):
    """Something in the input or the options must change."""

    def __init__(self, message: str) -> None:
        # A database's address may have been typed in the place of any name that is repeated here.
        super().__init__(_SECRET.sub(r"\1\2***", message))


class EngineError(RoughsqlError):
    """The engine refused a query."""


class RoughsqlWarning(UserWarning):
    """The result stands, but something about the input deserves a look."""


def suggest(wrong: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists some."""
    names = list(known)
    folded = {name.casefold(): name for name in names}
    if near := get_close_matches(wrong.casefold(), folded, n=1):
        return f"Did you mean {folded[near[0]]!r}?"
    if not names:
        return "There are none."
    return f"Choose from {first_of([repr(name) for name in names], _LISTED)}."


def first_of(words: Sequence[str], most: int = 6) -> str:
    """A list for a sentence.

    >>> first_of(["a", "b", "c", "d"], 2)
    'a, b and 2 more'
    """
    return ", ".join(words[:most]) + f" and {len(words) - most:,} more" * (len(words) > most)
