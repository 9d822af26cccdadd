"""The settings of an evaluator and of a guard. No value is coerced: "false" is refused."""

import os
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta

import counterfoil_core
from counterfoil_core import InputError
from veroq_agentmesh._backends.embedded.entailment import DEFAULT_MODEL

TOP_TRUST = 1000
_BACKENDS = ("embedded", "judge", "hosted", "self-hosted")
_Trust = Annotated[int, Meta(ge=0, le=TOP_TRUST)] | Annotated[float, Meta(ge=0, le=TOP_TRUST)]


class EvaluatorSettings(msgspec.Struct, frozen=True):
    """The arguments of `ShieldEvaluator`. Those typed `Any` may be the caller's own objects."""

    api_key: str | None
    base_url: str | None
    max_claims: Annotated[int, Meta(ge=1, le=20)]
    accuracy_threshold: float | None
    block_on_contradiction: bool
    shield_fn: Any
    allow_unverifiable: bool
    backend: Any
    model: Any
    revision: str | None
    min_entailment: Annotated[float, Meta(gt=0, le=1)] | None
    mode: Literal["groundedness", "factual", "both"] | None
    timeout: Annotated[float, Meta(gt=0, le=3600)]
    retries: Annotated[int, Meta(ge=0, le=10)]
    ledger: Any
    store_claims: bool

    def __post_init__(self) -> None:
        backend, model, self_hosted = self.backend, self.model, self.backend == "self-hosted"
        faults = {
            f"backend must be one of {', '.join(_BACKENDS)}, or have a name and a check method": (
                backend not in (None, *_BACKENDS) and not _offers(backend, "check")
            ),
            "model must be a name, a folder, None, or have a name, judge and related": not (
                isinstance(model, str | os.PathLike | None) or _offers(model, "judge", "related")
            ),
            "ledger must be a Ledger, such as Ledger(path, key)": not (
                self.ledger is None or isinstance(self.ledger, counterfoil_core.Ledger)
            ),
            "shield_fn must be a function": not (
                self.shield_fn is None or callable(self.shield_fn)
            ),
            "give backend or shield_fn, not both": not (backend is None or self.shield_fn is None),
            "accuracy_threshold must be from 0 to 1": not 0 <= (self.accuracy_threshold or 0) <= 1,
            "the judge needs base_url, and as model the name that it has there": backend == "judge"
            and not (self.base_url and isinstance(model, str) and model not in ("", DEFAULT_MODEL)),
            "mode is for the self-hosted back end": self.mode is not None and not self_hosted,
            "max_claims over 10 is for the self-hosted back end": (
                self.max_claims > 10 and not self_hosted
            ),
        }
        for message, found in faults.items():
            if found:
                raise ValueError(message)

    def __repr__(self) -> str:
        return "EvaluatorSettings(...)"  # they hold a key


class GuardSettings(msgspec.Struct, frozen=True):
    """The arguments of `ShieldActionGuard`."""

    min_trust_score: _Trust
    sensitive_actions: dict[str, _Trust]
    blocked_actions: list[str]
    max_log_entries: Annotated[int, Meta(ge=0)]


_Settings = TypeVar("_Settings", EvaluatorSettings, GuardSettings)


def validated(shape: type[_Settings], **given: object) -> _Settings:
    """`given` as a `shape`. Raises `InputError`, which names the setting at fault."""
    try:
        return msgspec.convert(given, shape)
    except msgspec.ValidationError as error:
        raise InputError(f"a setting is unusable: {error}") from None


def _offers(candidate: object, *methods: str) -> bool:
    named = isinstance(getattr(candidate, "name", None), str)
    return named and all(callable(getattr(candidate, method, None)) for method in methods)
