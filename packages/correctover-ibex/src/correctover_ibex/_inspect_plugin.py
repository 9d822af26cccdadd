"""The names by which Inspect's `--approval` and `--review` find the guard.

Inspect imports this for every eval, so the guard itself is imported on use.
"""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from inspect_ai.approval import Approval, Approver, approver
from inspect_ai.review import Review, Reviewer, reviewer

if TYPE_CHECKING:
    from correctover_ibex.integrations.inspect_ai import IbexInspect

_guards: "WeakValueDictionary[object, IbexInspect]" = WeakValueDictionary()


@approver(name="approver")
def named_approver(
    policy: str | None = None, ledger: str | None = None, key_file: str | None = None
) -> Approver:
    guard = _guard(policy, ledger, key_file)

    async def approve(*arguments: Any, **named: Any) -> Approval:
        return await guard.approval[0].approver(*arguments, **named)

    return approve


@reviewer(name="reviewer")
def named_reviewer(
    policy: str | None = None, ledger: str | None = None, key_file: str | None = None
) -> Reviewer:
    guard = _guard(policy, ledger, key_file)

    async def review(*arguments: Any, **named: Any) -> Review:
        return await guard.review[0].reviewer(*arguments, **named)

    return review


def _guard(policy: str | None, ledger: str | None, key_file: str | None) -> "IbexInspect":
    """An approver and a reviewer with the same settings share one, and so each sample's run."""
    from correctover_ibex import CorrectoverIbexConfig, CorrectoverIbexVerifier
    from correctover_ibex.integrations.inspect_ai import IbexInspect
    from counterfoil_core import InputError, open_ledger

    if not all(isinstance(given, str | None) for given in (policy, ledger, key_file)):
        raise InputError("policy, ledger and key_file must each be text")
    if bool(ledger) != bool(key_file):
        # A key in the environment would reach every command of a local sandbox.
        raise InputError("give ledger and key_file together")
    if ledger and _holds_password(ledger):
        raise InputError("the eval's log would hold the ledger's password; use a password file")
    settings = (os.getcwd(), policy, policy and Path(policy).read_bytes(), ledger, key_file)
    if (guard := _guards.get(settings)) is None:
        config = CorrectoverIbexConfig.from_toml(policy) if policy else None
        opened = open_ledger(ledger, key_file) if ledger else None
        guard = _guards[settings] = IbexInspect(CorrectoverIbexVerifier(config, ledger=opened))
    return guard


def _holds_password(location: str) -> bool:
    _, is_url, rest = location.partition("://")
    return bool(is_url) and (":" in rest.rpartition("@")[0] or "password=" in rest.lower())
