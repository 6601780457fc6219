"""Measures of quality and the confusion matrix, for reading."""

from collections.abc import Iterator

from roughsql.export.blocks import Block, Paragraph, Table
from roughsql.export.words import percent, value_words
from roughsql.scoring.quality import Quality

# With more classes, a matrix no longer fits a screen.
_MATRIX_CLASSES = 6
_CONFUSIONS_SHOWN = 10


def quality_blocks(quality: Quality) -> Iterator[Block]:
    auc = "" if quality.auc is None else f", AUC {quality.auc:.3f}"
    yield Paragraph(
        f"Balanced accuracy {percent(quality.balanced_accuracy)}{auc}, "
        f"Brier score {quality.brier:.3f}."
    )
    rows = [
        [value_words(each.label), f"{each.rows:,}", percent(each.precision), percent(each.recall)]
        for each in quality.classes
    ]
    yield Table(["Class", "Rows", "Precision", "Recall"], rows, "<>>>")
    yield _matrix(quality) if len(rows) <= _MATRIX_CLASSES else _commonest_errors(quality)


def _matrix(quality: Quality) -> Table:
    keys = list(quality.confusion)
    rows = [
        [value_words(actual), *(f"{predicted.get(key, 0):,}" for key in keys)]
        for actual, predicted in quality.confusion.items()
    ]
    return Table(["Actual \\ predicted", *map(value_words, keys)], rows, "<" + ">" * len(keys))


def _commonest_errors(quality: Quality) -> Table:
    errors = [
        (count, actual, predicted)
        for actual, row in quality.confusion.items()
        for predicted, count in row.items()
        if predicted != actual
    ]
    errors.sort(key=lambda error: -error[0])
    rows = [
        [value_words(actual), value_words(predicted), f"{count:,}"]
        for count, actual, predicted in errors[:_CONFUSIONS_SHOWN]
    ]
    return Table(["Actual", "Mistaken for", "Rows"], rows, "<<>")
