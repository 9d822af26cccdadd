"""The digests in a failure's own receipt, the same in the hook and from either log format."""

from dataclasses import dataclass

from inspect_ai.log import EvalSample, resolve_sample_attachments
from inspect_ai.model import ChatMessage, ChatMessageAssistant, Content

from counterfoil_core import CanonicalError, content_id, lossless

from .values import escaped, plain

VERSION = 1

UNDIGESTED: dict[str, object] = {
    "events": [],
    "events_data": None,
    "timelines": None,
    "error_retries": None,
    "store": {},
    "metadata": {},
}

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


@dataclass
class Digests:
    version: int
    salt: str
    fields: dict[str, str]
    scores: dict[str, dict[str, str]]


def has_own_salt(sample: EvalSample) -> bool:
    """Whether Inspect made the first message for this sample alone, and so drew its ID.

    A dataset may choose its messages' IDs, and an agent's system message is shared by all samples.
    """
    first = sample.messages[0] if sample.messages else None
    return bool(first and first.id and first.source == "input" and isinstance(sample.input, str))


def digest_sample(sample: EvalSample) -> Digests:
    """Digest each field apart, so that an audit can name the one that changed.

    A bare digest of a target such as "B" would give it away. So each is salted with the random
    ID of the first message, which is in the log and never in a receipt.
    """
    fields = _fields(sample)
    if sample.attachments and "attachment://" in str(fields):
        # Resolving costs more than all the rest, and mostly only the events have attachments.
        fields = _fields(resolve_sample_attachments(sample.model_copy(update=UNDIGESTED), "core"))
    salt = (sample.messages[0].id if sample.messages else None) or ""

    def digest(name: str, value: object) -> str:
        return _content_id([salt, name, value])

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


def _fields(sample: EvalSample) -> dict[str, object]:
    return {
        "input": sample.input if isinstance(sample.input, str) else _messages(sample.input),
        "target": sample.target,
        "choices": sample.choices,
        "messages": _messages(sample.messages),
        "output": [
            sample.output.completion,
            _messages([choice.message for choice in sample.output.choices]),
        ],
    }


def _content_id(value: object) -> str:
    """Nearly every value is plain JSON already, and needs no walk."""
    try:
        return content_id(value)
    except CanonicalError:
        logged = plain(value)
    # What comes back from the log may be plain JSON, and must then have the same digest.
    try:
        return content_id(logged)
    except CanonicalError:
        return content_id(lossless(logged))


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
