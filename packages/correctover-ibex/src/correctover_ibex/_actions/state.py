"""What a run remembers: keyed digests of values, counters, and its latest calls."""

import os
import threading
from collections import defaultdict
from hashlib import blake2b
from typing import Any, Protocol

MAX_MARKS = 500_000
MAX_RECENT = 30_000


class RunState(Protocol):
    """Keys and marked values arrive in the clear, and a store that lasts keeps only keyed digests
    of them. What is stored under them is small JSON data that holds none of a call's content.
    """

    def __enter__(self) -> object:
        """Shut out every other user of the run. Not nested. All but `digest` is called inside."""

    def __exit__(self, *error: Any) -> object: ...

    def digest(self, text: str) -> str:
        """32 hex digits that only the run's secret gives, the same in each process."""

    def get(self, key: str) -> Any:
        """What was put, or None."""

    def put(self, key: str, value: Any, *, lasting: bool = False) -> None:
        """Of the values that are not lasting, only the MAX_RECENT put last need be kept."""

    def drop(self, key: str) -> None: ...

    def mark(self, kind: str, values: set[str], source: str) -> None:
        """Note where values were seen. A value keeps its first source."""

    def source(self, kind: str, value: str) -> str | None: ...

    def marks(self) -> int:
        """How many values are marked, of all kinds."""


class MemoryState:
    """The state of a run that lives in one process."""

    def __init__(self, secret: bytes | None = None) -> None:
        self._lock = threading.Lock()
        self._keyed = blake2b(secret or os.urandom(32), digest_size=16)
        self._lasting: dict[str, Any] = {}
        self._recent: dict[str, Any] = {}
        self._older: dict[str, Any] = {}
        # Python's own hash of a text is keyed, and makes a long word cost what a short one does.
        self._marks: defaultdict[str, dict[int, str]] = defaultdict(dict)

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *error: Any) -> None:
        self._lock.release()

    def digest(self, text: str) -> str:
        keyed = self._keyed.copy()
        keyed.update(text.encode("utf-8", "surrogatepass"))
        return keyed.hexdigest()

    def get(self, key: str) -> Any:
        if key in self._lasting:
            return self._lasting[key]
        return self._recent[key] if key in self._recent else self._older.get(key)

    def put(self, key: str, value: Any, *, lasting: bool = False) -> None:
        if lasting:
            self._lasting[key] = value
            return
        self._recent[key] = value
        if len(self._recent) >= MAX_RECENT:
            self._older, self._recent = self._recent, {}

    def drop(self, key: str) -> None:
        for values in (self._recent, self._older, self._lasting):
            values.pop(key, None)

    def mark(self, kind: str, values: set[str], source: str) -> None:
        marks = self._marks[kind]
        marks.update(dict.fromkeys(set(map(hash, values)).difference(marks), source))

    def source(self, kind: str, value: str) -> str | None:
        return self._marks[kind].get(hash(value))

    def marks(self) -> int:
        return sum(map(len, self._marks.values()))
