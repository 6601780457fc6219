from dataclasses import dataclass

from roughsql.options import option


@dataclass(frozen=True)
class ReadingOptions:
    """Reading files"""

    timezone: str | None = option(
        None, str, "ZONE", "The zone in which timestamps with an offset are read. Default: UTC."
    )
