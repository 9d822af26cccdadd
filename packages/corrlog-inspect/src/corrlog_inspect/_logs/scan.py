"""A log, read once and reduced to its header and a row for each sample."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

from inspect_ai.log import read_eval_log

from counterfoil_core import InputError
from counterfoil_core.merkle import Tree, leaf_hash

from .._model.attempt import Attempt
from .._model.figures import MAX_FIGURES, Counts, figures_of, is_scored, planned_samples
from .._model.header import header_parts, salted
from .._model.remark import Remark
from .._model.rows import Row, Salts, score_values, whole_row
from .._model.values import Json, digest, short
from .files import member_name, read_log
from .finding import reading
from .shelf import Shelf

# Between two samples, SQLite falls out of the processor's caches.
_ROWS_AT_ONCE = 32


class Logged(NamedTuple):
    """What is kept of a sample beside its row. `key` opens the lock of its signed row."""

    row: Row
    key: str
    scores: Json
    metadata: Json

    @property
    def values(self) -> Json:
        return score_values({"scores": self.scores})


class Scan:
    """With `rows_only`, its `samples` have no scores or metadata."""

    def __init__(self, name: str, shelf: Shelf, *, rows_only: bool = False) -> None:
        self.name = name
        self.shelf = shelf
        self.group = secrets.token_hex(8)
        self.size = 0
        self.misfiled: list[Row] = []
        self._rows_only = rows_only
        self._scored = self._errored = self._keys = 0
        self._unshelved: list[tuple[Row, object]] = []
        with reading(name):
            self.contents = read_log(name, self._add)
            self._shelve()
            self.header = self.contents.header
            spec = self.header["eval"]
            if not spec.get("eval_id"):
                # Inspect works one out for a log from before there were any.
                spec["eval_id"] = self._inspects_attempt.eval_id
            self.attempt = Attempt.of(spec)
            self.status = str(self.header.get("status", "started"))
            self.merged = "shards" in spec
            self.every_figure = figures_of(self.header.get("results"))
            self.figures = self.every_figure[:MAX_FIGURES]
            self.parts = header_parts(self.header)
            planned = planned_samples(self.header)
        self.counts = Counts.of(planned, self._scored, self._errored)

    def samples(self) -> Iterator[Logged]:
        return (Logged(row, *extra) for row, extra in self.shelf.each(self.group))

    def leaves(self) -> Iterator[bytes]:
        return (leaf_hash(bytes.fromhex(text)) for text in self.shelf.digests(self.group))

    @cached_property
    def root(self) -> str:
        tree = Tree()
        for leaf in self.leaves():
            tree.add(leaf)
        return tree.root().hex()

    @cached_property
    def data(self) -> str:
        """A digest of what the dataset gave the log's samples, equal for any run on that data."""
        whole = sha256()
        for question in self.shelf.questions(self.group):
            whole.update(question.encode())
        return whole.hexdigest()

    def digests(self, salt: str) -> dict[str, str]:
        """A digest of each part of the header, and of each reduction."""
        reductions = {f"reductions[{n}]": text for n, text in enumerate(self.contents.reductions)}
        return salted(self.parts, salt) | salted(reductions, self._with_every_key(salt))

    def layout(self, salt: str) -> str | None:
        layout = self.contents.layout
        return layout and short(digest(self._with_every_key(salt), "layout", layout))

    def remark(self, cause: str, message: str, row: Row | None = None, *fields: str) -> Remark:
        sample, epoch = (row.id, row.epoch) if row else (None, None)
        return Remark(cause, message, self.name, sample, epoch, fields)

    def _with_every_key(self, salt: str) -> str:
        """These parts repeat the samples' text, so redacting any sample must take their salt."""
        return f"{salt}{self._keys:x}"

    @cached_property
    def _inspects_attempt(self) -> Attempt:
        return Attempt.of(dict(read_eval_log(self.name, header_only=True).eval))

    def _shelve(self) -> None:
        for row, extra in self._unshelved:
            self.shelf.put(self.group, row, extra)
        self._unshelved.clear()

    def _add(self, sample: Json, member: str | None) -> None:
        if "scores" not in sample and "score" in sample:
            raise InputError(f"{self.name} has an old form; run `inspect log convert` on it first")
        salts = Salts.of(sample)
        task_id = "" if sample.get("uuid") else self._inspects_attempt.task_id
        row = whole_row(sample, task_id, salts)
        kept = {} if self._rows_only else sample
        extra = [salts.lock, kept.get("scores") or {}, kept.get("metadata") or {}]
        self._unshelved.append((row, extra))
        if len(self._unshelved) == _ROWS_AT_ONCE:
            self._shelve()
        self.size += 1
        self._errored += row.errored
        self._scored += not row.errored and is_scored(score_values(sample))
        self._keys += int(salts.lock, 16)
        if member and member != member_name(sample):
            self.misfiled.append(row)


@contextmanager
def scanned(names: list[str], on_log: Callable[[str], None] | None = None) -> Iterator[list[Scan]]:
    """The logs, with the earliest attempt first, a rescored copy after it and merges last."""
    with closing(Shelf()) as shelf:
        scans = []
        for name in names:
            if on_log:
                on_log(name)
            scans.append(Scan(name, shelf))
        yield sorted(scans, key=lambda s: (s.merged, s.attempt.created, len(s.figures), s.name))
