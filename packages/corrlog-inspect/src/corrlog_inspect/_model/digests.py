"""Digests of a sample that come out the same in the hook and from either log format."""

from typing import Any

from inspect_ai.log import EvalSample
from inspect_ai.model import ChatMessage, ChatMessageAssistant, Content
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from counterfoil_core import CanonicalError, content_id, lossless

VERSION = 1

# What counts in each type of content. Providers' bookkeeping does not always survive the log.
_CONTENT_MEMBERS = {
    "text": ("text",),
    "reasoning": ("reasoning", "summary"),
    "image": ("image",),
    "audio": ("audio",),
    "video": ("video",),
    "document": ("document",),
    "data": ("data",),
    "tool_use": ("name", "arguments", "result"),
}


class Digests(BaseModel):
    version: int
    salt: str
    fields: dict[str, str]
    scores: dict[str, dict[str, str]]


def digest_sample(sample: EvalSample) -> Digests:
    """Digest each field apart, so that an audit can name the one that changed.

    A bare digest of a target such as "B" would give it away. So each is salted with the random
    ID of the first message, which is in the log and never in a receipt.
    """
    salt = (sample.messages[0].id if sample.messages else None) or ""

    def digest(name: str, value: object) -> str:
        return _content_id([salt, name, value])

    fields = {
        "input": sample.input if isinstance(sample.input, str) else _messages(sample.input),
        "target": sample.target,
        "choices": sample.choices,
        "messages": _messages(sample.messages),
        "output": [
            sample.output.completion,
            _messages([choice.message for choice in sample.output.choices]),
        ],
    }
    return Digests(
        version=VERSION,
        salt=digest("salt", None),
        fields={name: digest(name, value) for name, value in fields.items()},
        scores={
            escaped(scorer): {
                part: digest(part, getattr(score, part))
                for part in ("value", "answer", "explanation")
            }
            for scorer, score in (sample.scores or {}).items()
        },
    )


def as_logged(value: object) -> Any:
    """A value as Inspect writes it, with what canonical JSON refuses tagged."""
    return lossless(_plain(value))


def escaped(text: str) -> str:
    """Text with lone surrogates spelled out, as they are in a log."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def _content_id(value: object) -> str:
    """Nearly every value is plain JSON already, and needs no walk."""
    try:
        return content_id(value)
    except CanonicalError:
        plain = _plain(value)
    # What comes back from the log may be plain JSON, and must then have the same digest.
    try:
        return content_id(plain)
    except CanonicalError:
        return content_id(lossless(plain))


def _plain(value: object) -> object:
    if isinstance(value, str):
        return escaped(value)
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {escaped(key): _plain(item) for key, item in value.items()}
    return _plain(to_jsonable_python(value, exclude_none=True, fallback=lambda _: None))


def _messages(messages: list[ChatMessage] | list[ChatMessageAssistant]) -> list[object]:
    return [_message(message) for message in messages]


def _message(message: ChatMessage) -> list[object]:
    content = message.content
    calls = message.tool_calls if message.role == "assistant" else None
    error = message.error if message.role == "tool" else None
    return [
        message.role,
        content if isinstance(content, str) else [_content(part) for part in content],
        [[call.function, call.arguments] for call in calls or ()],
        error and error.message,
    ]


def _content(part: Content) -> list[object]:
    return [part.type, *(getattr(part, name) for name in _CONTENT_MEMBERS.get(part.type, ()))]
