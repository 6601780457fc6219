"""A large result in pages, since pyspark hands over Arrow only a whole frame at a time."""

from pyspark.sql import DataFrame, functions

from roughsql.engines.base import temporary_name

_PAGE_CELLS = 10_000_000


class Pages:
    """A frame's rows, numbered and cached on the executors until this is closed.

    A cache knows the least and the greatest number in each of its blocks, so a page decodes only
    its own.
    """

    def __init__(self, frame: DataFrame) -> None:
        self._rows = max(1, _PAGE_CELLS // len(frame.columns))
        self._place = temporary_name()
        self._kept = frame.withColumn(self._place, functions.monotonically_increasing_id()).cache()

    def split(self) -> list[DataFrame]:
        """At least one page, in the frame's order."""
        place = functions.col(self._place)
        # The numbers leap from one partition to the next, so runs of them are counted first.
        runs = self._kept.groupBy(functions.floor(place / self._rows))
        found = runs.agg(functions.min(place), functions.count(place)).collect()
        pages, first, held = [], 0, 0
        for _, start, rows in sorted(found):
            if held + rows > self._rows:
                pages.append(place.between(first, start - 1))
                first, held = start, 0
            held += rows
        return [self._kept.where(each).drop(self._place) for each in [*pages, place >= first]]

    def close(self) -> None:
        self._kept.unpersist()
