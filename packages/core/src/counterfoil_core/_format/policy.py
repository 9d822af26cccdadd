"""A C2SP tlog-policy: the witnesses that a verifier trusts, and how many of them it needs."""

import re
from collections.abc import Set
from dataclasses import dataclass, field

from .._errors import InputError
from .checkpoint import LOG_KEY
from .cosignature import WITNESS_KEY, VerifierKey

_NONE = "none"


@dataclass
class WitnessPolicy:
    """`witnesses`, `urls` and `groups` go by the names that the policy gives them."""

    logs: list[VerifierKey] = field(default_factory=list)
    witnesses: dict[str, VerifierKey] = field(default_factory=dict)
    urls: dict[str, str] = field(default_factory=dict)
    groups: dict[str, tuple[int, list[str]]] = field(default_factory=dict)
    quorum: str | None = None

    @property
    def needs_witnesses(self) -> bool:
        return self.quorum != _NONE

    def is_met_by(self, witnesses: Set[str]) -> bool:
        """With `quorum none`, whether there is any witness at all."""
        met = set(witnesses)
        for name, (needed, members) in self.groups.items():
            if len(met.intersection(members)) >= needed:
                met.add(name)
        return self.quorum in met if self.needs_witnesses else bool(witnesses)


def parse_policy(text: str, source: str) -> WitnessPolicy:
    """Raises `InputError`, which names `source` and the line."""
    policy = WitnessPolicy()
    for number, line in enumerate(text.split("\n"), 1):
        fields = re.findall(r"[^ \t]+", line)
        try:
            if fields and not fields[0].startswith("#"):
                _add_line(policy, fields)
        except InputError as error:
            raise InputError(f"{source}, line {number}: {error}") from None
    if policy.quorum is None:
        raise InputError(f"{source} has no `quorum` line")
    return policy


def _add_line(policy: WitnessPolicy, fields: list[str]) -> None:
    match fields:
        case ["log", key] | ["log", key, _]:
            policy.logs.append(_new_key(key, LOG_KEY, policy.logs))
        case ["witness", name, key, *url] if len(url) <= 1:
            witness = _new_key(key, WITNESS_KEY, list(policy.witnesses.values()))
            policy.witnesses[_new_name(policy, name)] = witness
            if url:
                policy.urls[name] = url[0]
        case ["group", name, needed, *members] if members:
            _check_members(policy, members)
            policy.groups[_new_name(policy, name)] = _threshold(needed, len(members)), members
        case ["quorum", name]:
            if policy.quorum is not None:
                raise InputError("a policy has only one `quorum` line")
            policy.quorum = name if name == _NONE else _defined(policy, name)
        case _:
            raise InputError(
                "write `witness NAME KEY [URL]`, `group NAME all|any|COUNT MEMBER...`, "
                "`quorum NAME|none` or `log KEY [URL]`"
            )


def _new_key(text: str, kind: bytes, earlier: list[VerifierKey]) -> VerifierKey:
    parsed = VerifierKey.parse(text, kind)
    if any(other.key == parsed.key for other in earlier):
        raise InputError("an earlier line has the same public key")
    return parsed


def _new_name(policy: WitnessPolicy, name: str) -> str:
    if name == _NONE or name in policy.witnesses or name in policy.groups:
        raise InputError(f"the name {name!a} is taken")
    return name


def _defined(policy: WitnessPolicy, name: str) -> str:
    if name not in policy.witnesses and name not in policy.groups:
        raise InputError(f"no earlier line defines {name!a}")
    return name


def _check_members(policy: WitnessPolicy, members: list[str]) -> None:
    taken = {member for _, earlier in policy.groups.values() for member in earlier}
    for member in members:
        if _defined(policy, member) in taken:
            raise InputError(f"{member!a} is in a group already, and would count twice")
        taken.add(member)


def _threshold(text: str, members: int) -> int:
    words = {"any": 1, "all": members}
    needed = int(text) if re.fullmatch(r"[0-9]{1,9}", text) else words.get(text, 0)
    if not 1 <= needed <= members:
        raise InputError(f"this group needs all, any or a count from 1 to {members}")
    return needed
