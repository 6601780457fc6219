"""The ways in which people write numbers."""

import re
from collections.abc import Sequence

from roughsql.data.readers.shapes import NOT_FINITE, Reading, Shape
from roughsql.model.feature import Cleaning
from roughsql_sql.texts import EXACT_DIGITS

_CURRENCY = "[$\u20ac\u00a3\u00a5\u20b9]"
_SPACES = " \xa0\u202f"
_NUMBER = (
    rf"(?P<outer>{_CURRENCY} *(?=\())?(?P<open>\()?(?P<sign>[-+\u2212])?"
    rf"(?P<before>{_CURRENCY} *)?(?P<minus>-)?"
    r"(?P<whole>9*|9{1,3}(?P<group>[GROUP" + _SPACES + r"'\u2019])(9{2,3}(?P=group))*999)"
    r"(?P<fraction>\MARK9*)?(?P<power>[eE][-+]?9+)?"
    rf"(?P<after>[{_SPACES}]?(%|{_CURRENCY})|[{_SPACES}][^\W\d]+)?(?(open)\))"
)
_PATTERNS = {
    mark: re.compile(_NUMBER.replace("GROUP", group).replace("MARK", mark))
    for mark, group in (".,", ",.")
}
# With fewer values, texts such as "36 months" and "60 months" are labels.
AMOUNTS = 10


def read_numbers(shapes: Sequence[Shape], mark: str) -> Reading:
    """Read texts as numbers that have this decimal mark."""
    matches = [(shape, _match(shape, mark)) for shape in shapes if not _is_not_finite(shape)]
    unit = next((_unit(match) for _, match in matches if match and _unit(match)), "")
    good = [(shape, match) for shape, match in matches if match and _unit(match) in ("", unit)]
    with_unit = sum(shape.rows for shape, match in good if _unit(match))
    if 2 * with_unit < sum(shape.rows for shape, _ in good):  # "12 lbs" among weights in kg
        good = [(shape, match) for shape, match in good if not _unit(match)]
    elif unit == "%":  # among percentages, 0.4 may be 40%
        good = [(shape, match) for shape, match in good if _unit(match) or "." not in shape.text]
    fitting = {shape for shape, _ in good}
    bad = [shape for shape, _ in matches if shape not in fitting]
    steps = dict(step for _, match in good for step in _steps(match, mark))
    has_mark = any(match["fraction"] or match["group"] in (".", ",") for _, match in good)
    is_whole = len(matches) == len(shapes) and not any(
        match["fraction"] or match["power"] for _, match in good
    )
    digits = max((match["whole"].count("9") for _, match in good), default=0)
    cleaning = Cleaning(
        # The longest go first, and the decimal comma last, after any points between thousands.
        replace=tuple(sorted(steps.items(), key=lambda step: (step[1], -len(step[0]), step[0]))),
        plain=not steps and not any(is_padded(s) or m["sign"] == "+" for s, m in good),
        long=is_whole and digits > EXACT_DIGITS,
    )
    type = "integer" if is_whole and all(_fits(shape) for shape in fitting) else "float"
    failures = sum(shape.rows for shape in bad)
    return Reading(type, cleaning, failures, bad[0].low if bad else "", mark if has_mark else None)


def are_codes(shapes: Sequence[Shape], reading: Reading) -> bool:
    """Whether texts that could be numbers would lose something by it, as 007 would."""
    if reading.type == "integer" and any(map(is_padded, shapes)):
        return True
    if reading.cleaning.long and reading.type == "float":
        return True
    has_unit = any(re.search(rf"[^\W\d]|%|{_CURRENCY}", old) for old, _ in reading.cleaning.replace)
    return has_unit and sum(shape.distinct for shape in shapes) <= AMOUNTS


def is_padded(shape: Shape) -> bool:
    return shape.leading_zero and bool(re.match(r"\D*99", shape.text))


def _is_not_finite(shape: Shape) -> bool:
    return shape.word is not None and shape.word.lower() in NOT_FINITE


def _match(shape: Shape, mark: str) -> re.Match[str] | None:
    match = _PATTERNS[mark].fullmatch(shape.text)
    if not match or (match["group"] and shape.leading_zero):
        return None
    signs = sum(bool(match[name]) for name in ("open", "sign", "minus"))
    return match if signs < 2 and "9" in match["whole"] + (match["fraction"] or "") else None


def _unit(match: re.Match[str]) -> str:
    return "".join(match[name] or "" for name in ("outer", "before", "after")).strip()


def _steps(match: re.Match[str], mark: str) -> list[tuple[str, str]]:
    steps = [(match[name], "") for name in ("outer", "before", "after", "group") if match[name]]
    if match["open"]:
        steps += [("(", "-"), (")", "")]
    if match["sign"] == "\u2212":
        steps.append(("\u2212", "-"))
    return [*steps, (",", ".")] if mark == "," and match["fraction"] else steps


def _fits(shape: Shape) -> bool:
    """Whether whole numbers fit in 64 bits."""
    if shape.text.count("9") < 19:
        return True
    limit = (1 << 63) - (not shape.text.startswith("-"))
    return int(re.sub(r"\D", "", shape.high)) <= limit
