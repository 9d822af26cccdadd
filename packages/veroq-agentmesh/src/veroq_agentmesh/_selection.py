"""Which back end checks a text. Each is built, and its libraries imported, on first use."""

import os
import threading
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from counterfoil_core import InputError

from ._backend import Backend
from ._embedded.entailment import DEFAULT_MODEL, Entailment, load_model

if TYPE_CHECKING:
    from ._shield.transport import Endpoint

_HOSTED_URL = "https://api.veroq.ai"
_NAMES = ("hosted", "self-hosted", "embedded")
_MODES = ("groundedness", "factual", "both")
# The default model gives many true paraphrases well under a half; see docs/claim-checks.md.
_DEFAULT_MODEL_SUPPORTS_FROM = 0.02
_TWO_WAYS = (
    "there is nothing to check against: give sources (sources=[...] or --source FILE) to check on "
    "this machine, or an API key (api_key= or VEROQ_API_KEY) to use hosted Shield"
)


@dataclass
class Backends:
    """The caller's settings, and the back ends that they describe."""

    chosen: str | Backend | None
    api_key: str | None = field(repr=False)
    base_url: str | None = field(repr=False)
    shield_fn: Callable[..., object] | None
    max_claims: int
    mode: str | None
    timeout: float
    retries: int
    model: str | os.PathLike[str] | Entailment | None
    revision: str | None
    min_entailment: float | None

    def __post_init__(self) -> None:
        self._built: dict[str, Backend] = {}
        self._open = ExitStack()
        self._lock = threading.Lock()
        most_claims = 20 if self.chosen == "self-hosted" else 10
        if not (isinstance(self.api_key, str | None) and isinstance(self.base_url, str | None)):
            raise InputError("api_key and base_url must be strings")
        if isinstance(self.chosen, str) and self.chosen not in _NAMES:
            raise InputError(f"backend must be one of {', '.join(_NAMES)}")
        if self.chosen is not None and self.shield_fn is not None:
            raise InputError("give backend or shield_fn, not both")
        if self.mode is not None and (self.chosen != "self-hosted" or self.mode not in _MODES):
            raise InputError(f"mode is for the self-hosted back end: one of {', '.join(_MODES)}")
        if not (isinstance(self.max_claims, int) and 1 <= self.max_claims <= most_claims):
            raise InputError(f"max_claims must be a whole number from 1 to {most_claims}")
        if not (isinstance(self.timeout, int | float) and 0 < self.timeout <= 3600):
            raise InputError("timeout must be more than 0 and at most 3600 seconds")
        if not (isinstance(self.retries, int) and 0 <= self.retries <= 10):
            raise InputError("retries must be a whole number from 0 to 10")
        bar = self.min_entailment
        if bar is not None and not (isinstance(bar, int | float) and 0 < bar <= 1):
            raise InputError("min_entailment must be more than 0 and at most 1")
        if self.chosen == "self-hosted" and not self._address():
            raise InputError("the self-hosted back end needs base_url or VEROQ_BASE_URL")

    def select(self, *, has_sources: bool) -> Backend:
        """The caller's choice; failing that, embedded if there are sources and hosted if not."""
        if self.chosen is not None and not isinstance(self.chosen, str):
            return self.chosen
        name = self.chosen or ("embedded" if has_sources else "hosted")
        if self.shield_fn:
            name = "shield_fn"
        if name == "embedded" and not has_sources:
            raise InputError("the embedded back end needs sources (sources=[...] or --source FILE)")
        with self._lock:
            if name not in self._built:
                self._built[name] = self._embedded() if name == "embedded" else self._shield(name)
            return self._built[name]

    def close(self) -> None:
        with self._lock:
            self._open.close()
            self._built.clear()

    def without_key(self, message: str) -> str:
        key = self._key()
        return message.replace(key, "[key]") if key else message

    def _key(self) -> str:
        return (
            os.environ.get("VEROQ_API_KEY", "") if self.api_key is None else self.api_key
        ).strip()

    def _address(self) -> str:
        return (self.base_url or os.environ.get("VEROQ_BASE_URL", "")).strip().rstrip("/")

    def _embedded(self) -> Backend:
        from ._embedded.checker import EmbeddedChecker

        model = self.model
        usual = _DEFAULT_MODEL_SUPPORTS_FROM if model == DEFAULT_MODEL else 0.5
        if isinstance(model, str | os.PathLike):
            model = load_model(os.fspath(model), self.revision)
        return EmbeddedChecker(model, self.min_entailment or usual)

    def _shield(self, name: str) -> Backend:
        key = self._key()
        if name == "hosted" and not key:
            raise InputError(_TWO_WAYS)
        if name == "hosted" and not all("!" <= char <= "~" for char in key):
            raise InputError("the API key holds a space or a character that is not ASCII")
        from ._shield.backends import HostedShield, SelfHostedShield, ShieldFunction

        if self.shield_fn:
            return ShieldFunction(self.shield_fn, self.max_claims, self.api_key, self.base_url)
        if name == "self-hosted":
            endpoint = self._endpoint(f"{self._address()}/shield", key=None)
            return SelfHostedShield(endpoint, self.max_claims, self.mode)
        url = f"{self._address() or _HOSTED_URL}/api/v1/verify/output"
        return HostedShield(self._endpoint(url, key), self.max_claims)

    def _endpoint(self, url: str, key: str | None) -> "Endpoint":
        from ._shield.transport import Endpoint

        endpoint = Endpoint(url, key, self.timeout, self.retries)
        self._open.callback(endpoint.close)
        return endpoint
