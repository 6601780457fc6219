"""A progress bar on standard error: only on a terminal, and only once the work proves long."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from roughsql.notes import progress

_DELAY = 1.0
_TICK = 0.1
_CELLS = 24
_ERASE = "\r\x1b[K"


def error_width() -> int:
    """Of the terminal at standard error. Standard output may be a pipe, which has none."""
    return os.get_terminal_size(sys.stderr.fileno()).columns or 80


class Bar:
    def __init__(self) -> None:
        self._stopped = threading.Event()
        self._lock = threading.Lock()
        self._drawn = False

    def start(self) -> None:
        # Shown SQL goes to standard error too, and shows progress enough.
        if sys.stderr.isatty() and "--show-sql" not in sys.argv:
            threading.Thread(target=self._draw, daemon=True).start()

    def stop(self) -> None:
        with self.cleared():
            self._stopped.set()

    @contextmanager
    def cleared(self) -> Iterator[None]:
        """Keep the bar off the screen while something else is printed."""
        with self._lock:
            if self._drawn:
                print(_ERASE, end="", file=sys.stderr, flush=True)
                self._drawn = False
            yield

    def _draw(self) -> None:
        started, share, step = time.monotonic(), 0.0, ""
        self._stopped.wait(_DELAY)
        while not self._stopped.wait(_TICK):
            with suppress(Exception):  # the engine may close while it is asked
                # Within a step, each query starts from nothing, but the bar must not go back.
                floor = share if progress.text == step else 0.0
                share, step = min(1.0, max(floor, progress.share())), progress.text
            width = error_width() - 1
            cells = min(_CELLS, width // 3)
            done = round(share * cells)
            line = (
                f"{'━' * done}{'╌' * (cells - done)} {share:4.0%} "
                f"{time.monotonic() - started:3.0f}s  {progress.text}"
            )
            with self._lock:
                if not self._stopped.is_set():
                    print(_ERASE + line[:width], end="", file=sys.stderr, flush=True)
                    self._drawn = True


bar = Bar()
