"""Rows in a temporary file, so that memory does not grow with the number of samples."""

import sqlite3
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from .._model.rows import Row
from .._model.values import decoded, spelled

_row = msgspec.json.Decoder(Row).decode


class Shelf:
    """Named groups of rows. Each row may have any JSON beside it, as its `extra`."""

    def __init__(self) -> None:
        # With no name, SQLite uses a private file, which it creates only once its cache is full.
        self._db = sqlite3.connect("")
        self._db.executescript(
            """
            PRAGMA journal_mode = OFF;
            CREATE TABLE rows (grp TEXT, uuid TEXT, slot TEXT, digest TEXT, row TEXT, extra TEXT);
            CREATE INDEX by_uuid ON rows (uuid, grp);
            CREATE INDEX by_slot ON rows (grp, slot);
            """
        )

    def put(self, group: str, row: Row, extra: object = None) -> None:
        text = msgspec.json.encode(row).decode()
        values = (group, row.uuid, row.slot, row.digest, text, spelled(extra))
        self._db.execute("INSERT INTO rows VALUES (?, ?, ?, ?, ?, ?)", values)

    def inherit(self, group: str, base: str) -> None:
        """Add the rows of `base` for the samples that `group` lacks."""
        self._db.execute(
            f"INSERT INTO rows SELECT :other, uuid, slot, digest, row, extra {_LACKING}",
            {"group": base, "other": group},
        )

    def get(self, group: str, uuid: str) -> Row | None:
        return next(self._rows("FROM rows WHERE uuid = ? AND grp = ?", (uuid, group)), None)

    def extras(self, group: str, uuid: str) -> list[Any]:
        found = self._db.execute("SELECT extra FROM rows WHERE uuid = ? AND grp = ?", (uuid, group))
        return [decoded(extra) for (extra,) in found]

    def in_slot(self, group: str, slot: str) -> list[Row]:
        return list(self._rows("FROM rows WHERE grp = ? AND slot = ?", (group, slot)))

    def groups_with(self, uuid: str) -> list[str]:
        """In the order in which their rows came."""
        found = self._db.execute("SELECT grp FROM rows WHERE uuid = ? ORDER BY rowid", (uuid,))
        return [group for (group,) in found]

    def each(self, group: str) -> Iterator[tuple[Row, Any]]:
        found = self._db.execute("SELECT row, extra FROM rows WHERE grp = ?", (group,))
        return ((_row(text), decoded(extra)) for text, extra in found)

    def rows(self, group: str) -> Iterator[Row]:
        return self._rows("FROM rows WHERE grp = ?", (group,))

    def lacking(self, group: str, other: str) -> Iterator[Row]:
        """The rows of `group` for samples that `other` does not have."""
        return self._rows(_LACKING, {"group": group, "other": other})

    def twins(self, group: str) -> Iterator[Row]:
        """One row for each slot, and for each uuid, that a group has more than once."""
        for column in ("slot", "uuid"):
            query = f"FROM rows WHERE grp = ? GROUP BY {column} HAVING count(*) > 1"
            yield from self._rows(query, (group,))

    def finished(self, group: str) -> Iterator[str]:
        """The uuid of each sample without an error."""
        query = "SELECT uuid FROM rows WHERE grp = ? AND NOT json_extract(row, '$.errored')"
        return (uuid for (uuid,) in self._db.execute(query, (group,)))

    def digests(self, group: str) -> Iterator[str]:
        found = self._db.execute("SELECT digest FROM rows WHERE grp = ? ORDER BY 1", (group,))
        return (digest for (digest,) in found)

    def count(self, group: str) -> int:
        return int(
            *self._db.execute("SELECT count(*) FROM rows WHERE grp = ?", (group,)).fetchone()
        )

    def questions(self, group: str) -> Iterator[str]:
        """In order, and each once for all the epochs of its sample."""
        query = f"SELECT DISTINCT {_QUESTION}, json_extract(row, '$.id') FROM rows WHERE grp = ?"
        return (question for question, _ in self._db.execute(f"{query} ORDER BY 1", (group,)))

    def count_other_questions(self, group: str, others: Sequence[str]) -> int:
        """How many rows of `group` have a question that none of the `others` has."""
        query = f"""
            SELECT count(*) FROM rows WHERE grp = ? AND {_QUESTION} NOT IN
            (SELECT {_QUESTION} FROM rows WHERE grp IN (SELECT value FROM json_each(?)))
        """
        return int(*self._db.execute(query, (group, spelled(others))).fetchone())

    def close(self) -> None:
        self._db.close()

    def _rows(self, source: str, values: tuple[str, ...] | dict[str, str]) -> Iterator[Row]:
        return (_row(text) for (text,) in self._db.execute(f"SELECT row {source}", values))


_QUESTION = "json_extract(row, '$.question')"
_LACKING = """
    FROM rows AS own WHERE grp = :group
    AND NOT EXISTS (SELECT 1 FROM rows WHERE uuid = own.uuid AND grp = :other)
"""
