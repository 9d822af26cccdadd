"""ActionEnvelopeV1 and its ID."""

import re
from collections.abc import Mapping
from functools import lru_cache
from hashlib import sha256
from typing import Any

from correctover_ibex._patterns.lazy import lazy_pattern
from counterfoil_core import InputError, content_id

NO_ACTION = "sha256:" + "0" * 64
"""An ID that no action has, so that every call which is held to it is blocked."""
ACTION_ENVELOPE_V1_CONTEXT = "urn:ibex-agent-verification:action-envelope:v1"
DEFAULT_CALLER = "agent:correctover"
DEFAULT_SCOPE = "workspace:default"
DEFAULT_POLICY_VERSION = "policy-v1"
DIGEST = "sha256:[0-9a-f]{64}"

_HASHED_TOOL = "tool"
_NAMESPACED = (
    lazy_pattern(r"(?=.{3,256}$)[a-z][a-z0-9._-]{0,31}:[a-z0-9][a-z0-9._:/-]{0,223}"),
    "lower-case kind:name, such as agent:qa",
)
_SPELLINGS = {
    "@context": (lazy_pattern(re.escape(ACTION_ENVELOPE_V1_CONTEXT)), ACTION_ENVELOPE_V1_CONTEXT),
    "tool_identity": (lazy_pattern(r"[a-z][a-z0-9._:/-]{0,127}"), "lower case, such as send_email"),
    "args_digest": (lazy_pattern(DIGEST), "sha256: and 64 lower-case hex digits"),
    "caller_identity": _NAMESPACED,
    "resource_scope": _NAMESPACED,
    "policy_version": (
        lazy_pattern(r"[a-z0-9][a-z0-9._-]{0,127}"),
        "lower case, such as policy-v1",
    ),
    "authorization_deadline": (
        lazy_pattern(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", re.ASCII),
        "a UTC time in whole seconds, such as 2030-07-01T05:00:00Z",
    ),
}


def is_real_time(text: str) -> bool:
    from datetime import datetime

    try:
        datetime.fromisoformat(text.upper())
    except ValueError:
        return False
    return True


def _fault(member: str, value: object) -> str | None:
    if member not in _SPELLINGS:
        return f"{member!r} is not a member of an envelope"
    pattern, expected = _SPELLINGS[member]
    spelled = isinstance(value, str) and pattern.fullmatch(value)
    if spelled and (member != "authorization_deadline" or is_real_time(str(value))):
        return None
    return f"{member} must be {expected}"


def checked(member: str, value: str) -> str:
    """`value`, if Ibex accepts it as that member of an envelope."""
    if fault := _fault(member, value):
        raise InputError(fault)
    return value


def is_digest(value: object) -> bool:
    return _fault("args_digest", value) is None


def hashed_identity(kind: str, name: str) -> str:
    """`kind:sha256:<hex of the name>`: a valid identity that no other name shares."""
    return f"{kind}:sha256:{sha256(name.encode('utf-8', 'surrogatepass')).hexdigest()}"


@lru_cache(maxsize=4096)
def identity_of_tool(name: str) -> str:
    """The name itself where Ibex accepts it and it cannot pass for a hashed one, else its hash."""
    if _fault("tool_identity", name) or name.startswith(f"{_HASHED_TOOL}:sha256:"):
        return hashed_identity(_HASHED_TOOL, name)
    return name


def validate_action_envelope_v1(envelope: Mapping[str, Any]) -> list[str]:
    """What is wrong with an envelope; empty if nothing is."""
    if not isinstance(envelope, Mapping):
        return ["an envelope must be an object"]
    required = (member for member in _SPELLINGS if member != "authorization_deadline")
    missing = [f"{member} is missing" for member in required if member not in envelope]
    return missing + [fault for item in envelope.items() if (fault := _fault(*item))]


def canonical_action_id(envelope: Mapping[str, Any]) -> str:
    """The `action_id` of an envelope. Raises InputError if Ibex would reject it."""
    if faults := validate_action_envelope_v1(envelope):
        raise InputError(f"malformed action envelope: {'; '.join(faults)}")
    return content_id(dict(envelope))


def build_action_envelope(
    tool_identity: str,
    args_digest: str,
    *,
    caller_identity: str = DEFAULT_CALLER,
    resource_scope: str = DEFAULT_SCOPE,
    policy_version: str = DEFAULT_POLICY_VERSION,
    authorization_deadline: str | None = None,
) -> dict[str, str]:
    """A valid envelope. A tool name that Ibex would reject is replaced by its hash."""
    envelope = {
        "@context": ACTION_ENVELOPE_V1_CONTEXT,
        "tool_identity": identity_of_tool(tool_identity),
        "args_digest": args_digest,
        "caller_identity": caller_identity,
        "resource_scope": resource_scope,
        "policy_version": policy_version,
    }
    if authorization_deadline is not None:
        envelope["authorization_deadline"] = authorization_deadline
    return {member: checked(member, value) for member, value in envelope.items()}
