"""The hook's settings, and keeping the secret ones from the commands that an eval runs."""

import os
from collections import UserDict
from dataclasses import dataclass, field

KEY_ENV = "CORRLOG_SIGNING_KEY"
KEY_FILE_ENV = "CORRLOG_SIGNING_KEY_FILE"
PATH_ENV = "CORRLOG_RECEIPTS_PATH"
FAILURES_ENV = "CORRLOG_FAILURES"
CORE_KEY_ENV = "COUNTERFOIL_SIGNING_KEY"
_NAMES = (KEY_ENV, KEY_FILE_ENV, PATH_ENV, FAILURES_ENV)
_CREDENTIALS = ("VAULT_TOKEN", "SSH_AUTH_SOCK")

_withheld: dict[str, str] = {}
_copies_of_key: set[str] = set()
_credentials: set[str] = set()
_emptied: set[str] = set()


@dataclass(frozen=True)
class Settings:
    """The variables' values. One that is not set is empty."""

    key: str = field(repr=False)
    key_file: str
    receipts: str = field(repr=False)
    failures: str


def read_settings() -> Settings:
    return Settings(*map(_value, _NAMES))


def misspelt() -> list[str]:
    """A warning for each variable that is nearly one of ours. Other packages share the prefix."""
    from difflib import get_close_matches

    return [
        f"{name} is not a setting; did you mean {meant}?"
        for name in os.environ
        if name.startswith("CORRLOG_") and name not in _NAMES
        for meant in get_close_matches(name, _NAMES, 1, 0.85)
    ]


def has_key() -> bool:
    return bool(_value(KEY_ENV) or _value(KEY_FILE_ENV))


def has_receipts() -> bool:
    return bool(_value(PATH_ENV))


def withhold_secrets() -> None:
    """Move the key, its file's name, a signer's credentials and a database URL into memory.

    A variable is emptied, not deleted: loading `.env` again fills only those that are absent.
    """
    fresh = {
        name: value
        for name in (KEY_ENV, KEY_FILE_ENV, PATH_ENV, *_credentials)
        if (value := os.environ.get(name)) and (name != PATH_ENV or _may_be_url(value))
    }
    if KEY_ENV in fresh:
        _copies_of_key.add(fresh[KEY_ENV])
    if KEY_ENV in fresh or KEY_FILE_ENV in fresh:
        _withheld.pop(KEY_ENV, None)
        _withheld.pop(KEY_FILE_ENV, None)
    if os.environ.get(CORE_KEY_ENV) in _copies_of_key:
        os.environ[CORE_KEY_ENV] = ""
        _emptied.add(CORE_KEY_ENV)
    for name, value in fresh.items():
        _withheld[name] = value
        _emptied.add(name)
        os.environ[name] = ""


def undo_reload() -> None:
    """Empty again what a forced reload of `.env` has filled. Cheap enough for every event."""
    for name in _emptied:
        if os.environ.get(name):
            withhold_secrets()
            break


def withhold_core_key() -> None:
    """Empty the core's variable, which was found to hold the hook's key, now and after a reload."""
    _copies_of_key.add(os.environ[CORE_KEY_ENV])
    withhold_secrets()


class SignerEnvironment(UserDict[str, str]):
    """The environment as the core's `load_signer` should see it, which notes what is read."""

    def __init__(self, key: str) -> None:
        credentials = {name: _value(name) for name in _CREDENTIALS}
        super().__init__({**os.environ, **credentials, CORE_KEY_ENV: key})

    def __getitem__(self, name: str) -> str:
        # Whoever has these can have a key that is held elsewhere sign anything.
        if name in _CREDENTIALS:
            _credentials.add(name)
        return super().__getitem__(name)


def _may_be_url(location: str) -> bool:
    """True of a database URL, which may hold a password, even if it is mistyped."""
    return "://" in location or "@" in location or "password" in location.lower()


def _value(name: str) -> str:
    value = os.environ.get(name)
    if value == "":
        return _withheld.get(name, "").strip()
    # Whoever deleted or replaced the variable no longer wants what was withheld.
    _withheld.pop(name, None)
    return (value or "").strip()
