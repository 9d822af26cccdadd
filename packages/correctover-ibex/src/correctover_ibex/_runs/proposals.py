"""From a tool's name and arguments to a frozen action, and what is wrong with it in itself."""

import os.path
from collections.abc import Collection, Mapping
from hashlib import sha256
from typing import Any

from msgspec import Struct

from correctover_ibex._actions.action import Action, finding
from correctover_ibex._actions.arguments import frozen, hides_a_change
from correctover_ibex._actions.checks import CallPolicy, call_policy, on_the_call
from correctover_ibex._actions.confines import is_allowed
from correctover_ibex._actions.state import RunState
from correctover_ibex._actions.targets import Target, targets_of
from correctover_ibex._engine.decide import envelope_of
from correctover_ibex._model.request import check_tool_name
from correctover_ibex._model.verdict import Finding
from correctover_ibex._policy.compiled import Policy
from correctover_ibex._rules import calls


class Proposal(Struct):
    """A call as it was asked for, with its arguments frozen."""

    action: Action
    rules: CallPolicy
    policy: Policy
    arguments: Any
    """As they are digested. The action has them as they are read."""
    canonical: bytes
    """The arguments, as RFC 8785 spells them."""
    inside: bytes
    """Empty unless they hold a plain object."""
    seal: str
    """A keyed digest that only the same action has. It costs less than the action's ID."""
    identities: tuple[str | None, str | None]
    """The envelope's tool and caller, where they are not the usual ones."""
    tool_call_id: str | None
    definition: Mapping[str, Any] | None
    findings: list[Finding]
    """What the rules found in the call alone, which no later event changes."""
    vouched: Collection[str] = ()
    _targets: list[Target] | None = None
    _envelope: tuple[bytes, str] | None = None

    def targets(self) -> list[Target]:
        """Those for which neither the caller nor the policy's author has vouched."""
        if self._targets is None:
            found = targets_of(self.action, self.rules.own.target_arguments)
            if self.vouched:
                found = [target for target in found if target.value not in self.vouched]
            for hosts in self.rules.hosts:
                found = [t for t in found if not (t.is_host and is_allowed(t.words[0], hosts))]
            self._targets = found
        return self._targets

    def hides_a_change(self, arguments: Any) -> bool:
        if not self.inside or arguments is self.arguments:
            return False
        return hides_a_change(arguments, self.inside, self.arguments)

    def has_nul(self) -> bool:
        if self.arguments is not self.action.arguments and "\\x00" in repr(self.action.arguments):
            return True
        return self.canonical.find(b"\\u0000") >= 0 or "\0" in self.action.tool

    def envelope(self) -> tuple[bytes, str]:
        """Its canonical bytes, and the action's ID."""
        if self._envelope is None:
            digest, tool = "sha256:" + sha256(self.canonical).hexdigest(), self.action.tool
            self._envelope = envelope_of(self.policy, tool, *self.identities, digest, None)
        return self._envelope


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
    check_tool_name(tool)
    rules, found = call_policy(policy, tool), []
    try:
        exact, canonical, readable, held = frozen(arguments)
        action = Action(tool, readable, rules.own.reads_only, definition)
    except Exception:  # an argument's own methods may raise anything
        exact, canonical, action, held = None, b"null", Action(tool, None), b""
        found.append(finding(calls.UNCHECKED))
    if identities != (None, None):
        envelope_of(policy, tool, *identities, "", None)  # it refuses those that Ibex would
    seal = state.digest(f"{(canonical + held).decode('latin-1')}\n{tool}\n{identities[1]}")
    given = identities, tool_call_id, definition
    return Proposal(action, rules, policy, exact, canonical, held, seal, *given, found)


def inspect(proposal: Proposal, cwd: str | None) -> None:
    """Add what the rules find in the call alone. A check that breaks does not allow."""
    try:
        found = on_the_call(proposal.action, proposal.rules, proposal.definition, cwd, _resolved)
    except Exception:  # a user's validator may raise anything
        found = [finding(calls.UNCHECKED)]
    proposal.findings += found


def _resolved(path: str) -> str:
    return os.path.realpath(os.path.expanduser(path))
