"""One tool call and its result, as handed to a verifier."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from enum import StrEnum
from typing import Any

from msgspec import Struct

from counterfoil_core import InputError


class VerifierDepth(StrEnum):
    """How far a verdict can be reproduced, which bounds what its decision may be used for."""

    D0 = "D0"
    D1 = "D1"
    D2 = "D2"
    D3 = "D3"


def check_tool_name(name: object) -> None:
    if not isinstance(name, str):
        raise InputError(f"tool_name must be text, not {type(name).__name__}")


def checked_depth(depth: VerifierDepth | str) -> VerifierDepth:
    try:
        return VerifierDepth(depth)
    except ValueError:
        raise InputError("depth must be D0, D1, D2 or D3") from None


@dataclass(slots=True, repr=False)
class VerificationRequest:
    """A tool's name, input and output. All else is optional, and None means not measured.

    `tool_output` is text, bytes, JSON-like data, a dataclass, a pydantic model or an exception.
    Any other object is checked as its `str()`. An exception counts as `is_error`.
    """

    tool_name: str
    tool_input: Any
    tool_output: Any
    agent_role: str | None = None
    task_description: str | None = None
    crew_id: str | None = None
    provider_name: str | None = None
    model_name: str | None = None
    latency_ms: float | None = None
    token_usage: Any = None
    timestamp: str | None = None
    expected_output_schema: Any = None
    max_allowed_latency_ms: float | None = None
    max_allowed_tokens: int | None = None
    forbidden_patterns: Sequence[str] = ()
    _: KW_ONLY
    cost_usd: float | None = None
    finish_reason: str | None = None
    is_error: bool = False
    """The tool raised, or its protocol marked the result as an error."""
    answered: bool = True
    """False for a call that never got a result."""
    tool_call_id: str | None = None
    caller_identity: str | None = None
    """The envelope's caller for this call, in place of the configured one."""
    tool_identity: str | None = None
    """The envelope's tool, in place of the one derived from `tool_name`."""
    attached: Sequence[Any] = ()
    """What is passed on with the output. It is scanned for hazards, and not judged."""
    tool_definition: Any = None
    """The tool as MCP lists it. Its `annotations` and `outputSchema` are used."""

    def __repr__(self) -> str:
        # Input and output may hold a secret, and a repr ends up in logs.
        return f"VerificationRequest(tool_name={self.tool_name!r}, ...)"


class Terms(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """What a call is held to, apart from the policy."""

    depth: VerifierDepth
    authorization_deadline: str | None
    args_digest: str | None
    authorized_action_id: str | None
    salt: str | None = None
    """A secret that `proof_hash` covers, so that a receipt confirms no guess at the call."""
