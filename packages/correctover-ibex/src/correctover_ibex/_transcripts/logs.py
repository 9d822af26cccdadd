"""The lines of coding agents' logs, which wrap a message or keep the books."""

from typing import Any

from msgspec import Struct

_CODEX_BOOKS = ("session_meta", "turn_context", "event_msg", "compacted")
_CLAUDE_BOOKS = ("summary", "file-history-snapshot")


class Line(Struct):
    """A message with what a file says about it. `message` is None on a line that has none."""

    place: str
    message: Any
    time: str | None = None
    session: str | None = None
    is_typed: bool = True
    """False where a program wrote in the user's name."""
    key: str | None = None
    """A later line with the same key is a newer version of this one."""


def log_line(place: str, value: Any) -> Line | None:
    """None if the value is no line of such a log."""
    if not isinstance(value, dict):
        return None
    if line := _gemini_line(place, value):
        return line
    if not isinstance(kind := value.get("type"), str):
        return None
    time = value.get("timestamp") if isinstance(value.get("timestamp"), str) else None
    if time and isinstance(payload := value.get("payload"), dict):
        if kind == "session_meta":
            return Line(place, None, time, str(payload.get("id")))
        # Codex repeats its items as events, and so only the items are read.
        is_book = kind in _CODEX_BOOKS or (kind != "response_item" and "call_id" not in payload)
        return Line(place, None if is_book else payload, time)
    session = value.get("sessionId") or value.get("session_id")
    if "role" in value or not (session or kind in _CLAUDE_BOOKS):
        return None
    message = value.get("message")
    if kind not in ("user", "assistant") and not isinstance(message, dict):
        message = None
    marks = ("isMeta", "isSidechain", "isCompactSummary", "parent_tool_use_id")
    is_typed = kind == "user" and not any(map(value.get, marks))
    return Line(place, message, time, str(session) if session else None, is_typed)


def _gemini_line(place: str, value: dict[str, Any]) -> Line | None:
    match value:
        case {"$set": dict(changes)} if len(value) == 1 and "messages" not in changes:
            return Line(place, None)
        case {"sessionId": str(session), "projectHash": _} if "messages" not in value:
            return Line(place, None, session=session)
        case {"type": "gemini", "id": str(key), "timestamp": str(time)}:
            calls = value.get("toolCalls") or []
            parts = [{"functionCall": call} for call in calls]
            return Line(place, {"role": "model", "parts": parts}, time, key=key)
        case {"type": "user", "id": str(key), "timestamp": str(time), "content": content}:
            return Line(place, {"role": "user", "content": content}, time, key=key)
        case {"type": "info" | "warning" | "error", "id": _, "timestamp": _, "content": str()}:
            return Line(place, None)
    return None
