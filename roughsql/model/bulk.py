"""Millions of small values: making them on demand, and writing them piece by piece."""

import gc
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar, overload

import msgspec

T = TypeVar("T")

# Part of the model's format: its checksum is of the rules in lists of this many.
BATCH = 10_000


@contextmanager
def in_bulk() -> Iterator[None]:
    """Pause the cycle collector. Rules form no cycles, and it would go through them many times."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Lazy(Sequence[T]):
    """A tuple whose items are made when they are asked for.

    A loop over it makes them all and keeps them. Indexing it, or `batches`, keeps none.
    """

    def __init__(self, length: int, make: Callable[[range], Iterable[T]]) -> None:
        self._places, self._make = range(length), make
        self._kept: tuple[T, ...] = ()

    def __len__(self) -> int:
        return len(self._places)

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[T, ...]: ...
    def __getitem__(self, index: int | slice) -> T | tuple[T, ...]:
        if self._kept:
            return self._kept[index]
        if isinstance(index, slice):
            with in_bulk():
                return tuple(self._make(self._places[index]))
        place = self._places[index]
        [item] = self._make(range(place, place + 1))
        return item

    def __iter__(self) -> Iterator[T]:
        self._kept = self[:]
        return iter(self._kept)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Lazy | tuple) or len(self) != len(other):
            return False
        return all(own == its for own, its in zip(batches(self), batches(other), strict=True))

    def __hash__(self) -> int:
        return hash(self[:: len(self) // 4 + 1])

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (self[:],)

    def __repr__(self) -> str:
        return f"({self[0]!r}, ... {len(self):,} in all)"


def batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))


class Pieces:
    """A text too long to hold. It is written anew each time that it is read."""

    def __init__(self, write: Callable[..., Iterator[str]], *arguments: Any) -> None:
        self._write, self._arguments = write, arguments

    def __iter__(self) -> Iterator[str]:
        return self._write(*self._arguments)

    def __str__(self) -> str:
        return "".join(self)


Text = str | Pieces


def joined(separator: str, texts: Sequence[Any]) -> Text:
    """In pieces, if any of the texts is, or if they are `Lazy`."""
    if type(texts) is not Lazy:
        try:
            return separator.join(texts)
        except TypeError:
            pass
    return Pieces(_interleaved, separator, texts)


def _interleaved(separator: str, texts: Sequence[Text]) -> Iterator[str]:
    for number, batch in enumerate(batches(texts)):
        if all(isinstance(text, str) for text in batch):
            batch = [separator.join(map(str, batch))]
        for place, text in enumerate(batch):
            yield separator * (number + place > 0)
            yield from [text] if isinstance(text, str) else text


def mapped(function: Callable[[Any], T], items: Sequence[Any]) -> Sequence[T]:
    """Lazily, if the items are `Lazy` or many."""
    if not isinstance(items, Lazy) and len(items) <= BATCH:
        return list(map(function, items))
    return Lazy(len(items), lambda at: map(function, items[at.start : at.stop : at.step]))


def json_pieces(value: Any) -> Iterable[bytes]:
    """A value's JSON. It may hold `Lazy` sequences and `Pieces`, and neither is joined."""
    long: list[Any] = []

    def set_aside(part: Any) -> msgspec.Raw:
        long.append(part)
        return msgspec.Raw(b"\0")  # which JSON never holds

    text = msgspec.json.encode(value, enc_hook=set_aside)
    return _filled(text, long) if long else (text,)


def _filled(text: bytes, long: list[Any]) -> Iterator[bytes]:
    first, *others = text.split(b"\0")
    yield first
    for part, after in zip(long, others, strict=True):
        if isinstance(part, Lazy):
            for number, batch in enumerate(batches(part)):
                yield (b"," if number else b"[") + msgspec.json.encode(batch)[1:-1]
            yield b"]" + after
        else:
            yield b'"'
            yield from (msgspec.json.encode(piece)[1:-1] for piece in part)
            yield b'"' + after
