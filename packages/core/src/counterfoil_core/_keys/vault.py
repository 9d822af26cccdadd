"""A key that HashiCorp Vault's Transit engine holds."""

import os
import re
from collections.abc import Mapping
from typing import Generic, TypeVar

import msgspec

from .. import _base64
from .._errors import InputError, LedgerError
from .._http import Service
from .public import PublicKey

_WAIT_SECONDS = 10.0
_PART = r"\w[\w.-]*"
_KEY = re.compile(rf"((?:{_PART}/)+)({_PART})(?:@([1-9][0-9]{{0,8}}))?", re.ASCII)

D = TypeVar("D")


class _Answer(msgspec.Struct, Generic[D]):
    data: D


class _Version(msgspec.Struct):
    public_key: str = ""


class _Key(msgspec.Struct):
    type: str
    latest_version: int
    keys: dict[int, _Version | int]


class _Signed(msgspec.Struct):
    signature: str


class _Errors(msgspec.Struct):
    errors: list[str]


class VaultSigner:
    """Signs with the `ed25519` key MOUNT/NAME, or MOUNT/NAME@VERSION.

    It reads VAULT_ADDR, VAULT_TOKEN, VAULT_NAMESPACE and VAULT_CACERT from `environ`. The
    version is fixed when it is made, so that a rotation in Vault cannot change a ledger's key.
    """

    def __init__(self, key: str, *, environ: Mapping[str, str] = os.environ) -> None:
        if not (found := _KEY.fullmatch(key)):
            raise InputError("a key in Vault is named MOUNT/NAME or MOUNT/NAME@VERSION")
        token, address = environ.get("VAULT_TOKEN", "").strip(), environ.get("VAULT_ADDR")
        if not (address and re.fullmatch(r"[!-~]+", token)):
            raise InputError("signing with Vault needs VAULT_ADDR and VAULT_TOKEN")
        self._service = Service(
            "Vault", address, _WAIT_SECONDS, environ.get("VAULT_CACERT") or None
        )
        self._headers = {"X-Vault-Token": token, "X-Vault-Request": "true"}
        if namespace := environ.get("VAULT_NAMESPACE"):
            self._headers["X-Vault-Namespace"] = namespace
        self._mount, self._name = found[1], found[2]
        described = self._ask("keys", None, _Answer[_Key])
        self._version = int(found[3] or described.latest_version)
        version = described.keys.get(self._version)
        if described.type != "ed25519" or not (
            isinstance(version, _Version) and version.public_key
        ):
            raise InputError(f"{key} in Vault is not an ed25519 key, or has no such version")
        self.public_key = PublicKey(_base64.decode(version.public_key))

    def sign(self, message: bytes) -> bytes:
        body = msgspec.json.encode({"input": message, "key_version": self._version})
        signature = self._ask("sign", body, _Answer[_Signed]).signature
        return _base64.decode(signature.rpartition(":")[2])

    def _ask(self, action: str, body: bytes | None, form: type[_Answer[D]]) -> D:
        path = f"/v1/{self._mount}{action}/{self._name}"
        status, answer = self._service.request(path, body, self._headers)
        try:
            if status == 200:
                return msgspec.json.decode(answer, type=form).data
            said = " ".join(" ".join(msgspec.json.decode(answer, type=_Errors).errors).split())
        except msgspec.DecodeError:
            said = "the answer is not Vault's"
        raise LedgerError(f"{self._service} refused {path} (status {status}) {said[:200]}".strip())

    def __repr__(self) -> str:
        return f"VaultSigner({self._mount}{self._name}@{self._version}, public={self.public_key})"
