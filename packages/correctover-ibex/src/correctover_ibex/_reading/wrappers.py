"""Takes off what protocols and frameworks put around a result. Each is known by its shape."""

import re
from typing import Any

from correctover_ibex._reading.json_text import NOT_JSON, Fault
from correctover_ibex._reading.output import Unread, encoded, json_text
from correctover_ibex._reading.part import Part, part_of
from correctover_ibex._reading.spellings import base64_text

MAX_NESTING = 32
# A block's type, and the member that holds what was said.
_SAYING = dict.fromkeys(("text", "input_text", "output_text", "text-plain"), "text") | {
    "json": "json",
    "refusal": "refusal",
    "resource": "resource",
    "tool": "content",
    "tool_result": "content",
    "mcp_tool_result": "content",
    "function_call_output": "output",
    "custom_tool_call_output": "output",
    "non_standard": "value",
}
_MEDIA = frozenset(
    {"image", "audio", "video", "file", "document", "resource_link", "search_result"}
    | {"image_url", "input_image", "input_file", "input_audio", "computer_screenshot"}
)
_MEDIA_MEMBERS = frozenset(
    {"data", "base64", "source", "uri", "mimeType", "mime_type", "image_url", "file_id"}
    | {"file_data", "file_url", "input_audio"}
)
_STRUCTURED = ("structuredContent", "structured_content")
_MARKS = frozenset({"isError", "is_error", "resultType", "_meta", "toolUseId", "tool_call_id"})
_CARRIERS = ("result", "toolResult", "output", "response", "data")
_TELLING = frozenset(
    {"type", "content", "contents", "messages", "jsonrpc", "body", "return_value", "task", "taskId"}
    | {"functionResponse", "function_response", *_STRUCTURED, *_CARRIERS}
)
_UNTYPED = ({"text"}, {"json"})  # Bedrock's blocks
_OF_TEXT = r"text/|application/(?:\S+\+)?(?:json|xml)\b"
_PLAIN_ENDS = (("resultType", "complete"), ("jsonrpc", "2.0"), ("status", "success"))


def _is_block(value: Any) -> bool:
    if not isinstance(value, dict) or not isinstance(kind := value.get("type"), str):
        return False
    if kind in _MEDIA:
        return not _MEDIA_MEMBERS.isdisjoint(value)
    member = _SAYING.get(kind)
    if member == "text":
        return isinstance(value.get("text"), str)
    return member in value and (kind != "tool" or "tool_call_id" in value)


def _is_block_list(items: Any) -> bool:
    """Blocks of types that nobody knows yet may stand among those that we do."""
    if not isinstance(items, list):
        return False
    for item in items:
        if not (isinstance(item, dict) and "type" in item) and not isinstance(item, str):
            return False
    return any(map(_is_block, items))


def _inner(value: Any) -> tuple[str, ...] | None:
    """The members of a wrapper that hold its result; None if the value is no wrapper."""
    if not isinstance(value, dict) or _TELLING.isdisjoint(value):
        return None
    if "type" in value and _is_block(value):
        return (_SAYING[value["type"]],) if value["type"] in _SAYING else ()
    content = value.get("content")
    if _is_block_list(content) or not value.keys().isdisjoint(_STRUCTURED):
        return ("content",)
    is_marked = not _MARKS.isdisjoint(value) or value.get("role") == "tool"
    if isinstance(content, list) and (is_marked or (not content and len(value) == 1)):
        return ("content",)
    if isinstance(content, str) and is_marked:
        return ("content",)
    match value:
        case {"jsonrpc": _} | {"taskId": _, "status": _}:
            return ("result",)
        case {"task": {"taskId": _}}:
            return ("task",)
        case {"contents": [{"uri": _}, *_]}:
            return ("contents",)
        case {"messages": [{"role": _, "content": {"type": _}}, *_]}:
            return ("messages",)
        case {"status_code": int(), "body": _} if len(value) == 2:
            return ("body",)
        case {"return_value": _, "kind": "tool-return"}:
            return ("return_value",)
        case {"toolResult": _} if len(value.keys() - _MARKS) == 1:
            return ("toolResult",)
        case {"functionResponse": {"response": _}} | {"function_response": {"response": _}}:
            return ("functionResponse", "function_response")
    held = (key for key in _CARRIERS if isinstance(value.get(key), dict | list))
    return tuple(key for key in held if holding(value[key]) is not None) or None


def holding(value: Any) -> tuple[str, ...] | None:
    """None if a value is no wrapper. Else the members that hold its result, if it has members."""
    if not isinstance(value, list):
        return _inner(value)
    if not value or not isinstance(value[0], dict | str):
        is_one = len(value) == 2 and _is_block_list(value[0])  # LangChain's content and artifact
    else:
        is_one = (
            _is_block_list(value)
            or all(isinstance(item, dict) and "jsonrpc" in item for item in value)
            or all(isinstance(item, dict) and item.keys() in _UNTYPED for item in value)
        )
    return () if is_one else None


class Unwrapped:
    """All that is inside a wrapper. Nothing is dropped but a second copy of a part."""

    def __init__(self, wrapper: Part, members: tuple[str, ...], thin: bool = False) -> None:
        """`members` is what `holding` says of the wrapper."""
        self.parts: list[Part] = []
        self.rests: list[tuple[str, Any]] = []
        """Each wrapper's path and its own members, such as `isError`, `_meta` or an image."""
        self.outer: list[Part] = [] if wrapper.is_whole else [wrapper]
        """The text of each wrapper whose data may lack something of it."""
        self.pieces: list[bytes] = []
        """The text of each block, which a host may join."""
        self.structured: Any = NOT_JSON
        self.has_media = False
        self._thin = thin
        self._open(wrapper.path, wrapper.data, members, 1)
        if len(self.parts) > 1:
            self._join_pieces()

    def has_more(self) -> bool:
        """Whether a model may read more than each part on its own."""
        return bool(self.outer or self.rests) or len(self.pieces) > 1

    def _take(self, path: str, value: Any, depth: int) -> None:
        if depth > MAX_NESTING:
            raise Unread(f"its wrappers are nested over {MAX_NESTING} deep")
        if type(value) is not str and (members := holding(value)) is not None:
            self._open(path, value, members, depth + 1)
            return
        part = part_of(path, value, self._thin)
        if part.data is not NOT_JSON and (members := holding(part.data)) is not None:
            self.outer += [] if part.is_whole else [part]
            self._open(part.path, part.data, members, depth + 1)
        else:
            self.parts.append(part)
            self.pieces.append(part.text)

    def _open(self, path: str, value: Any, members: tuple[str, ...], depth: int) -> None:
        if isinstance(value, list):
            self._open_items(path, value, depth)
            return
        rest, first = dict(value), len(self.parts)
        if "type" in value and _is_block(value):
            self.has_media |= rest.pop("type") in _MEDIA
        for key in members:
            if key in rest and ((held := rest.pop(key)) is not None or "jsonrpc" in value):
                self._open_member(f"{path}.{key}", key, held, depth)
        if not rest:
            return
        if isinstance(artifact := rest.get("artifact"), dict) and len(artifact) == 1:
            rest |= rest.pop("artifact") if _STRUCTURED[1] in artifact else {}
        for key in _STRUCTURED:
            if (held := rest.pop(key, None)) is not None:
                self._take_structured(f"{path}.{key}", held, first, depth)
        if rest:
            self._keep(path, rest)

    def _open_member(self, path: str, key: str, held: Any, depth: int) -> None:
        if key in ("content", "contents", "messages") and isinstance(held, list):
            self._open_items(path, held, depth)
        elif key in ("resource", "functionResponse", "function_response"):
            self._open_item(path, held, depth)
        else:
            self._take(path, held, depth)

    def _open_items(self, path: str, items: list[Any], depth: int) -> None:
        for index, item in enumerate(items):
            self._open_item(f"{path}[{index}]", item, depth)

    def _open_item(self, path: str, item: Any, depth: int) -> None:
        """An item where a block must stand, whether or not it says its type."""
        if type(item) is dict and len(item) == 2 and item.get("type") == "text" and "text" in item:
            self._take(f"{path}.text", item["text"], depth + 1)  # nearly every block
            return
        if not isinstance(item, dict) or _inner(item) is not None:
            self._take(path, item, depth)
            return
        rest = dict(item)
        for key in ("text", "json", "content", "response"):
            if rest.get(key) is not None:
                self._take(f"{path}.{key}", rest.pop(key), depth)
        blob, kind = rest.get("blob"), rest.get("mimeType") or rest.get("mime_type")
        if isinstance(blob, str) and re.match(_OF_TEXT, str(kind)):
            self._take(f"{path}.blob", base64_text(encoded(blob)), depth)
        self.has_media |= len(rest) == len(item)
        self._keep(path, rest)

    def _keep(self, path: str, rest: dict[str, Any]) -> None:
        kept = {
            name: member
            for name, member in rest.items()
            if not (name in _MARKS and not member) and (name, member) not in _PLAIN_ENDS
        }
        if kept:
            self.rests.append((path, kept))

    def _take_structured(self, path: str, value: Any, first: int, depth: int) -> None:
        """MCP repeats a result as text. Its SDKs put one that is no object under one name."""
        self.structured, said = value, self.parts[first:]
        is_boxed = isinstance(value, dict) and value.keys() in ({"result"}, {"content"})
        boxed = next(iter(value.values())) if is_boxed else value
        if isinstance(boxed, list) and [part.value for part in said] == boxed:
            self.outer += [part for part in said if part.flaw or part.form == "printed"]
            self.parts[first:] = [part_of(path, boxed)]  # each record had a block of its own
        elif len(said) != 1 or not (_repeats(said[0], value) or _repeats(said[0], boxed)):
            pieces = len(self.pieces)
            self._take(path, value if said else boxed, depth)
            del self.pieces[pieces:]

    def _join_pieces(self) -> None:
        """One JSON text may come in several blocks."""
        if (flaw := self.parts[0].flaw) and flaw.fault is Fault.CUT_OFF:
            whole = part_of(self.parts[0].path, b"".join(part.text for part in self.parts))
            self.parts = [whole] if whole.is_whole else self.parts


def _repeats(part: Part, value: Any) -> bool:
    if isinstance(value, (dict, list)):
        return bool(part.data == value)
    return part.text == (encoded(value) if isinstance(value, str) else json_text(value))
