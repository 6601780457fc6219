"""The ways in which people write dates."""

import re
from collections.abc import Iterator, Sequence

from roughsql.data.readers.shapes import Reading, Shape
from roughsql.model.feature import Cleaning

_ISO = re.compile(
    r"9999-99-99(?P<time>[T ]99:99(?P<seconds>:99(\.9+)?)?"
    r"(?P<offset> UTC|(?P<gap> )?(Z|[+-]99(:?99)?))?)?"
)
_TIME = r"(?P<time>(?P<gap>,? )99?:99(?P<seconds>:99(?P<part>\.9+)?)?(?P<half> ?[AaPp][Mm])?)?"
_MONTH = r"(?P<month>[A-Za-z]{3,9})"
_YEAR = r"(?P<year>99(99)?)"
# Each with its format in each order that it may be in. S is the separator, Y the year, B the month.
_FORMS: dict[str, dict[str | None, str]] = {
    r"9999(?P<s>[-/.])99?(?P=s)99?": {None: "YS%mS%d"},
    r"99?(?P<s>[-/])99?(?P=s)9999": {"dmy": "%dS%mSY", "mdy": "%mS%dSY"},
    r"(99?(?=/)|99(?=-99-))(?P<s>[-/])99?(?P=s)(?P<year>99)": {
        "dmy": "%dS%mSY",
        "mdy": "%mS%dSY",
        "ymd": "YS%mS%d",
    },
    rf"(99?\.99?(?=\.9999)|99\.99)\.{_YEAR}": {"dmy": "%d.%m.Y", "mdy": "%m.%d.Y"},
    rf"99?(?P<s>[-/ ]){_MONTH}(?P=s){_YEAR}": {None: "%dSBSY"},
    rf"{_MONTH} 99?(?P<s>,? )9999": {None: "B %dSY"},
}
_NAMED = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W*"
_NTH = r"\d\d?(st|nd|rd|th)?\W*"
_DAY = re.compile(
    r"((mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+)?"
    rf"(\d{{4}}[-/.]\d\d[-/.]\d\d|\d\d?[-/.]\d\d?[-/.]\d{{4}}|{_NTH}{_NAMED}(\d\d)?\d\d"
    rf"|{_NAMED}{_NTH}(\W\d{{4}}|\W\d\d:\d\d.*))((\W+|T| at )\d\d?[:.]\d\d.*)?",
    re.IGNORECASE,
)


def ways_to_read(shapes: Sequence[Shape], asked: bool) -> list[Reading]:
    """The readings that the shapes allow, yet to be tried. Only if `asked` is 20240131 a date."""
    iso = [match for shape in shapes if (match := _ISO.fullmatch(shape.text))]
    others = [shape for shape in shapes if not _ISO.fullmatch(shape.text)]
    formats = dict.fromkeys(way for shape in others[:8] for way in _formats(shape.text))
    if asked and not iso and not formats:
        formats = {(None, "%Y%m%d"): None}
    timed = any(match["time"] for match in iso)
    ways = [
        Reading(
            "timestamp" if timed or "%M" in format else "date", Cleaning(format=format), 0, "", by
        )
        for by, format in formats
    ]
    if not iso or ways:
        return ways
    # DuckDB settles on one spelling for a column, and leaves it as text if there are several.
    spellings = {(bool(match["time"]), bool(match["seconds"])) for match in iso}
    plain = spellings in ({(False, False)}, {(True, True)})
    zoned = any(match["offset"] for match in iso)
    type = "timestamptz" if zoned else "timestamp" if timed else "date"
    # A cast allows no space before an offset.
    gaps = sorted({(match["offset"][:2], match["offset"][1]) for match in iso if match["gap"]})
    return [Reading(type, Cleaning(replace=tuple(gaps), plain=plain and not gaps))]


def is_dated(shape: str) -> bool:
    return bool(_ISO.fullmatch(shape) or next(_formats(shape), None))


def name_days(shape: Shape) -> bool:
    """Whether texts are days, even if in a spelling that no format here reads."""
    return bool(_DAY.fullmatch(shape.low) and _DAY.fullmatch(shape.high))


def misfits(shapes: Sequence[Shape], reading: Reading) -> list[Shape]:
    """Shapes that a cast would accept, but not read as the others: it drops or assumes a zone."""
    zoned = reading.type == "timestamptz"
    return [
        shape
        for shape in shapes
        for match in [_ISO.fullmatch(shape.text)]
        if (bool(match["offset"]) != zoned if match else not reading.cleaning.format)
    ]


def _formats(shape: str) -> Iterator[tuple[str | None, str]]:
    for pattern, orders in _FORMS.items():
        if match := re.fullmatch(pattern + _TIME, shape):
            found = match.groupdict(default="")
            year = "%y" if found.get("year") == "99" else "%Y"
            month = "%b" if len(found.get("month", "")) == 3 else "%B"
            parts = {"S": found.get("s", ""), "Y": year, "B": month}
            for order, form in orders.items():
                yield order, form.translate(str.maketrans(parts)) + _time_format(found)


def _time_format(found: dict[str, str]) -> str:
    if not found["time"]:
        return ""
    seconds = ":%S" * bool(found["seconds"]) + ".%f" * bool(found["part"])
    half = re.sub(r"\w+", "%p", found["half"])
    return f"{found['gap']}{'%I' if half else '%H'}:%M{seconds}{half}"
