"""What columns of text hold, and the loading of a text file's columns. For DuckDB only."""

from collections.abc import Sequence

from sqlglot import exp

from roughsql_sql.features import trimmed
from roughsql_sql.forms import melt
from roughsql_sql.names import SQL_TYPES, cast, column, named, number, ref, string
from roughsql_sql.nodes import (
    all_of,
    call,
    case,
    is_null,
    not_null,
    ordering,
    row_count,
    select,
    total,
    window,
)

BLANKS = " \t\xa0"
# Starts a shape that is a word itself. Any other text that is no number or date has OTHER.
WORD = "="
OTHER = "x"
_MOST_SHAPES = 300
# A float holds any whole number of this many digits.
EXACT_DIGITS = 15
_LONGEST = 48
# Digits among marks, with at most two words. Unicode's classes would take RE2 0.1 s to compile.
_MARKS = r"!-/:;?-@_ \x{a0}\x{202f}\x{2019}\x{2212}\x{20ac}\x{a3}\x{a5}\x{20b9}"
_NUMERAL = rf"(?:[{_MARKS}]*|[A-Za-z]+ )\d[\d{_MARKS}]*(?:[A-Za-z]+[\d{_MARKS}]*){{0,2}}"
# Far quicker to recognize than to spell out.
_COMMON = {
    "9": r"0|-?[1-9]\d{0,14}",
    "9.9": r"-?(?:0|[1-9]\d*)\.(?:\d\d?|\d{4,})",
    "9999-99-99": r"\d{4}-\d\d-\d\d",
    "9999-99-99 99:99:99": r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:\.\d+)?",
}


def values(
    rows: exp.Expr, names: Sequence[str], repeating: bool, weight: exp.Expr | None = None
) -> exp.Select:
    """The columns' texts `v`, each with its column's index `a` and its rows `n`."""
    texts = [cast(column(name), "text") for name in names]
    kept = [named(weight or number(1), "w")]
    if len(texts) == 1:
        melted = select([named(number(0), "a"), named(texts[0], "v"), *kept], rows)
    else:
        melted = melt("duckdb", rows, texts, kept)
    count = row_count(weighted=weight is not None) if repeating else ref("w")
    return select([ref("a"), ref("v"), named(count, "n")], melted, group=2 * repeating)


def shapes(values: exp.Expr, words: Sequence[str]) -> exp.Select:
    """Values grouped by their shape, in which each digit is a 9 and `words` stay themselves.

    Gives the column's index, the shape, whether its first digit is 0, whether it is padded with
    spaces (1) or other blanks (2), its rows, about how many values, the least and the greatest.
    """
    raw, text = ref("v"), ref("s")
    padding = case(
        [
            (exp.Not(this=_has(raw, f"^[{BLANKS}]|[{BLANKS}]$")), number(0)),
            (_has(raw, f"^ *[{BLANKS[1:]}]|[{BLANKS[1:]}] *$"), number(2)),
        ],
        number(1),
    )
    present = exp.Not(this=is_null(raw))
    padded = select([exp.Star(), named(padding, "p")], values, present)
    bare = case([(number(0), raw)], trimmed("duckdb", raw, BLANKS), of=ref("p"))
    stripped = select([exp.Star(), named(bare, "s")], padded)
    shaped = select([exp.Star(), named(_shape(text, words), "shape")], stripped)
    spelt = exp.Not(this=exp.In(this=ref("shape"), expressions=[*map(string, [OTHER, *_COMMON])]))
    zero = case([(spelt, _has(text, r"^\D*0"))], exp.false())
    facts = [total(ref("n")), call("APPROX_COUNT_DISTINCT", text), exp.Min(this=text)]
    keys = [ref("a"), ref("shape"), zero, ref("p")]
    query = select([*keys, *facts, exp.Max(this=text)], shaped, group=len(keys))
    commonest = [exp.Neg(this=total(ref("n"))), exp.Min(this=text), ref("p")]
    place = window(exp.RowNumber(), [ref("a")], commonest)
    query.set("qualify", exp.Qualify(this=exp.LTE(this=place, expression=number(_MOST_SHAPES))))
    return query


def _shape(text: exp.Expr, words: Sequence[str]) -> exp.Expr:
    listed = exp.In(this=exp.Lower(this=text), expressions=[string(each) for each in words])
    spelt = call("TRANSLATE", text, string("012345678"), string("999999999"))
    common = [(_is(text, pattern), string(shape)) for shape, pattern in _COMMON.items()]
    is_short = exp.LTE(this=call("STRLEN", text), expression=number(_LONGEST))
    is_numeral = all_of([is_short, _is(text, _NUMERAL)])
    word = exp.DPipe(this=string(WORD), expression=text)
    return case([(listed, word), *common, (is_numeral, spelt)], string(OTHER))


def failures(
    rows: exp.Expr, text: exp.Expr, attempts: Sequence[exp.Expr], weight: exp.Expr | None
) -> exp.Select:
    """For each attempt to convert a text: the rows in which it fails, and one such text."""
    columns = []
    for attempt in attempts:
        failed = case([(is_null(call("TRY", attempt)), text)])
        count = total(case([(not_null(failed), weight)])) if weight else exp.Count(this=failed)
        columns += [count, exp.Min(this=failed)]
    return select(columns, rows)


def exactly(text: exp.Expr, type: str) -> exp.Expr:
    """Text as `type`. The query fails on any that would be rounded, or is spelt another way."""
    if type == "float":
        return cast(text, type)
    tried = exp.TryCast(this=text, to=exp.DataType(this=SQL_TYPES[type]))
    same = exp.NullSafeEQ(this=cast(tried, "text"), expression=text)
    is_long = exp.GT(this=call("STRLEN", text), expression=number(EXACT_DIGITS))
    longs = [(is_long, string(OTHER))] if type == "integer" else []
    return cast(case([*longs, (same, text)], string(OTHER)), type)


def is_blank(names: Sequence[str]) -> exp.Expr:
    texts = (exp.Trim(this=cast(column(name), "text")) for name in names)
    filled = (exp.Coalesce(this=text, expressions=[string("")]) for text in texts)
    return all_of([exp.EQ(this=text, expression=string("")) for text in filled])


def holds(name: str, text: str) -> exp.Expr:
    return exp.NullSafeEQ(this=cast(column(name), "text"), expression=string(text))


def sums(rows: exp.Expr, names: Sequence[str], apart: exp.Expr) -> exp.Select:
    """Each column's sum in the rows that are `apart`, and in the others."""
    columns = []
    for name in names:
        text = call("REPLACE", cast(column(name), "text"), string(","), string("."))
        value = call("TRY", cast(text, "float"))
        sides = case([(apart, value)]), case([(apart, exp.Null())], value)
        columns += [exp.Sum(this=side) for side in sides]
    return select(columns, rows)


def count_where(rows: exp.Expr, test: exp.Expr | None = None) -> exp.Select:
    return select([exp.Count(this=exp.Star())], rows, test)


def fingerprint(rows: exp.Expr, names: Sequence[str]) -> exp.Select:
    """Figures that differ wherever two readings of a file do, spaces around values aside."""
    texts = [exp.Coalesce(this=exp.Trim(this=column(x)), expressions=[string("")]) for x in names]
    return select([exp.Count(this=exp.Star()), exp.Sum(this=call("HASH", *texts))], rows)


def first_value(rows: exp.Expr, name: str) -> exp.Select:
    return select([number(1)], rows, exp.Not(this=is_null(column(name)))).limit(1, copy=False)


def as_texts(rows: exp.Expr, names: Sequence[str], where: exp.Expr | None = None) -> exp.Select:
    return select([cast(column(name), "text") for name in names], rows, where)


def rows_from(rows: exp.Expr, names: Sequence[str], key: exp.Expr, first: int) -> exp.Select:
    """The texts in the rows from this key on, in order."""
    query = as_texts(rows, names, exp.GTE(this=key, expression=number(first)))
    query.set("order", ordering([key]))
    return query


def _has(text: exp.Expr, pattern: str) -> exp.Expr:
    return call("REGEXP_MATCHES", text, string(pattern.replace("\t", r"\t")))


def _is(text: exp.Expr, pattern: str) -> exp.Expr:
    return call("REGEXP_FULL_MATCH", text, string(pattern))
