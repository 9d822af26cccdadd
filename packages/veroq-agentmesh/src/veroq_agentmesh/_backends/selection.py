"""Which back end checks a text. Each is built, and its libraries imported, on first use."""

import os
import threading
from contextlib import ExitStack
from typing import TYPE_CHECKING

from counterfoil_core import InputError
from veroq_agentmesh._backends.embedded.entailment import load_model
from veroq_agentmesh._backends.protocol import Backend
from veroq_agentmesh._settings import EvaluatorSettings

if TYPE_CHECKING:
    from veroq_agentmesh._backends.endpoint import Endpoint

_HOSTED_URL = "https://api.veroq.ai"
_GROUNDED = ("embedded", "judge")
_TWO_WAYS = (
    "there is nothing to check against: give sources (sources=[...] or --source FILE) to check on "
    "this machine, or an API key (api_key= or VEROQ_API_KEY) to use hosted Shield"
)


class Backends:
    """The back ends that the caller's settings describe."""

    def __init__(self, settings: EvaluatorSettings) -> None:
        self._settings = settings
        self._built: dict[str, Backend] = {}
        self._open = ExitStack()
        self._lock = threading.Lock()
        if settings.backend == "self-hosted" and not self._address():
            raise InputError("the self-hosted back end needs base_url or VEROQ_BASE_URL")

    def select(self, *, has_sources: bool) -> Backend:
        """The caller's choice; failing that, embedded if there are sources and hosted if not."""
        if self._settings.backend is not None and not isinstance(self._settings.backend, str):
            own: Backend = self._settings.backend
            return own
        name = self._settings.backend or ("embedded" if has_sources else "hosted")
        if self._settings.shield_fn:
            name = "shield_fn"
        if name in _GROUNDED and not has_sources:
            raise InputError(f"the {name} back end needs sources (sources=[...] or --source FILE)")
        with self._lock:
            if name not in self._built:
                self._built[name] = (
                    self._grounded(name) if name in _GROUNDED else self._shield(name)
                )
            return self._built[name]

    def close(self) -> None:
        with self._lock:
            self._open.close()
            self._built.clear()

    def without_key(self, message: str) -> str:
        key = self._key()
        return message.replace(key, "[key]") if key else message

    def _key(self) -> str:
        # VeroQ's key must never go to the caller's judge.
        variable = "VEROQ_JUDGE_API_KEY" if self._settings.backend == "judge" else "VEROQ_API_KEY"
        given = self._settings.api_key
        return (os.environ.get(variable, "") if given is None else given).strip()

    def _address(self) -> str:
        return (self._settings.base_url or os.environ.get("VEROQ_BASE_URL", "")).strip().rstrip("/")

    def _grounded(self, name: str) -> Backend:
        from veroq_agentmesh._backends.grounding.checker import GroundedChecker

        settings = self._settings
        if name == "judge":
            from veroq_agentmesh._backends.judge.reader import JudgeReader

            url = self._address().removesuffix("/chat/completions") + "/chat/completions"
            endpoint = self._endpoint("the judge", url, self._key())
            return GroundedChecker(JudgeReader(endpoint, settings.model))
        from veroq_agentmesh._backends.embedded.reader import EmbeddedReader

        model = settings.model
        if isinstance(model, str | os.PathLike):
            model = load_model(os.fspath(model), settings.revision)
        # Under these settings one failed claim does not decide, so every verdict still counts.
        thorough = settings.allow_unverifiable or not settings.block_on_contradiction
        return GroundedChecker(EmbeddedReader(model, settings.min_entailment, thorough=thorough))

    def _shield(self, name: str) -> Backend:
        key = self._key()
        if name == "hosted" and not key:
            raise InputError(_TWO_WAYS)
        from veroq_agentmesh._backends.shield.services import (
            HostedShield,
            SelfHostedShield,
            ShieldFunction,
        )

        if self._settings.shield_fn:
            return ShieldFunction(
                self._settings.shield_fn,
                self._settings.max_claims,
                self._settings.api_key,
                self._settings.base_url,
            )
        if name == "self-hosted":
            endpoint = self._endpoint("Shield", f"{self._address()}/shield", key=None)
            return SelfHostedShield(endpoint, self._settings.max_claims, self._settings.mode)
        url = f"{self._address() or _HOSTED_URL}/api/v1/verify/output"
        return HostedShield(self._endpoint("Shield", url, key), self._settings.max_claims)

    def _endpoint(self, service: str, url: str, key: str | None) -> "Endpoint":
        from veroq_agentmesh._backends.endpoint import Endpoint

        if not all("!" <= char <= "~" for char in key or ""):
            raise InputError("the API key holds a space or a character that is not ASCII")
        endpoint = Endpoint(service, url, key, self._settings.timeout, self._settings.retries)
        self._open.callback(endpoint.close)
        return endpoint
