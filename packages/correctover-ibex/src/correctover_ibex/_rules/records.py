"""Identity: is this the record that was asked for?"""

import re
from functools import lru_cache
from typing import Any

from correctover_ibex._engine.call import Call
from correctover_ibex._engine.wrappers import Layer
from correctover_ibex._model.rule import Rule
from correctover_ibex._reading.labels import labelled_values
from correctover_ibex._reading.places import WHOLE, member
from correctover_ibex._reading.roles import Role, words_of
from correctover_ibex._rules.identity import ASKING_KEYS, ECHO

RULES = [
    WRONG_RECORD := Rule(
        "identity.wrong_record", "The record's ID is not the one that was asked for."
    ),
    UNRELATED := Rule(
        "identity.unrelated_record",
        "The record does not show the ID that was asked for, and seems to be another's.",
        "escalate",
    ),
    FILTER_IGNORED := Rule(
        "identity.filter_ignored",
        "A list was asked for by ID, and every record in it has another.",
        "escalate",
    ),
]

_ID_WORDS = {"id", "uuid", "guid", "number", "sku", "isbn", "doi", "email", "username", "login"}
_ID_WORDS |= {"ticker", "symbol", "slug", "reference", "vin", "iban", "asin", "sha", "pmid"}
_ID_WORDS |= {"iid", "gid", "sid"}
_NOT_THE_SUBJECT = {"page", "request", "session", "trace", "correlation", "after", "before", "new"}
_NOT_THE_SUBJECT |= {"since", "start", "max", "min", "next", "last", "line", "exclude"}
_PAGE_ID = ("page", "id")
_CHANGE_REQUESTS = (("pull", "request"), ("merge", "request"))
_MAKES_ANOTHER = {"create", "add", "new", "copy", "clone", "fork", "duplicate", "reply", "retry"}
_MAKES_ANOTHER |= {"next", "previous", "parent", "similar", "related", "rerun", "search"}
_MAKES_ANOTHER |= {"recommend", "recommendations", "followers", "following", "friends", "children"}
_ABOUT_ITSELF = {"details", "detail", "info", "information", "by", "status", "record", "data"}
_ABOUT_ITSELF |= {"profile", "metadata", "request"}
# `book_flight` returns a booking, under the booking's own ID.
_YIELDS_A_RECORD = {
    "book",
    "reserve",
    "buy",
    "purchase",
    "order",
    "pay",
    "refund",
    "charge",
    "ship",
}
_YIELDS_A_RECORD |= {"send", "submit", "start", "run", "trigger", "schedule", "invite", "export"}
_ALIASES = {"me", "self", "current", "latest", "default", "primary", "head", "root", "all", ""}
_MAX_IDS, _MAX_ID_LENGTH, _LONG_ID, _UUID_DIGITS = 16, 2048, 8, 32
_PUNCTUATION = re.compile(r"[\W_]+")
_SHAPED = re.compile(r"(#?[A-Za-z]{1,12}[-_]?)(\d{3,18})")
_NAMED = re.compile(r"([a-z]{2,})[._]([a-z]{2,})(?:[._]?\d+)?")


@lru_cache(maxsize=4096)
def _id_words(key: str) -> tuple[str, ...]:
    """The words of an argument's name, if it identifies the subject of the call."""
    words = words_of(key)
    is_record = words == _PAGE_ID or words[:-1] in _CHANGE_REQUESTS
    if not words or not (is_record or _NOT_THE_SUBJECT.isdisjoint(words)):
        return ()
    is_key = words[-1] == "key" and words[0] in ("issue", "ticket", "project")
    is_key = is_key or words[-1].endswith(("号", "號", "번호"))  # "number", as in 订单号
    is_key = is_key or words[1:] == ("no",)
    return words if is_key or words[-1] in _ID_WORDS or _leads_with_id(words) else ()


def _leads_with_id(words: tuple[str, ...]) -> bool:
    """`id_cliente`, as the Romance languages have it; `id_type` names no record."""
    return len(words) == 2 and words[0] == "id" and words[1] not in ("type", "token", "list")


def _is_id(value: object) -> bool:
    return type(value) in (str, int) or (type(value) is float and value.is_integer())


def _spelled(value: object) -> str:
    return str(int(value) if type(value) is float and value.is_integer() else value).casefold()


def _bare(value: object) -> str:
    return _PUNCTUATION.sub("", _spelled(value)).lstrip("0")


def _same(asked: object, given: object) -> bool:
    """Equal but for case, punctuation, a prefix (`ORD-7`), a suffix (`AAPL.O`) or a longer hash."""
    short, long = sorted((_spelled(asked), _spelled(given)), key=len)
    if _bare(short) == _bare(long):
        return True
    if len(short) >= _UUID_DIGITS and _bare(short) and _bare(short) in _bare(long):
        return True  # a UUID within a link, which may drop its hyphens
    if long.startswith(short):
        is_hash = re.fullmatch(r"[0-9a-f]{7,}", short) and not short.isdigit()
        return bool(is_hash) or long[len(short)] in ".:"
    if not long.endswith(short):
        return False
    before = long[-len(short) - 1]
    return not before.isalnum() or (before.isalpha() and short.isdigit())


def _is_label(asked: object, given: object) -> bool:
    """A word such as `main`, which stands for whatever ID it points at."""
    return bool(re.fullmatch(r"[a-z/]+", str(asked)) and re.search(r"\d", str(given)))


def _is_about(tool: str, entity: tuple[str, ...]) -> bool:
    """`get_order_details` is about an order; `get_order_customer` is not."""
    words = words_of(tool)
    if not entity or entity[-1] not in words:
        return False
    at = words.index(entity[-1])
    if at and words[at - 1] in _YIELDS_A_RECORD:
        return False
    following = words[at + 1 :]
    return not following or following[0] in _ABOUT_ITSELF


def _returns_its_subject(call: Call, words: tuple[str, ...]) -> bool:
    """A bare `id` may be a parent's: the post in `get_comments(id)` or `comment(id, text)`."""
    tool = words_of(call.request.tool_name)
    if not _MAKES_ANOTHER.isdisjoint(tool):
        return False
    if words == _PAGE_ID:  # to any other tool, it may be a cursor
        return _is_about(call.request.tool_name, words[:1])
    if words != ("id",) or not tool:
        return True
    if tool[-1].endswith("s") and tool[-1] not in _ABOUT_ITSELF:
        return False
    return call.role is not Role.ACTS or "update" in tool or len(call.request.tool_input) == 1


def check(call: Call, layer: Layer) -> None:
    arguments = call.request.tool_input
    if not isinstance(arguments, dict):
        return
    if arguments == call.data and not ASKING_KEYS.isdisjoint(arguments):
        call.flag(ECHO)
    path, data = layer
    keys = [key for key, asked in arguments.items() if _id_words(key) and _is_id(asked)]
    # Each ID costs a pass over the record. A proof sorts the arguments, so this does too.
    for key in sorted(keys)[:_MAX_IDS]:
        words, asked = _id_words(key), arguments[key]
        if (type(data) is dict and data.get(key) == asked) or len(str(asked)) > _MAX_ID_LENGTH:
            continue
        if _returns_its_subject(call, words) and _spelled(asked) not in _ALIASES:
            _check_id(call, words, asked, *_unboxed(path, data, words))


def _unboxed(path: str, data: Any, words: tuple[str, ...]) -> tuple[str, Any]:
    """The record in `{"order": {...}}`, and the list in `{"orders": [...]}`."""
    if isinstance(data, dict):
        for key, value in data.items():
            named = words_of(str(key)) == words[:-1] and len(data) <= 3
            if isinstance(value, dict | list) and (named or len(data) == 1):
                return member(path, key), value
    return path, data


def _field(record: Any, words: tuple[str, ...]) -> str | None:
    if isinstance(record, dict):
        for key, value in record.items():
            if isinstance(key, str) and _is_id(value) and value != "" and words_of(key) == words:
                return key
    return None


def _check_id(call: Call, words: tuple[str, ...], asked: object, path: str, data: Any) -> None:
    about = _is_about(call.request.tool_name, words[:1] if "or" in words else words[:-1])
    if isinstance(data, list):
        key = _field(data[0], words) if data and (len(words) > 1 or len(data) == 1) else None
        if key is None and about and len(data) == 1:
            _check_id(call, words, asked, member(path, 0), data[0])
        given = [item.get(key) for item in data[:1000] if isinstance(item, dict)] if key else []
        if given and not any(value == asked or _same(asked, value) for value in given):
            call.flag(FILTER_IGNORED, path)
        return
    if not isinstance(data, dict):
        return
    key = _field(data, words)
    exact = key is not None and len(words) > 1
    if key is None and about:
        key = _field(data, words[-1:])
    if key is None:
        if about and _names_another(call, asked, data):
            call.flag(UNRELATED, path)
        check_text(call, call.text, path)
    elif not _same(asked, data[key]):
        # A record may be asked for by another of its names: a key, a login, a former ID.
        aliased = any(_is_id(value) and _bare(value) == _bare(asked) for value in data.values())
        alike = _spelled(asked).isdigit() == _spelled(data[key]).isdigit()
        aliased = aliased or (words in (("id",), ("sha",)) and _is_label(asked, data[key]))
        if (exact and alike) or not aliased:
            call.flag(WRONG_RECORD, member(path, key))


def _names_another(call: Call, asked: object, record: dict[Any, Any]) -> bool:
    """The ID spells a person's name, and the record names a person without both its parts."""
    name = _NAMED.fullmatch(_spelled(asked))
    if name is None or not any("name" in words_of(str(key)) for key in record):
        return False
    text = call.text.lower()
    return not all(part.encode() in text for part in name.groups())


def check_text(call: Call, text: bytes, path: str | None) -> None:
    """A lookup of ORD-1001 whose answer names ORD-2002, and never ORD-1001."""
    arguments = call.request.tool_input
    if not isinstance(arguments, dict) or len(arguments) != 1:
        return
    [(key, asked)] = arguments.items()
    if not (_id_words(key) and isinstance(asked, str) and (shape := _SHAPED.fullmatch(asked))):
        return
    if call.role is not Role.FETCHES or not _returns_its_subject(call, _id_words(key)):
        return
    sibling = rb"%s\d{%d}\b" % (re.escape(shape[1].encode()), len(shape[2]))
    if shape[2].encode() not in text and re.search(sibling, text):
        call.flag(UNRELATED, path or WHOLE)


def check_labels(call: Call, text: bytes, path: str | None) -> None:
    """A lookup of order 7 whose answer says `order_id: 8` or `Order 8`, and never 7."""
    arguments = call.request.tool_input
    keys = list(filter(_id_words, arguments)) if isinstance(arguments, dict) else []
    if len(keys) != 1 or call.role in (Role.RUNS, Role.PRINTS):
        return
    words, asked = _id_words(keys[0]), arguments[keys[0]]
    is_lookup = (len(arguments) == 1 or call.role is not Role.ACTS) and _is_id(asked)
    if not is_lookup or len(str(asked)) > _MAX_ID_LENGTH or not _returns_its_subject(call, words):
        return
    labels = {"".join(words)}
    if _is_about(call.request.tool_name, words[:-1]):
        labels |= {words[-1], f"{words[-2]}#"}
    given = [
        value
        for place, (label, value) in enumerate(labelled_values(text))
        # A label in another script, such as 会員ID, is the record's own only if it comes first.
        if label in labels or (place == 0 and "".join(filter(str.isascii, label)) in labels)
    ]
    if any(_is_alike(asked, value) for value in given) and not (
        any(_same(asked, value) for value in given) or _mentions(text, asked)
    ):
        call.flag(UNRELATED, path or WHOLE)


def _is_alike(asked: object, given: str) -> bool:
    """Whether two IDs could be of one series. An alias, a login or a name has no digit."""
    wanted = _spelled(asked)
    numbered = all(any(map(str.isdigit, text)) for text in (wanted, given))
    return numbered and wanted.isdigit() == given.isdigit()


def _mentions(text: bytes, asked: object) -> bool:
    """Whether the ID stands in the text, and not as a part of a date, time or longer number."""
    if len(_bare(asked)) >= _LONG_ID and _bare(asked) in _bare(text.decode()):
        return True  # written in groups, as a telephone number is
    name = re.escape(_spelled(asked).encode("utf-8", "replace"))
    return bool(re.search(rb"(?<!\d)(?<!\d[-:./])%s(?![-:./]?\d)" % name, text.lower()))
