"""One run of the program: where notes, errors and results go, and how it ends."""

import atexit
import gc
import logging
import os
import shutil
import signal
import sys
import textwrap
import warnings
from collections.abc import Callable, Iterable
from typing import Any

from roughsql.cli.progress_bar import bar, error_width
from roughsql.errors import RoughsqlError, RoughsqlWarning
from roughsql.export.words import printable
from roughsql.files import PathLike, write_text
from roughsql.notes import logger
from roughsql.options.formats import format_of

_USER_MISTAKE = 2
_READER_LEFT = 141  # as a shell reports SIGPIPE


def run(program: Callable[[], object]) -> None:
    """Run a command, with notes and warnings on standard error, and no traceback for a mistake."""
    notes = _Notes()
    logger.addHandler(notes)
    logger.setLevel(logging.INFO)
    bar.start()
    try:
        with warnings.catch_warnings(action="always", category=RoughsqlWarning):
            warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
            program()
    except RoughsqlError as error:
        bar.stop()
        say(f"Error: {error}")
        sys.exit(_USER_MISTAKE)
    finally:
        bar.stop()
        logger.removeHandler(notes)


def tune_process() -> None:
    """Settings for a process that exists to run one command."""
    # A run makes many objects but few cycles, and need not collect them at exit.
    gc.set_threshold(200_000, 50, 100)
    atexit.register(gc.freeze)
    # Idle BLAS threads only slow the import of NumPy.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def say(text: str) -> None:
    """A log gets one line. A terminal gets whole words, so that a path can be copied."""
    text = printable(text)
    if sys.stderr.isatty():
        text = textwrap.fill(text, error_width(), break_long_words=False, break_on_hyphens=False)
    with bar.cleared():
        print(text, file=sys.stderr)


def emit(result: Any, format: str, out: PathLike | None = None, **options: Any) -> None:
    """Write a `Result` to standard output, or to a file, whose name may choose the format."""
    if out is not None:
        format = format_of(out, format) if format == "table" else format
        write_text(out, result.pieces(format, **options), result.inputs)
        return
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    width = min(shutil.get_terminal_size().columns, 120)
    pieces = result.pieces(format, width, colour, **options)
    print_out(pieces, trusted=format == "table")


def print_out(pieces: Iterable[str], trusted: bool = False) -> None:
    """Print text. On a terminal, any that is not `trusted` has its control characters spelt out."""
    bar.stop()
    if sys.stdout.isatty() and not trusted:
        pieces = ("\n".join(map(printable, piece.split("\n"))) for piece in pieces)
    try:
        sys.stdout.writelines(pieces)
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exit tries again
        if isinstance(error, BrokenPipeError):
            sys.exit(_READER_LEFT)
        raise RoughsqlError(f"Could not print the result: {error.strerror}. Make room.") from error


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())
