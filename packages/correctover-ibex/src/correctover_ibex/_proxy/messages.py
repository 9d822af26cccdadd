"""JSON-RPC messages, read so that no peer can take one to mean something else."""

import json
import sys
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any, Final, TypeGuard

import jiter
import orjson
from msgspec import Struct

from counterfoil_core.wording import printable

Id = int | str
Object = dict[str, Any]

MAX_BYTES: Final = 32 << 20
TOO_LARGE: Final = f"a message of more than {MAX_BYTES >> 20} MiB"
CALL: Final = "tools/call"
CANCELLED: Final = "notifications/cancelled"
VERSION: Final = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES: Final = "io.modelcontextprotocol/clientCapabilities"
MEMBERS: Final = frozenset({"jsonrpc", "id", "method", "params", "result", "error"})

PARSE_ERROR: Final = -32700
INVALID_REQUEST: Final = -32600
METHOD_NOT_FOUND: Final = -32601
INVALID_PARAMS: Final = -32602
# Ours lie outside the range that JSON-RPC and MCP reserve.
STOPPED: Final = -31001
SERVER_FAILED: Final = -31002
PROXY_FAILED: Final = -31003


class Message(Struct):
    """A request has a method and an ID, a notification only a method, a response no method."""

    line: bytes
    body: Object
    method: str | None
    id: Id | None
    params: Object
    stateless: bool
    """Of revision 2026-07-28 or later, where each request names its version."""

    @property
    def meta(self) -> Object:
        return member(self.params, "_meta")

    @property
    def is_request(self) -> bool:
        return self.method is not None and self.id is not None


class Malformed(Exception):
    """Not one unambiguous message. The text is a noun phrase that quotes nothing of it."""

    def __init__(self, what: str, body: Any = None, code: int = INVALID_REQUEST) -> None:
        super().__init__(what)
        self.body, self.code = body, code

    @property
    def id(self) -> Id | None:
        found = self.body.get("id") if isinstance(self.body, dict) else None
        return found if is_id(found) else None

    def refusal(self) -> bytes:
        """The answer to a host that sent it."""
        text = f"Counterfoil's proxy does not pass on {self}."
        parts = self.body if isinstance(self.body, list) else []
        ids = [part["id"] for part in parts if isinstance(part, dict) and is_id(part.get("id"))]
        if ids:
            return encode([error(each, self.code, text) for each in ids])
        asked = self.id is not None and "method" in self.body
        return encode(error(self.id if asked else None, self.code, text))


def is_id(value: object) -> TypeGuard[Id]:
    return type(value) is int or type(value) is str


def member(value: Any, name: str) -> Object:
    """The object under a name, or an empty one."""
    found = value.get(name) if isinstance(value, dict) else None
    return found if isinstance(found, dict) else {}


def resembles(names: Iterable[str], known: Collection[str]) -> bool:
    """Whether a name is a known one spelled another way, which Go and .NET parsers accept."""
    others = set(names).difference(known)
    return bool(others) and not set(map(_folded, known)).isdisjoint(map(_folded, others))


def _folded(name: str) -> str:
    return name.partition("\0")[0].strip().upper().casefold()


def parse(line: bytes) -> Message:
    """Raises Malformed."""
    if len(line) > MAX_BYTES:
        raise Malformed(TOO_LARGE)
    try:
        body = jiter.from_json(
            line, allow_inf_nan=False, catch_duplicate_keys=True, cache_mode="keys"
        )
    except ValueError as fault:
        body = _with_half_characters(line, str(fault))
    if type(body) is not dict:
        raise Malformed("a batch" if type(body) is list else "JSON that is no object", body)
    method, found = body.get("method"), body.get("id")
    if not body.keys() <= MEMBERS and resembles(body, MEMBERS):
        raise Malformed("a message with a misspelled JSON-RPC member", body)
    if ("method" in body) + ("result" in body) + ("error" in body) != 1:
        raise Malformed("a message without exactly one of method, result and error", body)
    if not is_id(found) and (found is not None or ("id" in body and "error" not in body)):
        raise Malformed("a message whose ID is neither a string nor an integer", body)
    if "method" in body and type(method) is not str:
        raise Malformed("a message whose method is no string", body)
    # Between tokens a line break means nothing to us, but it would start a message for a peer.
    return _message(line.strip().replace(b"\r", b" ").replace(b"\n", b" "), body)


def _message(line: bytes, body: Object) -> Message:
    params = member(body, "params")
    stateless = "_meta" in params and VERSION in member(params, "_meta")
    return Message(line, body, body.get("method"), body.get("id"), params, stateless)


def _with_half_characters(line: bytes, fault: str) -> Any:
    """JavaScript writes a lone surrogate when it cuts a string short, and jiter refuses one."""
    repeated = False

    def joined(pairs: list[tuple[str, Any]]) -> Object:
        nonlocal repeated
        made = dict(pairs)
        repeated |= len(made) < len(pairs)
        return made

    try:  # int() refuses NaN and Infinity
        body = json.loads(line.decode(), object_pairs_hook=joined, parse_constant=int)
    except (ValueError, RecursionError):
        raise Malformed("text that is not JSON", code=PARSE_ERROR) from None
    if repeated:
        raise Malformed("a message that repeats a member's name", body)
    if "recursion" in fault:
        raise Malformed("a message that is nested more than 200 deep", body)
    return body


def meant_as_message(line: bytes) -> bool:
    """Whether a malformed line may have been an answer, and not a stray `print`."""
    return len(line) > MAX_BYTES or b'"jsonrpc"' in line


def encode(value: Any) -> bytes:
    try:
        return orjson.dumps(value)
    except TypeError:  # integers past 64 bits, lone surrogates
        return json.dumps(value, separators=(",", ":")).encode()


def message_of(body: Object) -> Message:
    """A message that the proxy made or changed."""
    return _message(encode(body), body)


def request(id: Id, method: str, params: Object) -> Object:
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def result(id: Id | None, value: Any) -> Object:
    return {"jsonrpc": "2.0", "id": id, "result": value}


def error(id: Id | None, code: int, text: str) -> Object:
    return {"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": text}}


def cancellation(id: Id | None, reason: str) -> Message:
    params = {"requestId": id, "reason": reason}
    return message_of({"jsonrpc": "2.0", "method": CANCELLED, "params": params})


def log(text: str) -> None:
    """Tell the person. Hosts keep a server's standard error in their logs."""
    with suppress(OSError):
        sys.stderr.write(f"correctover-ibex proxy: {printable(text)}\n")
        sys.stderr.flush()
