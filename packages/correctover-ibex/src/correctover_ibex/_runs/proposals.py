"""From a tool's name and arguments to a frozen action, and what is wrong with it in itself."""

import os.path
from collections.abc import Mapping
from typing import Any

import orjson

from correctover_ibex._actions.action import Action, finding
from correctover_ibex._actions.checks import call_policy, on_the_call
from correctover_ibex._engine.evaluate import envelope_of
from correctover_ibex._policy.compiled import Policy
from correctover_ibex._rules import calls
from correctover_ibex._runs.permit import Proposal
from counterfoil_core import CanonicalError, InputError, content_id, lossless

_SCALARS = frozenset({str, int, float, bool, type(None)})
_ONLY_JSON_TYPES = orjson.OPT_PASSTHROUGH_DATACLASS | orjson.OPT_PASSTHROUGH_SUBCLASS


def _frozen(arguments: Any) -> tuple[Any, str]:
    """A copy as JSON data that the tool cannot change, and its digest."""
    try:
        if type(arguments) is dict and _SCALARS.issuperset(map(type, arguments.values())):
            copy = arguments.copy()
            return copy, content_id(copy)
        digest = content_id(arguments)
        return orjson.loads(orjson.dumps(arguments, option=_ONLY_JSON_TYPES)), digest
    except (CanonicalError, TypeError):
        copy = lossless(arguments)
        return copy, content_id(copy)


def proposal_of(
    policy: Policy,
    tool: str,
    arguments: Any,
    tool_call_id: str | None = None,
    definition: Mapping[str, Any] | None = None,
    identities: tuple[str | None, str | None] = (None, None),
) -> Proposal:
    """`identities` are the envelope's tool and caller, where they are not the usual ones."""
    if not isinstance(tool, str):
        raise InputError(f"tool_name must be text, not {type(tool).__name__}")
    reads_only, found = call_policy(policy, tool).own.reads_only, []
    try:
        arguments, digest = _frozen(arguments)
        action = Action(tool, arguments, reads_only, definition)
    except Exception:  # an argument's own methods may raise anything
        action, digest, found = Action(tool, None), content_id(None), [finding(calls.UNCHECKED)]
    envelope, action_id = envelope_of(policy, tool, *identities, digest, None)
    return Proposal(action, action_id, envelope, tool_call_id, definition, found)


def inspect(proposal: Proposal, policy: Policy, cwd: str | None) -> None:
    """Add what the rules find in the call alone. A check that breaks does not allow."""
    action = proposal.action
    rules = call_policy(policy, action.tool)
    try:
        proposal.findings += on_the_call(action, rules, proposal.definition, cwd, _resolved)
    except Exception:  # a user's validator may raise anything
        proposal.findings.append(finding(calls.UNCHECKED))


def _resolved(path: str) -> str:
    return os.path.realpath(os.path.expanduser(path))
