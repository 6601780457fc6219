from dataclasses import dataclass
from typing import Any

from roughsql.options import option, require_at_least


@dataclass(frozen=True)
class EngineOptions:
    """Engine"""

    db: Any = option(
        None, str, "DB", "A DuckDB file. SOURCE is then a table, a view or a SELECT in it."
    )
    threads: int | None = option(None, int, "N", "Threads for DuckDB. Default: one a core.")
    memory_limit: str | None = option(
        None, str, "SIZE", "Memory for DuckDB, such as 2GB. Beyond it, work spills to disk."
    )
    show_sql: bool = option(False, bool, "", "Print each query to standard error.")

    def __post_init__(self) -> None:
        require_at_least(self, 1, "threads")
