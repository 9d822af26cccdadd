"""Every rule on a call: those that need only the call, and those that need its run."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any

import msgspec
from msgspec.structs import replace

from correctover_ibex._actions import confines, limits
from correctover_ibex._actions.action import Action, finding
from correctover_ibex._actions.commands import effects, leaks, sql
from correctover_ibex._actions.origins import Origin
from correctover_ibex._actions.state import RunState
from correctover_ibex._engine.credentials import credentials_in, holds_placeholder
from correctover_ibex._model.rule import RANK
from correctover_ibex._model.verdict import Finding
from correctover_ibex._policy.call_rules import CallRules, Condition
from correctover_ibex._policy.compiled import Policy, matches
from correctover_ibex._policy.conditions import compiled_condition
from correctover_ibex._policy.contracts import contract_of
from correctover_ibex._reading.places import json_path
from correctover_ibex._rules import calls
from counterfoil_core import InputError

MAX_TEXT = 32 << 20
_MAX_FINDINGS = 20
_SHORTEST_CREDENTIAL = 12


class CallPolicy:
    """All that a policy says on the calls of one tool."""

    def __init__(self, policy: Policy, tool: str) -> None:
        self.tool = policy.for_tool(tool)
        self.own = self.tool.settings.call_rules
        tables = [
            (scope, msgspec.convert(table["call_rules"], CallRules))
            for scope, table in policy.tables()
            if table.get("call_rules")
        ]
        self.tallies = any(r.only_after or r.never_after or _reads_run(r) for _, r in tables)
        """Whether any rule, on any tool, asks which tools were called."""
        tables = [(scope, rules) for scope, rules in tables if not scope or matches(scope, tool)]
        self.limits = [
            (scope, r)
            for scope, r in tables
            if r.max_calls is not None or r.rate or r.max_total or r.only_after or r.never_after
        ]
        self.counts = bool(self.limits) or self.tallies
        every = [rules for _, rules in tables]
        is_denied = any(
            any(matches(name, tool) for name in r.deny)
            or not (r.allow is None or any(matches(name, tool) for name in r.allow))
            for r in every
        )
        self.standing = [finding(calls.TOOL_DENIED)] if is_denied else []
        """What is found in every call of the tool."""
        if self.own.needs_approval:
            self.standing.append(finding(calls.NEEDS_APPROVAL))
        self.contracts = [contract_of(r.schema) for r in every if r.schema is not None]
        self.hosts = [r.allowed_hosts for r in every if r.allowed_hosts is not None]
        self.workspaces = [
            (r.workspace,) if isinstance(r.workspace, str) else r.workspace
            for r in every
            if r.workspace
        ]
        conditions = [
            Condition(c) if isinstance(c, str) else c for r in every for c in r.conditions
        ]
        self.conditions = [(c, compiled_condition(c.require)) for c in conditions]


def _reads_run(rules: CallRules) -> bool:
    return any("run" in (c if isinstance(c, str) else c.require) for c in rules.conditions)


call_policy = lru_cache(maxsize=4096)(CallPolicy)


def on_the_call(
    action: Action,
    policy: CallPolicy,
    definition: Mapping[str, Any] | None,
    cwd: str | None,
    resolve: confines.Resolve,
) -> list[Finding]:
    text = "\n".join([value for _, _, value in action.leaves if type(value) is str])
    if len(text) > MAX_TEXT:
        return [finding(calls.UNCHECKED)]
    found = policy.standing.copy()
    if len(text) >= _SHORTEST_CREDENTIAL:
        if held := credentials_in(text, policy.tool):
            found += _sent_away(action, held)
        if "[" in text and holds_placeholder(text):
            found.append(finding(calls.PLACEHOLDER))
    if not action.is_plain:
        found += _in_commands(action)
    if policy.contracts or definition:
        found += _violations(action, policy, definition)
    for roots in policy.workspaces:
        found += confines.outside(action, roots, policy.own.path_arguments, cwd, resolve)
    for hosts in policy.hosts:
        found += confines.denied_hosts(action, hosts)
    return found


def _sent_away(action: Action, held: tuple[Finding, ...]) -> Iterator[Finding]:
    if any(one.kind == "unchecked" for one in held):
        yield finding(calls.UNCHECKED)
    elif not action.stays_local():
        yield finding(calls.SENDS_CREDENTIAL, detail=f"It matches {held[0].rule}.")


def _in_commands(action: Action) -> Iterator[Finding]:
    for script in action.scripts:
        yield from (finding(rule, "command") for rule in effects.broken_by(script))
        if leaks.sends_credentials(script):  # held and not denied: people deploy an `.env`
            yield replace(finding(calls.SENDS_CREDENTIAL, "command"), severity="escalate")
    if action.scripts and action.is_unreadable():
        yield finding(calls.UNREADABLE_COMMAND, "command")
    for key, statement in action.statements():
        if len(statement) > sql.MAX_LENGTH:
            yield finding(calls.UNREADABLE_COMMAND, key)
        elif sql.destroys(statement):
            yield finding(calls.DESTRUCTIVE_SQL, key)


def _violations(
    action: Action, policy: CallPolicy, definition: Mapping[str, Any] | None
) -> Iterator[Finding]:
    contracts, rule = policy.contracts, calls.BAD_ARGUMENTS
    if definition and (declared := definition.get("inputSchema")):
        try:
            contracts = [*contracts, contract_of(declared, formats=False)]
        except InputError:  # a server's broken schema is no fault of the call
            yield finding(calls.SCHEMA_NOT_APPLIED)
    for contract in contracts:
        for keyword, steps in islice(contract(action.arguments), _MAX_FINDINGS):
            broken = finding(rule, detail=f"They break its `{keyword[:40]}`.")
            yield replace(broken, where=json_path(steps))


def past_limits(action: Action, policy: CallPolicy, state: RunState, now: float) -> list[Finding]:
    """Called with the state held."""
    return [
        found
        for scope, rules in policy.limits
        for found in limits.exceeded(state, action, scope, rules, now)
    ]


def unmet(
    action: Action,
    policy: CallPolicy,
    state: RunState,
    run_id: str | None,
    principal: str | None,
    has_nul: bool,
) -> list[Finding]:
    """The conditions that do not hold. Called with the state held."""
    found: list[Finding] = []
    variables = {"tool": action.tool, "args": action.arguments, "principal": principal or ""}
    if policy.tallies:
        called = state.get(limits.CALLED) or {}
        variables["run"] = {
            "id": run_id or "",
            "calls": sum(called.values()),
            "called": called,
            "succeeded": state.get(limits.SUCCEEDED) or {},
        }
    for condition, test in policy.conditions:
        holds = None if has_nul else test(variables)  # the engine ends a text at its first NUL
        if not holds:
            rule = calls.CONDITION_FAILED if holds is None else calls.CONDITION
            broken = finding(rule, detail=condition.message or f"It is: {condition.require[:300]}")
            if holds is False and condition.otherwise:
                broken = replace(broken, severity=condition.otherwise)
            found.append(broken)
    return found


def of_origin(origin: Origin) -> Finding:
    detail = f"See the result of {origin.tool}, call {origin.call}."
    return finding(origin.rule, origin.target.key, detail)


def settled(found: Iterable[Finding], policy: CallPolicy) -> tuple[Finding, ...]:
    """Findings at the policy's severities, each once and the worst first."""
    kept = []
    for one in dict.fromkeys(found):
        severity = policy.tool.severities.get(one.rule, one.severity)
        if severity != "off":
            kept.append(replace(one, severity=severity))
    return tuple(sorted(kept, key=lambda one: RANK[one.severity])[:_MAX_FINDINGS])
