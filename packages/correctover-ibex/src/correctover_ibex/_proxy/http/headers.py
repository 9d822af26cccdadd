"""The headers that repeat parts of a message, from revision 2026-07-28."""

import base64
from collections.abc import Iterator
from typing import Any, Final

from correctover_ibex._proxy.http.answers import Headers
from correctover_ibex._proxy.messages import CALL, VERSION, Message, Object, encode, member

SESSION: Final = "mcp-session-id"
PROTOCOL: Final = "mcp-protocol-version"
RESUME: Final = "last-event-id"
HEADER_MISMATCH: Final = -32020
_NAMED = {CALL: "name", "prompts/get": "name", "resources/read": "uri"} | dict.fromkeys(
    ("tasks/get", "tasks/update", "tasks/cancel"), "taskId"
)
_OPEN, _CLOSE = "=?base64?", "?="


def _wrapped(value: str) -> bool:
    return value.startswith(_OPEN) and value.endswith(_CLOSE)


def _encoded(value: str) -> str:
    if value.isascii() and value.isprintable() and value == value.strip() and not _wrapped(value):
        return value
    return _OPEN + base64.b64encode(value.encode("utf-8", "replace")).decode() + _CLOSE


def _decoded(value: str) -> str | None:
    if not _wrapped(value):
        return value
    try:
        return base64.b64decode(value[len(_OPEN) : -len(_CLOSE)], validate=True).decode()
    except ValueError:
        return None


def _arguments(schema: Object, value: Any) -> Iterator[tuple[str, str]]:
    name = schema.get("x-mcp-header")
    if isinstance(name, str) and isinstance(value, str | int):
        text = value if isinstance(value, str) else encode(value).decode()
        yield f"mcp-param-{name.lower()}", text
    if isinstance(value, dict):
        properties = member(schema, "properties")
        for key in properties.keys() & value.keys():
            yield from _arguments(member(properties, key), value[key])


def _repeated(message: Message, definition: Object | None) -> Headers:
    found = {
        PROTOCOL: message.meta.get(VERSION),
        "mcp-method": message.method,
        "mcp-name": message.params.get(_NAMED.get(message.method or "", "")),
        **dict(_arguments(member(definition, "inputSchema"), message.params.get("arguments"))),
    }
    return {name: value for name, value in found.items() if isinstance(value, str)}


def headers_for(message: Message, definition: Object | None = None) -> Headers:
    """What a stateless message is sent with. A call's depend on its tool's definition."""
    return {name: _encoded(value) for name, value in _repeated(message, definition).items()}


def disagreement(headers: Headers, message: Message, definition: Object | None) -> str | None:
    """The header that says something else than the body, or that a stateless request lacks."""
    required = message.stateless and message.is_request
    for name, value in _repeated(message, definition).items():
        if _decoded(headers[name]) != value if name in headers else required:
            return name
    return None


def aside_headers(headers: Headers, message: Message) -> Headers:
    """A host's headers, for a message that the proxy sends beside the host's own."""
    own = ("mcp-method", "mcp-name", "mcp-param-")
    kept = {name: value for name, value in headers.items() if not name.startswith(own)}
    return kept | headers_for(message) if message.stateless else kept
