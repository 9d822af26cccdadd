"""Is this the record that was asked for?"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from correctover_ibex._engine.call import Call, Hit
from correctover_ibex._engine.checks.relevance import ASKING_KEYS
from correctover_ibex._reading import ids
from correctover_ibex._reading.labels import labelled_values
from correctover_ibex._reading.names import words_of, words_of_tool
from correctover_ibex._reading.places import WHOLE, member
from correctover_ibex._rules.identity import FILTER_IGNORED, UNRELATED, WRONG_RECORD

Words = tuple[str, ...]

_ALIASES = {"me", "self", "current", "latest", "default", "primary", "head", "root", "all", ""}
_MAX_ID_LENGTH, _MAX_HITS = 2048, 16
_SHAPED = r"(#?[A-Za-z]{1,12}[-_]?)(\d{3,18})"
_NAMED = r"([a-z]{2,})[._]([a-z]{2,})(?:[._]?\d+)?"
_NAMING = (("name",), ("key",), ("code",))
# What stands beside a list of results, and does not make its holder a record.
_AROUND_A_LIST = frozenset(
    """count size done has more next previous page pages per cursor offset limit kind etag object ok
    status success columns fields took meta metadata info total results token links url start max
    at is last row num""".split()  # noqa: SIM905
)


def _asked_for(call: Call) -> list[tuple[Words, Any]]:
    """The words of each argument that identifies the call's subject, with its value."""
    asked = []
    for key, given in call.arguments.items():
        if (words := ids.id_words(key)) and (value := ids.as_id(given)) is not None:
            is_usable = len(str(value)) <= _MAX_ID_LENGTH and ids.spelled(value) not in _ALIASES
            if is_usable and _returns_its_subject(call, words):
                asked.append((words, value))
    return asked


def _returns_its_subject(call: Call, words: Words) -> bool:
    """A bare `id` may be a parent's: the post in `get_comments(id)` or `comment(id, text)`."""
    tool = words_of_tool(call.request.tool_name)
    if ids.makes_another(tool):
        return False
    if words == ids.PAGE_ID:  # to any other tool, it may be a cursor
        return ids.is_about(tool, words[:1])
    if words != ("id",) or not tool:
        return True
    if tool[-1].endswith("s") and tool[-1] not in ids.ABOUT_ITSELF:
        return False
    return call.role != "acts" or "update" in tool or len(call.arguments) == 1


def check(call: Call, text: bytes, path: str, data: Any) -> list[Hit]:
    """`data` is at `path` in a result whose whole text is `text`."""
    if not isinstance(data, (dict, list)):
        return []
    asked = _asked_for(call)
    if not asked and call.role not in ("fetches", "searches"):
        return []
    if asked and type(data) is dict:  # nearly always, it has each ID under the name that was asked
        asked = [(words, value) for words, value in asked if data.get("_".join(words)) != value]
        if not asked:
            return []
    record = _Record(call, text, path, data)
    if not asked:
        return list(record.against_names())
    hits = (hit for words, value in sorted(asked, key=str) for hit in record.against(words, value))
    return list(islice(hits, _MAX_HITS))


class _Record:
    def __init__(self, call: Call, text: bytes, path: str, data: Any) -> None:
        self._call, self._text, self._path, self._data = call, text, path, data
        self._tool = words_of_tool(call.request.tool_name)
        self._fields: dict[int, dict[Words, str]] = {}

    def _field(self, record: Any, words: Words) -> str | None:
        if not isinstance(record, dict):
            return None
        if (named := self._fields.get(id(record))) is None:
            keys = (k for k in reversed(record) if record[k] != "" and ids.is_id(record[k]))
            named = self._fields[id(record)] = {words_of(key): key for key in keys}
        return named.get(words)

    def against(self, words: Words, asked: Any) -> Iterator[Hit]:
        path, data = self._path, self._data
        if isinstance(data, dict) and len(data) <= 3:  # `{"order": {...}}`, `{"orders": [...]}`
            for key, value in data.items():
                is_box = len(data) == 1 or words_of(key) == words[:-1]
                if is_box and isinstance(value, (dict, list)):
                    path, data = member(path, key), value
                    break
        hits = list(self._compared(words, asked, path, data))
        yield from hits or self._deep_inside(words, asked)

    def _compared(self, words: Words, asked: Any, path: str, data: Any) -> Iterator[Hit]:
        about = ids.is_about(self._tool, words[:1] if "or" in words else words[:-1])
        if isinstance(data, list):
            key = (
                self._field(data[0], words) if data and (len(words) > 1 or len(data) == 1) else None
            )
            if key is None and about and len(data) == 1:
                yield from self._compared(words, asked, member(path, 0), data[0])
            given = [item.get(key) for item in data[:1000] if isinstance(item, dict)] if key else []
            is_absent = given and not any(v == asked or ids.same(asked, v) for v in given)
            if is_absent and not (len(data) > 1000 and ids.mentions(self._text, asked)):
                yield Hit(FILTER_IGNORED, path)
            return
        if not isinstance(data, dict):
            return
        key = self._field(data, words)
        exact = key is not None and len(words) > 1
        if key is None and about:
            key = self._field(data, words[-1:])
        if key is None:
            if about and self._names_another(asked, data):
                yield Hit(UNRELATED, path)
            yield from check_text(self._call, self._text, path)
        elif not ids.same(asked, data[key]):
            # A record may be asked for by another of its names: a key, a login, a former ID.
            aliased = ids.bare(asked) in (ids.bare(v) for v in data.values() if ids.is_id(v))
            alike = ids.spelled(asked).isdigit() == ids.spelled(data[key]).isdigit()
            aliased |= words in (("id",), ("sha",)) and ids.is_label(asked, data[key])
            if (exact and alike) or not aliased:
                yield Hit(WRONG_RECORD, member(path, key))

    def _names_another(self, asked: Any, record: dict[str, Any]) -> bool:
        """The ID spells a person's name, and the record names a person without both its parts."""
        name = re.fullmatch(_NAMED, ids.spelled(asked))
        if name is None or not any("name" in words_of(key) for key in record):
            return False
        return not all(part.encode() in self._text.lower() for part in name.groups())

    def _lone(self) -> tuple[str, Any]:
        """The one record or row inside any number of lists, and holders of lists."""
        path, data = self._path, self._data
        while True:
            if isinstance(data, list) and len(data) == 1 and isinstance(data[0], (dict, list)):
                path, data = member(path, 0), data[0]
            elif isinstance(data, dict) and (key := _holder_of_rows(data)):
                columns, held = data.get("columns"), data[key]
                path, data = member(path, key), held
                if (
                    isinstance(columns, list)
                    and isinstance(held, list)
                    and isinstance(held[0], list)
                ):
                    names = (c.get("name") if isinstance(c, dict) else c for c in columns)
                    data = [dict(zip(map(str, names), row, strict=False)) for row in held[:2]]
            else:
                return path, data

    def _deep_inside(self, words: Words, asked: Any) -> Iterator[Hit]:
        """A lone record that has another ID of the same series, and nowhere the one asked for."""
        if self._call.role not in ("fetches", "searches"):
            return
        path, data = self._lone()
        about = ids.is_about(self._tool, words[:-1]) or ids.names_no_thing(self._tool)
        if isinstance(data, list):  # a row with no column names opens with its ID
            is_row = about and len(data) > 1 and not any(isinstance(c, (dict, list)) for c in data)
            is_series = is_row and len({type(cell) for cell in data}) == 1 and type(data[0]) is int
            given = data[0] if is_row and not is_series and ids.is_id(data[0]) else None
            given = given if given and ids.shape(given) == ids.shape(asked) else None
        elif key := self._field(data, words):
            given = data[key]
        elif key := self._field(data, words[-1:]):
            given = data[key] if about or ids.share_a_prefix(asked, data[key]) else None
        else:
            return
        if given is not None and ids.is_alike(asked, given) and self._lacks(asked, given):
            yield Hit(UNRELATED, path)

    def _lacks(self, asked: Any, given: Any) -> bool:
        return not ids.same(asked, given) and not ids.mentions(self._text, asked)

    def against_names(self) -> Iterator[Hit]:
        """`get_invoice(invoice)` and `get_pod(name)` identify their subject without the word ID."""
        tool = self._tool
        if not tool or ids.makes_another(tool) or "list" in tool:
            return
        for name, given in self._call.arguments.items():
            words = words_of(name)
            is_thing = ids.is_about(tool, words) and name not in ASKING_KEYS
            is_name = words in _NAMING or (words[-1:] in _NAMING and ids.is_about(tool, words[:-1]))
            asked = ids.as_id(given) if is_thing or is_name else None
            if asked is None or ids.spelled(asked) in _ALIASES or not ids.is_handle(asked):
                continue
            path, data = self._lone()
            if isinstance(data, dict) and isinstance(data.get("metadata"), dict) and is_name:
                path, data = member(path, "metadata"), data["metadata"]
            others = [(*words, "id"), ("id",), ("number",)] if is_thing else [words[-1:]]
            key = next(filter(None, (self._field(data, w) for w in (words, *others))), None)
            if key is None or not ids.is_handle(data[key]) or not self._lacks(asked, data[key]):
                continue
            is_number = str(asked).isdigit() and key != name  # a year, say, and not the ID
            if is_number and len(str(asked)) != len(str(data[key])):
                continue
            if ids.is_alike(asked, data[key]) and ids.shape(asked) == ids.shape(data[key]):
                yield Hit(WRONG_RECORD, member(path, key))
            elif is_name and str(asked).islower() and str(data[key]).islower():
                yield Hit(UNRELATED, member(path, key))


def _holder_of_rows(data: dict[str, Any]) -> str | None:
    """The one member that holds results, in an object that is no record itself."""
    if len(data) > 8:
        return None
    held = [
        k for k, v in data.items() if v and isinstance(v, list) and isinstance(v[0], (dict, list))
    ]
    held = [key for key in held if key not in ("columns", "fields", "links")]
    own = [key for key in data if not _AROUND_A_LIST.issuperset(words_of(key)) or key in held]
    if not held and len(own) == 1 and isinstance(data[own[0]], dict):
        return own[0]
    is_sum = held and data.get("total", len(data[held[0]])) != len(data[held[0]])
    return held[0] if len(held) == 1 and own == held and not is_sum else None


def check_text(call: Call, text: bytes, path: str | None) -> list[Hit]:
    """A lookup of ORD-1001 whose answer names ORD-2002, and never ORD-1001."""
    if len(call.arguments) != 1 or call.role != "fetches":
        return []
    if not (found := _asked_for(call)):
        return []
    shape = re.fullmatch(_SHAPED, str(found[0][1]))
    if shape is None or shape[2].encode() in text:
        return []
    sibling = rb"%s\d{%d}\b" % (re.escape(shape[1].encode()), len(shape[2]))
    return [Hit(UNRELATED, path or WHOLE)] if re.search(sibling, text) else []


def check_labels(call: Call, text: bytes, path: str | None) -> list[Hit]:
    """A lookup of order 7 whose answer says `order_id: 8` or `Order 8`, and never 7."""
    if call.role in ("runs", "prints") or len(found := _asked_for(call)) != 1:
        return []
    [(words, asked)] = found
    if call.role == "acts" and len(call.arguments) > 1:
        return []
    labels = {"".join(words)}
    if ids.is_about(words_of_tool(call.request.tool_name), words[:-1]):
        labels |= {words[-1], f"{words[-2]}#"}
    given = [
        value
        for place, (label, value) in enumerate(labelled_values(text))
        # A label in another script, such as 会員ID, is the record's own only if it comes first.
        if label in labels or (place == 0 and "".join(filter(str.isascii, label)) in labels)
    ]
    is_shown = any(ids.same(asked, value) for value in given)
    if is_shown or not any(ids.is_alike(asked, value) for value in given):
        return []
    return [] if ids.mentions(text, asked) else [Hit(UNRELATED, path or WHOLE)]
