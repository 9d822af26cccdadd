"""What names a record, and when two names are the same."""

import re
from functools import lru_cache
from typing import Any

from correctover_ibex._patterns.lazy import lazy_pattern
from correctover_ibex._reading.names import words_of

_ID_WORDS = {"id", "uuid", "guid", "number", "sku", "isbn", "doi", "email", "username", "login"}
_ID_WORDS |= {"ticker", "symbol", "slug", "reference", "vin", "iban", "asin", "sha", "pmid"}
_ID_WORDS |= {"iid", "gid", "sid"}
_NOT_THE_SUBJECT = {"page", "request", "session", "trace", "correlation", "after", "before", "new"}
_NOT_THE_SUBJECT |= {"since", "start", "max", "min", "next", "last", "line", "exclude"}
PAGE_ID = ("page", "id")
_CHANGE_REQUESTS = (("pull", "request"), ("merge", "request"))
_MAKES_ANOTHER = {"create", "add", "new", "copy", "clone", "fork", "duplicate", "reply", "retry"}
_MAKES_ANOTHER |= {"next", "previous", "parent", "similar", "related", "rerun", "search"}
_MAKES_ANOTHER |= {"recommend", "recommendations", "followers", "following", "friends", "children"}
ABOUT_ITSELF = {"details", "detail", "info", "information", "by", "status", "record", "data"}
ABOUT_ITSELF |= {"profile", "metadata", "request"}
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
_LONG_ID, _UUID_DIGITS = 8, 32
_PUNCTUATION = lazy_pattern(r"[\W_]+")
_LOOKS = {"get", "fetch", "read", "retrieve", "describe", "show", "lookup", "load", "view"}


@lru_cache(maxsize=4096)
def id_words(key: str) -> tuple[str, ...]:
    """The words of an argument's name, if it identifies the subject of the call."""
    words = words_of(key)
    is_record = words == PAGE_ID or words[:-1] in _CHANGE_REQUESTS
    if not words or not (is_record or _NOT_THE_SUBJECT.isdisjoint(words)):
        return ()
    is_key = words[-1] == "key" and words[0] in ("issue", "ticket", "project")
    is_key = is_key or words[-1].endswith(("号", "號", "번호"))  # "number", as in 订单号
    is_key = is_key or words[1:] == ("no",)
    return words if is_key or words[-1] in _ID_WORDS or _leads_with_id(words) else ()


def _leads_with_id(words: tuple[str, ...]) -> bool:
    """`id_cliente`, as the Romance languages have it; `id_type` names no record."""
    return len(words) == 2 and words[0] == "id" and words[1] not in ("type", "token", "list")


def is_id(value: object) -> bool:
    return type(value) in (str, int) or (type(value) is float and value.is_integer())


def spelled(value: object) -> str:
    return str(int(value) if type(value) is float and value.is_integer() else value).casefold()


def bare(value: object) -> str:
    return _PUNCTUATION.sub("", spelled(value)).lstrip("0")


def same(asked: object, given: object) -> bool:
    """Equal but for case, punctuation, a prefix (`ORD-7`), a suffix (`AAPL.O`) or a longer hash."""
    short, long = sorted((spelled(asked), spelled(given)), key=len)
    if bare(short) == bare(long):
        return True
    if len(short) >= _UUID_DIGITS and bare(short) and bare(short) in bare(long):
        return True  # a UUID within a link, which may drop its hyphens
    if long.startswith(short):
        is_hash = re.fullmatch(r"[0-9a-f]{7,}", short) and not short.isdigit()
        return bool(is_hash) or long[len(short)] in ".:"
    if not long.endswith(short):
        return False
    before = long[-len(short) - 1]
    return not before.isalnum() or (before.isalpha() and short.isdigit())


def is_label(asked: object, given: object) -> bool:
    """A word such as `main`, which stands for whatever ID it points at."""
    return bool(re.fullmatch(r"[a-z/]+", str(asked)) and re.search(r"\d", str(given)))


def is_about(words: tuple[str, ...], entity: tuple[str, ...]) -> bool:
    """The tool `get_order_details` is about an order; `get_order_customer` is not."""
    if not entity or entity[-1] not in words:
        return False
    at = words.index(entity[-1])
    if at and words[at - 1] in _YIELDS_A_RECORD:
        return False
    following = words[at + 1 :]
    return not following or following[0] in ABOUT_ITSELF


def is_alike(asked: object, given: object) -> bool:
    """Whether two IDs could be of one series. An alias, a login or a name has no digit."""
    wanted, given = spelled(asked), spelled(given)
    numbered = all(any(map(str.isdigit, text)) for text in (wanted, given))
    return numbered and wanted.isdigit() == given.isdigit()


def mentions(text: bytes, asked: object) -> bool:
    """Whether the ID stands in the text, and not as a part of a date, time or longer number."""
    if len(bare(asked)) >= _LONG_ID and bare(asked) in bare(text.decode()):
        return True  # written in groups, as a telephone number is
    name = re.escape(spelled(asked).encode("utf-8", "replace"))
    return bool(re.search(rb"(?<!\d)(?<!\d[-:./])%s(?![-:./]?\d)" % name, text.lower()))


def as_id(value: Any) -> Any:
    """An argument as an ID. A UUID or a very large integer arrives in its lossless form."""
    if is_id(value):
        return value
    match value:
        case {"$counterfoil": ["int", str(digits)]}:
            return int(digits, 16)
        case {"$counterfoil": ["object", _, str(printed)]}:
            inside = re.fullmatch(r"\w+\('([\w-]+)'\)", printed)
            return inside[1] if inside else None
    return None


def makes_another(tool: tuple[str, ...]) -> bool:
    return not _MAKES_ANOTHER.isdisjoint(tool)


def names_no_thing(tool: tuple[str, ...]) -> bool:
    """`drive_get` and `fetch_details` do not say what they return, so it is what was asked for."""
    rest = [word for word in tool if word not in ABOUT_ITSELF]
    return bool(rest) and rest[-1] in _LOOKS


def shape(value: object) -> str:
    """`INV-1001` and `INV-22` have one shape, and so have two UUIDs."""
    text = spelled(value)
    return (
        "hash"
        if re.fullmatch(r"[\w-]{16,}", text) and not text.isdigit()
        else re.sub(r"\d+", "0", text)
    )


def share_a_prefix(asked: object, given: object) -> bool:
    """`f-100` and `f-200`, or `cus_N1` and `cus_Q7`."""
    one, other = (re.match(r"[a-z]{1,12}(?:[-_]|(?=\d+\Z))", spelled(v)) for v in (asked, given))
    return bool(one and other and one[0] == other[0])


def is_handle(value: object) -> bool:
    """A name as programs give one, and not words that a service may interpret."""
    return re.fullmatch(r"#?[\w.-]{1,128}", str(value), re.ASCII) is not None
