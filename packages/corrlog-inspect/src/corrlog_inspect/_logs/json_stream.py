"""Reading a large JSON document a value at a time. The streaming libraries all refuse NaN."""

import re
from collections.abc import Iterator
from io import TextIOWrapper
from json import JSONDecodeError
from typing import IO, Any

from .._model.values import DECODER

MAX_VALUE_BYTES = 2 * 1024**3

_CHUNK = 256 * 1024
_NOT_SPACE = re.compile(r"[^ \t\r\n]")


class RepeatedName(ValueError):
    """Inspect's reader of headers would take the first value, and its other reader the last."""


class JsonStream:
    def __init__(self, source: IO[bytes]) -> None:
        self._source = TextIOWrapper(source, encoding="utf-8", newline="")
        self._text = ""
        self._at = 0

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = DECODER.raw_decode(self._text, self._at)
            except JSONDecodeError as error:
                if not self._read_more():
                    raise ValueError(f"it is not JSON ({error.msg})") from None
            else:
                # A number may go on in the next chunk.
                if self._text[end : end + 1] not in "0123456789.eE+-" or not self._read_more():
                    self._at = end
                    return value

    def items(self) -> Iterator[None]:
        """Stop before each item of an array, which the caller then reads. Null has none."""
        if self.peek() == "n":
            self.value()
        else:
            yield from self._each("[", "]")

    def values(self) -> Iterator[Any]:
        return (self.value() for _ in self.items())

    def members(self) -> Iterator[str]:
        """Give each name of an object, before the caller reads its value."""
        seen = set()
        for _ in self._each("{", "}"):
            name = self.value()
            if not isinstance(name, str):
                raise ValueError("it is not JSON (a name is not text)")
            if name in seen:
                raise RepeatedName(f"it has {name!r} twice")
            seen.add(name)
            self._take(":")
            yield name

    def peek(self) -> str:
        """The next character that is not white space, or nothing at the end."""
        while not (found := _NOT_SPACE.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._read_more():
                return ""
        self._at = found.start()
        return found[0]

    def _each(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        if self.peek() != closing:
            yield
            while self.peek() != closing:
                self._take(",")
                yield
        self._take(closing)

    def _take(self, wanted: str) -> None:
        if self.peek() != wanted:
            raise ValueError(f"its JSON lacks a {wanted!r}")
        self._at += 1

    def _read_more(self) -> bool:
        held = len(self._text) - self._at
        if held > MAX_VALUE_BYTES:
            raise ValueError(f"one value is over the limit of {MAX_VALUE_BYTES:,} bytes")
        if more := self._source.read(max(_CHUNK, held)):
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)
