"""What happened in a conversation, whatever format it was saved in."""

from typing import Any

from msgspec import Struct

from correctover_ibex._model.request import VerificationRequest
from counterfoil_core import InputError


class Said(Struct):
    """The words of the user, or of the application in a system message."""

    place: str
    text: str


class Asked(Struct):
    """The model made a call. `time` is RFC 3339, where the file has one."""

    place: str
    request: VerificationRequest
    time: str | None = None


class Answered(Struct):
    """A call's result came, or the conversation ended without it. `place` is the call's."""

    place: str
    request: VerificationRequest
    time: str | None = None


class Missed(Struct):
    """The model read more from a tool than the conversation keeps."""

    place: str
    tool: str


class Unusable(Struct):
    place: str
    error: InputError


Event = Said | Asked | Answered | Missed | Unusable


class Conversation(Struct):
    """Each Asked has one Answered after it, with the same request. A result may have no Asked."""

    id: str | None
    events: list[Event]
    trace_id: str | None = None


class Use(Struct):
    """A call, as a format's reader gives it."""

    id: Any
    name: str
    arguments: Any


class Reply(Struct):
    """A result, as a format's reader gives it."""

    id: Any
    output: Any
    failed: bool = False
    name: str | None = None
    is_partial: bool = False
    """The model read more than `output`."""


class NotUnderstood(InputError):
    """An item that is in no known format, and might hold a result."""


Step = str | Use | Reply | NotUnderstood
"""Text stands for the user's words."""
