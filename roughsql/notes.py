"""What the library tells its user beside a result: notes, warnings and progress."""

import logging
import warnings
from collections.abc import Callable
from dataclasses import dataclass

from roughsql.errors import RoughsqlWarning

logger = logging.getLogger("roughsql")


def note(text: str) -> None:
    logger.info(text)


def warn(text: str) -> None:
    warnings.warn(text, RoughsqlWarning, stacklevel=2)


@dataclass
class Progress:
    """The current step, for a display to poll. It spans `start` to `end` of the whole job."""

    text: str = "Reading"
    start: float = 0.0
    end: float = 0.1
    query_share: Callable[[], float] | None = None

    def step(self, text: str, start: float, end: float) -> None:
        self.text, self.start, self.end = text, start, end

    def share(self) -> float:
        within = self.query_share
        return self.start + (self.end - self.start) * (within() if within else 0.0)


progress = Progress()


def count_of(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
