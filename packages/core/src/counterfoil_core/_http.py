"""Requests to the services that a user named: witnesses, time-stamp authorities and Vault."""

import os
import ssl
import time
from functools import cache
from typing import NamedTuple

import httpx

from ._errors import InputError, LedgerError
from .network import is_loopback

_MAX_ANSWER_BYTES = 64 * 1024


class Answer(NamedTuple):
    status: int
    body: bytes


class Service:
    """`str(service)` is safe to print. No redirect is followed."""

    def __init__(self, what: str, url: str, seconds: float, ca_file: str | None = None) -> None:
        try:
            self._url = httpx.URL(url.strip())
            if self._url.scheme not in ("http", "https") or not self._url.host:
                raise ValueError
        except (httpx.InvalidURL, ValueError):
            raise InputError(f"{what} needs a URL that starts with https:// or http://") from None
        self._shown = f"{what} at {self._url.copy_with(userinfo=b'', query=None, fragment=None)}"
        self._seconds = seconds
        self._ca_file = ca_file

    def request(
        self, path: str, body: bytes | None, headers: dict[str, str] | None = None
    ) -> Answer:
        """POST, or GET if there is no body. Raises `LedgerError` if no whole answer comes."""
        url = self._url.copy_with(path=self._url.path.rstrip("/") + path) if path else self._url
        method, deadline = "GET" if body is None else "POST", time.monotonic() + self._seconds
        try:
            client = _client(os.getpid(), is_loopback(url.host), self._ca_file)
            with client.stream(
                method, url, content=body, headers=headers, timeout=self._seconds
            ) as response:
                answer = b""
                for chunk in response.iter_raw():
                    answer += chunk
                    if len(answer) > _MAX_ANSWER_BYTES or time.monotonic() > deadline:
                        raise LedgerError(f"{self} gave an answer that is too long or too slow")
        except (httpx.HTTPError, OSError, UnicodeError) as error:
            # The text of some of these errors quotes a header, which may hold a token.
            cause = (
                error if isinstance(error, httpx.ConnectError | OSError) else type(error).__name__
            )
            raise LedgerError(f"{self} did not answer: {cause}") from None
        return Answer(response.status_code, answer)

    def __str__(self) -> str:
        return self._shown


@cache
def _client(pid: int, loopback: bool, ca_file: str | None) -> httpx.Client:
    """A fork gets connections of its own, and loopback is never reached through a proxy."""
    return httpx.Client(
        verify=ssl.create_default_context(cafile=ca_file),
        trust_env=not loopback,
        headers={"Accept-Encoding": "identity"},
    )
