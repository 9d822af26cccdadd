"""The one way from any output to what the tool said."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from correctover_ibex._reading.json_text import NOT_JSON
from correctover_ibex._reading.output import MAX_OUTPUT_BYTES, Unread, texts_of
from correctover_ibex._reading.part import Part, part_of
from correctover_ibex._reading.places import ROOT
from correctover_ibex._reading.wrappers import Unwrapped, holding


class Reading(Struct):
    """An output as text, and its parts: what the tool said, without the wrappers."""

    text: bytes
    parts: Sequence[Part] = ()
    data: Any = NOT_JSON
    """The whole output as data, wrappers included."""
    wrapping: Unwrapped | None = None
    printed: tuple[str, ...] = ()
    """How a framework or a log would print an object, which may show more than its data."""
    unread: str | None = None
    """Why the output could not be read, in words that hold nothing of it."""

    @property
    def is_too_large(self) -> bool:
        return len(self.text) > MAX_OUTPUT_BYTES

    def result(self) -> Part:
        """The parts as one, for a check that needs one value."""
        held = [part for part in self.parts if part.data is not NOT_JSON]
        if len(self.parts) == 1 or len(held) == 1:
            return (held or self.parts)[0]
        if self.wrapping and isinstance(self.wrapping.structured, (dict, list)):
            return part_of(ROOT, self.wrapping.structured)
        if held and len(held) == len(self.parts):
            return part_of(ROOT, b"[%s]" % b",".join(part.text for part in held))
        return Part(ROOT, b"\n".join(part.text for part in self.parts))


def read(output: Any, thin: bool = False) -> Reading:
    """Never raises. With `thin`, the data of a very long list of records may lack its middle."""
    try:
        text, printed = texts_of(output)
        if len(text) > MAX_OUTPUT_BYTES:
            return Reading(text)
        whole = part_of(ROOT, text, thin)
        if whole.data is NOT_JSON or (members := holding(whole.data)) is None:
            return Reading(text, (whole,), whole.data, None, printed)
        inside = Unwrapped(whole, members, thin)
        return Reading(text, inside.parts, whole.data, inside, printed)
    except Unread as error:
        return Reading(b"", unread=str(error))
    except Exception as error:  # an object's own methods may raise anything
        return Reading(b"", unread=f"reading it raised {type(error).__name__}")
