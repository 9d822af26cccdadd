"""JSON over HTTP, with a time-out, a few retries and a cap on the reply."""

import json
import math
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

import httpx
import tenacity

from counterfoil_core import InputError
from counterfoil_core.network import is_loopback
from veroq_agentmesh._backends.protocol import CheckError

_LARGEST_REQUEST = 1024 * 1024
_LARGEST_REPLY = 2 * 1024 * 1024
_LONGEST_WAIT = 30.0
_TRANSIENT = frozenset([408, 429, 500, 502, 503, 504])
_BACKOFF = tenacity.wait_exponential(multiplier=0.1, max=5) + tenacity.wait_random(0, 0.2)


class RefusedError(CheckError):
    """The service found fault with the request itself."""


class _TransientError(CheckError):
    """A failure that another try may cure, after `wait` seconds if the service named a time."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class Endpoint:
    """One URL of a `service`, behind a pool of connections. Redirects are not followed."""

    def __init__(
        self, service: str, url: str, key: str | None, timeout: float, retries: int
    ) -> None:
        self._service = service
        self._url = _checked_url(url, secret=bool(key))
        self._key, self._timeout, self._retries = key, timeout, retries
        # A compressed reply could be far larger than the cap once it is unpacked.
        headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
        if key:
            headers["Authorization"] = f"Bearer {key}"
        local = is_loopback(self._url.host)
        self._client = httpx.Client(headers=headers, timeout=timeout, trust_env=not local)

    def close(self) -> None:
        self._client.close()

    def post(self, body: Mapping[str, object]) -> object:
        """The decoded reply to `body`. Raises `CheckError` with the cause of any failure."""
        content = json.dumps(body, ensure_ascii=False).encode(errors="replace")
        if len(content) > _LARGEST_REQUEST:
            raise CheckError(f"the request is over the limit of {_LARGEST_REQUEST:,} bytes")
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_TransientError),
            stop=tenacity.stop_after_attempt(self._retries + 1),
            wait=_pause,
            reraise=True,
        )
        return retrying(self._exchange, content)

    def _exchange(self, content: bytes) -> object:
        deadline = time.monotonic() + self._timeout
        received = bytearray()
        try:
            with self._client.stream("POST", self._url, content=content) as response:
                for piece in response.iter_raw():
                    received += piece
                    if len(received) > _LARGEST_REPLY:
                        raise CheckError(
                            f"{self._service}'s reply is too large: over {_LARGEST_REPLY:,} bytes"
                        )
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("the reply trickles")
        except httpx.TimeoutException:
            # Not tried again: the call may have been charged, and the caller has waited enough.
            raise CheckError(f"{self._service} timed out after {self._timeout:g} s") from None
        except httpx.HTTPError as error:
            cause = self._quoted(f"{type(error).__name__}: {error}")
            raise _TransientError(f"the connection to {self._url.host} failed ({cause})") from None
        return self._decoded(response, received)

    def _decoded(self, response: httpx.Response, received: bytearray) -> object:
        try:
            data = json.loads(received)
        except (ValueError, RecursionError):
            if response.is_success:
                raise CheckError(f"{self._service}'s reply is not JSON") from None
            data = None
        fields = data if isinstance(data, dict) else {}
        if response.is_success and fields.get("status") != "error" and not fields.get("error"):
            return data
        status = response.status_code
        message = (
            f"{self._service} reported an error"
            if response.is_success
            else f"{self._service} said HTTP {status}"
        )
        if detail := fields.get("error") or fields.get("message") or fields.get("summary"):
            message += f" ({self._quoted(str(detail))})"
        if status == 401 and self._key:
            message += "; check the API key"
        if status in (400, 422):
            raise RefusedError(message)
        if status not in _TRANSIENT:
            raise CheckError(message)
        wait = _requested_wait(response.headers)
        if wait is not None and wait > min(_LONGEST_WAIT, self._timeout):
            raise CheckError(f"{message}; it asks to try again in {wait:.0f} s")
        raise _TransientError(message, wait)

    def _quoted(self, text: str) -> str:
        """The other side's words, without the key and safe to log."""
        text = text.replace(self._key, "[key]") if self._key else text
        return "".join(char if char.isprintable() else " " for char in text[:200])


def _pause(state: tenacity.RetryCallState) -> float:
    asked = getattr(state.outcome and state.outcome.exception(), "wait", None)
    return _BACKOFF(state) if asked is None else float(asked)


def _requested_wait(headers: httpx.Headers) -> float | None:
    """Seconds to wait, from a header that gives seconds, a Unix time or a date."""
    value = headers.get("Retry-After")
    if value is None and headers.get("RateLimit-Remaining", "0") == "0":
        value = headers.get("RateLimit-Reset")
    if value is None:
        return None
    try:
        seconds = float(value)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(value).timestamp()
        except ValueError:
            return None
    if not math.isfinite(seconds):
        return None
    return max(0.0, seconds - time.time() if seconds > 1e8 else seconds)


def _checked_url(address: str, *, secret: bool) -> httpx.URL:
    try:
        url = httpx.URL(address)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or url.userinfo or url.query:
        raise InputError("base_url must be an http or https URL, with no password and no query")
    if secret and url.scheme == "http" and not is_loopback(url.host):
        raise InputError(f"base_url must use https, or the key would go to {url.host} in the clear")
    return url
