"""Where `export`, `report` and `prove` write: all or nothing, and never over the evidence."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from .._errors import InputError
from .._keys.secret import SigningKey
from .._stores.disk import sync_file, sync_folder
from .._stores.file import beside
from .._stores.locations import open_store
from ..wording import printable

STDOUT = Path("-")
_COMPANIONS = (".witnessed", ".checkpoint")


class Output:
    """A file, or stdout for `-`. `inputs` are the key and checkpoint files that the run reads."""

    def __init__(self, path: Path, ledger: str, inputs: Iterable[str | Path]) -> None:
        self.path = None if path == STDOUT else path.expanduser()
        with closing(open_store(ledger)) as store:
            self.source = store.location
        self._inputs = [os.path.expanduser(item) for item in inputs]

    @contextmanager
    def draft(self, *, with_checkpoint: bool = False, private: bool = False) -> Iterator[Path]:
        """A file to fill, which becomes the output only if the block ends without an error.

        With `with_checkpoint`, the checkpoints beside the draft, or the lack of them, go too.
        A `private` file can be read by its owner alone.
        """
        from tempfile import TemporaryDirectory

        if self.path is None:
            self._check_stdout()
            with TemporaryDirectory() as folder:
                yield Path(folder, "draft")
                _print_file(Path(folder, "draft"))
            return
        # The checkpoint goes first: a crash between the two then cannot leave a copy without it.
        suffixes = (*_COMPANIONS, "") if with_checkpoint else ("",)
        targets = {suffix: self._checked(Path(f"{self.path}{suffix}")) for suffix in suffixes}
        try:
            drafts = TemporaryDirectory(prefix=".counterfoil-", dir=targets[""].parent)
        except OSError as error:
            raise InputError(f"cannot write {self.path}: {error.strerror}") from None
        with drafts as folder:
            yield Path(folder, "draft")
            for suffix, target in targets.items():
                _move(Path(folder, "draft" + suffix), target, private)

    def _checked(self, path: Path) -> Path:
        target = Path(os.path.realpath(path))
        # A file put where the ledger has no checkpoint yet would be read as its checkpoint.
        evidence = (self.source, *(beside(self.source, suffix) for suffix in _COMPANIONS))
        if any(_same_file(target, file) for file in evidence):
            raise InputError(f"{path} is the ledger or its checkpoint; write somewhere else")
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a regular file; name one, or - for stdout")
        if any(_same_file(target, other) for other in self._inputs):
            raise InputError(f"{path} is a key or checkpoint of this run; write somewhere else")
        if _holds_a_key(target):
            raise InputError(f"{path} holds a key, and a key is never overwritten")
        return target

    def _check_stdout(self) -> None:
        with suppress(OSError):
            if os.path.samestat(os.fstat(sys.stdout.fileno()), os.stat(self.source)):
                raise InputError("stdout is the ledger itself; write somewhere else")


def _holds_a_key(path: Path) -> bool:
    try:
        SigningKey.load(path)
    except InputError:
        return False
    return True


def _same_file(target: Path, other: str) -> bool:
    if target.exists() and os.path.exists(other):
        return target.samefile(other)
    return str(target) == os.path.realpath(other)


def _move(draft: Path, target: Path, private: bool) -> None:
    if not draft.exists():
        target.unlink(missing_ok=True)
        return
    with draft.open("rb+") as file:
        sync_file(file.fileno())
    if private:
        draft.chmod(0o600)
    elif target.exists():
        shutil.copymode(target, draft)
    draft.replace(target)
    sync_folder(str(target))


def _print_file(path: Path) -> None:
    with path.open("rb") as file:
        if not sys.stdout.isatty():
            shutil.copyfileobj(file, sys.stdout.buffer)
            return
        for line in file:
            print(printable(line.decode("utf-8-sig", "backslashreplace").rstrip("\r\n")))
