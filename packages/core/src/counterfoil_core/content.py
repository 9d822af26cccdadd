"""A private folder for what receipts leave out, such as a call's input and output.

Each file is named by the digest of its bytes, which hold a random salt. A receipt that carries the
digest as `metadata.content` therefore vouches for the file, and confirms no guess at it.
"""

import os
import re
import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import orjson

from ._errors import EvidenceError, InputError, LedgerError
from ._format.lossless import lossless
from ._stores.disk import make_folder, sync_file, sync_folder

__all__ = ["ContentFolder"]

_DIGEST = re.compile(r"sha256:([0-9a-f]{64})")
_LONGEST_SHOWN = 100_000
_LONGEST_ON_ONE_LINE = 100
_MAX_FILE_BYTES = 256 * 1024 * 1024

Mask = Callable[[str], str]


class ContentFolder:
    """Content, run by run. Only the user who wrote it can read it. `None` stands for no run."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        if not os.fspath(path):
            raise InputError("the content folder's path is empty")
        self.path = Path(path).expanduser().absolute()

    def keep(self, run_id: str | None, parts: Mapping[str, object], *, mask: Mask) -> str:
        """Store values under their names, and give the digest for the receipt.

        `mask` takes text and returns it with its credentials hidden. The values are stored whole,
        and beside them the masked text, which is all that `read` gives.
        """
        values = {name: lossless(value) for name, value in parts.items()}
        try:
            whole = orjson.Fragment(orjson.dumps(values))
        except TypeError:
            raise InputError("this content is nested too deeply to keep") from None
        shown = {name: _shown(value, mask) for name, value in values.items()}
        data = orjson.dumps({"salt": os.urandom(32).hex(), "shown": shown, "values": whole})
        if len(data) > _MAX_FILE_BYTES:
            raise InputError(f"this content is over the limit of {_MAX_FILE_BYTES:,} bytes")
        name, folder = sha256(data).hexdigest(), self._folder_of(run_id)
        try:
            if not folder.is_dir():
                make_folder(str(self.path), 0o700)
                make_folder(str(folder), 0o700)
            with open(path := folder / f"{name}.json", "xb", opener=_privately) as file:
                file.write(data)
                file.flush()
                # Half a file after a crash would look like tampering.
                sync_file(file.fileno())
            sync_folder(str(path))
        except OSError as error:
            raise LedgerError(f"cannot keep content in {self.path}: {error.strerror}") from error
        return f"sha256:{name}"

    def read(self, run_id: str | None, digest: str) -> dict[str, str] | None:
        """The masked text of each part, or None if it is not here.

        Raises `EvidenceError` if the file is not the one that `digest` stands for.
        """
        if not (named := _DIGEST.fullmatch(digest)):
            return None
        path = self._folder_of(run_id) / f"{named[1]}.json"
        if not path.is_file():
            return None
        with path.open("rb") as file:
            data = file.read(min(path.stat().st_size, _MAX_FILE_BYTES) + 1)
        if sha256(data).hexdigest() == named[1]:
            with suppress(ValueError, TypeError, KeyError, AttributeError):
                return {name: str(text) for name, text in orjson.loads(data)["shown"].items()}
        raise EvidenceError("the content is not what its receipt was signed for", "content-changed")

    def erase(self, run_id: str | None) -> int:
        """Delete a run's content, and say how many files that was. No ledger is touched."""
        folder = self._folder_of(run_id)
        if not folder.is_dir():
            return 0
        files = sum(1 for _ in folder.iterdir())
        shutil.rmtree(folder)
        return files

    def _folder_of(self, run_id: str | None) -> Path:
        if not run_id:
            return self.path / "no-run"
        # A run's ID may be any text, and so cannot be a folder's name.
        return self.path / sha256(run_id.encode(errors="backslashreplace")).hexdigest()[:32]


def _privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _shown(value: Any, mask: Mask) -> str:
    # Each string is masked before JSON escapes it, and the whole again for `"password": "…"`.
    masked = _masked(value, mask)
    if isinstance(masked, str):
        text = masked
    else:
        text = mask(orjson.dumps(masked, option=orjson.OPT_INDENT_2).decode())
        if len(text) <= _LONGEST_ON_ONE_LINE:
            text = re.sub(r"\n *", " ", text)
    if len(text) > _LONGEST_SHOWN:
        return f"{text[:_LONGEST_SHOWN]}\n[{len(text) - _LONGEST_SHOWN:,} more characters]"
    return text


def _masked(value: Any, mask: Mask) -> Any:
    match value:
        case str():
            return mask(value)
        case list():
            return [_masked(item, mask) for item in value]
        # In hex, a credential would pass the mask and still be there to read.
        case {"$counterfoil": ["bytes", spelled]}:
            return mask(bytes.fromhex(spelled).decode(errors="replace"))
        case {"$counterfoil": ["text", spelled]}:
            return mask(bytes.fromhex(spelled).decode("utf-16-be", "replace"))
        case dict():
            return {mask(name): _masked(item, mask) for name, item in value.items()}
    return value
