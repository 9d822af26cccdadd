"""Changes to a user's files: all are worked out first, and each is written whole or not at all."""

import os
import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from counterfoil_core import InputError


@dataclass
class Edit:
    """The new text of one file, and what differs, in lines that quote none of the user's values."""

    path: Path
    text: str
    changes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    owns_folder: bool = False
    """The folder goes with its last file."""

    def write(self) -> None:
        target = self.path.resolve()  # settings are often a link into a folder of dotfiles
        if self.text.strip() in ("", "{}") and not self.path.is_symlink():
            target.unlink(missing_ok=True)
            if self.owns_folder:
                with suppress(OSError):
                    target.parent.rmdir()
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
        try:
            with open(descriptor, "w", encoding="utf-8", newline="") as file:
                file.write(self.text)
                file.flush()
                os.fsync(descriptor)
            if target.exists():
                shutil.copymode(target, draft)
            os.replace(draft, target)
        finally:
            Path(draft).unlink(missing_ok=True)


def text_in(path: Path) -> str:
    """A file's text with its line ends as they are; empty if there is no file."""
    try:
        return path.read_bytes().decode("utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; nothing was changed") from None
