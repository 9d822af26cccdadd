"""From a tool's name and arguments to a frozen action, and what is wrong with it in itself."""

import os.path
from collections.abc import Mapping
from typing import Any

from correctover_ibex._actions.action import Action, finding
from correctover_ibex._actions.arguments import frozen
from correctover_ibex._actions.checks import call_policy, on_the_call
from correctover_ibex._actions.state import RunState
from correctover_ibex._engine.decide import envelope_of
from correctover_ibex._policy.compiled import Policy
from correctover_ibex._rules import calls
from correctover_ibex._runs.permit import Proposal
from counterfoil_core import InputError


def proposal_of(
    policy: Policy,
    state: RunState,
    tool: str,
    arguments: Any,
    tool_call_id: str | None = None,
    definition: Mapping[str, Any] | None = None,
    identities: tuple[str | None, str | None] = (None, None),
) -> Proposal:
    """`identities` are the envelope's tool and caller, where they are not the usual ones."""
    if not isinstance(tool, str):
        raise InputError(f"tool_name must be text, not {type(tool).__name__}")
    rules, found = call_policy(policy, tool), []
    try:
        exact, canonical, readable = frozen(arguments)
        action = Action(tool, readable, rules.own.reads_only, definition)
    except Exception:  # an argument's own methods may raise anything
        exact, canonical, action = None, b"null", Action(tool, None)
        found.append(finding(calls.UNCHECKED))
    if identities != (None, None):
        envelope_of(policy, tool, *identities, "", None)  # it refuses those that Ibex would
    seal = state.digest(f"{canonical.decode('latin-1')}\n{tool}\n{identities[1]}")
    return Proposal(
        action, rules, policy, exact, canonical, seal, identities, tool_call_id, definition, found
    )


def inspect(proposal: Proposal, cwd: str | None) -> None:
    """Add what the rules find in the call alone. A check that breaks does not allow."""
    try:
        found = on_the_call(proposal.action, proposal.rules, proposal.definition, cwd, _resolved)
    except Exception:  # a user's validator may raise anything
        found = [finding(calls.UNCHECKED)]
    proposal.findings += found


def _resolved(path: str) -> str:
    return os.path.realpath(os.path.expanduser(path))
