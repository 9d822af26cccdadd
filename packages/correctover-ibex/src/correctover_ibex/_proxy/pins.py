"""Tool definitions as they were first seen, and those that wait for the user, in files.

A tool has at most two files, each of which is only ever linked or renamed into place. So any
number of proxies can share the folder without a lock.
"""

import json
import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec

from correctover_ibex._proxy.messages import Object
from counterfoil_core import InputError

_UNPINNED = ("_meta", "icons", "execution")
"""Members that are for the host, not the model, and that vary with it."""


class Pin(msgspec.Struct):
    server: str
    """For a person to read."""
    key: str
    definition: Object
    accepted: bool = False
    """The user has read it, so what the rules find in it no longer counts."""
    rules: list[str] = []

    @property
    def tool(self) -> str:
        return str(self.definition.get("name"))

    @property
    def id(self) -> str:
        return _digest([self.key, pinned_part(self.definition)])[:16]


def pinned_part(definition: Object) -> Object:
    return {name: value for name, value in definition.items() if name not in _UNPINNED}


def _digest(value: Any) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


class Pins:
    def __init__(self, state: Path) -> None:
        self._folder = state / "pins"

    def prepare(self) -> None:
        try:
            self._folder.parent.mkdir(0o700, parents=True, exist_ok=True)
            self._folder.mkdir(0o700, exist_ok=True)
        except OSError as fault:
            raise InputError(
                f"cannot keep pins in {self._folder}: {fault.strerror}. Name a folder with --state"
            ) from None

    @staticmethod
    def key(identity: object, tool: str) -> str:
        return _digest([identity, tool])[:32]

    def pinned(self, key: str) -> Pin | None:
        return self._read(key, "pin")

    def held(self, key: str) -> Pin | None:
        return self._read(key, "held")

    def pin_first(self, pin: Pin) -> Pin:
        """The tool's pin, which is this one unless another proxy came first."""
        draft = self._draft(pin)
        with suppress(FileExistsError):
            os.link(draft, self._path(pin.key, "pin"))
        draft.unlink()
        return self.pinned(pin.key) or pin

    def hold(self, pin: Pin) -> None:
        self._draft(pin).replace(self._path(pin.key, "held"))

    def release(self, key: str) -> None:
        self._path(key, "held").unlink(missing_ok=True)

    def accept(self, pin: Pin) -> None:
        accepted = Pin(pin.server, pin.key, pin.definition, accepted=True)
        self._draft(accepted).replace(self._path(pin.key, "pin"))
        self.release(pin.key)

    def every(self, kind: str) -> list[Pin]:
        """All of a kind, `pin` or `held`, by server and tool."""
        found = (self._read(path.stem, kind) for path in self._folder.glob(f"*.{kind}"))
        return sorted((p for p in found if p and p.definition), key=lambda p: (p.server, p.tool))

    def _path(self, key: str, kind: str) -> Path:
        return self._folder / f"{key}.{kind}"

    def _read(self, key: str, kind: str) -> Pin | None:
        try:
            return msgspec.convert(json.loads(self._path(key, kind).read_bytes()), Pin)
        except FileNotFoundError:
            return None
        except (ValueError, msgspec.ValidationError):
            return Pin("", key, {})  # It agrees with no definition, so the tool is held.

    def _draft(self, pin: Pin) -> Path:
        path = self._path(os.urandom(16).hex(), "draft")
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            json.dump(msgspec.structs.asdict(pin), file)
        return path
