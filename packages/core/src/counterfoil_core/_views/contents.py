"""The content that receipts vouch for, fetched for a view."""

from typing import Any

from .._errors import EvidenceError, InputError
from ..content import ContentFolder
from .text import name

_ABSENT = "Not in the folder: it was erased, or is kept elsewhere."
_CHANGED = "NOT SHOWN: it was changed after its receipt was signed."


class Contents:
    """`changed` lists the lines whose content does not match."""

    def __init__(self, folder: str) -> None:
        self._folder = ContentFolder(folder)
        if not self._folder.path.is_dir():
            raise InputError(f"--content takes a folder, and {folder} is none")
        self.changed: list[int] = []
        self.shown = 0

    def of(self, line: int, record: dict[str, Any]) -> dict[str, str]:
        """Masked text by the name of its part, or else what became of it."""
        metadata = record.get("metadata", {})
        digest = name(metadata.get("content"))
        if not digest.startswith("sha256:"):
            return {}
        try:
            parts = self._folder.read(name(metadata.get("run_id")), digest)
        except EvidenceError:
            self.changed.append(line)
            return {"content": _CHANGED}
        if parts is None:
            return {"content": _ABSENT}
        self.shown += 1
        return parts
