"""Writing a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from roughsql.errors import RoughsqlError

PathLike = str | os.PathLike[str]


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> Path:
    """The file to write, unless writing it would fail or destroy an input."""
    target = Path(path).expanduser().resolve()
    if target.is_dir():
        raise RoughsqlError(f"{path} is a folder. Give --out a file name.")
    if not target.parent.is_dir():
        raise RoughsqlError(f"The folder for {path} does not exist. Create it first.")
    if target.exists() and not target.is_file():
        raise RoughsqlError(f"{path} is not an ordinary file. Leave out --out to print the result.")
    if target.exists() and any(Path(each).exists() and target.samefile(each) for each in inputs):
        raise RoughsqlError(f"{path} is also an input. Give --out another name.")
    return target


@contextmanager
def replacing(path: PathLike, inputs: Iterable[PathLike] = ()) -> Iterator[Path]:
    """A scratch file beside `path`, which takes its place only if the block succeeds."""
    target = check_output(path, inputs)
    scratch = target.with_name(f".roughsql-{secrets.token_hex(6)}.tmp")
    try:
        yield scratch
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except OSError as error:
        raise RoughsqlError(
            f"Could not write {path}: {error.strerror}. Make room there, or choose another place."
        ) from error
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: PathLike, pieces: Iterable[str], inputs: Iterable[PathLike] = ()) -> None:
    with replacing(path, inputs) as scratch, scratch.open("w", encoding="utf-8", newline="") as out:
        out.writelines(pieces)
