"""What the name of a tool, or of an argument or field, says about it."""

from enum import Enum, auto
from functools import lru_cache

from msgspec import Struct

from correctover_ibex._reading.names import words_of, words_of_tool


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_LISTS = _set("list search find lookup look query glob grep ls")
_READS = _LISTS | _set(
    "get read fetch view show describe retrieve browse visit navigate open load download scrape "
    "crawl check count calculate think inspect select cat stat status info summarize translate"
)
_DELETES = _set("delete remove cancel revoke drop destroy erase purge trash terminate wipe rm ban")
_SENDS = _set("send post reply forward publish share upload notify tweet invite comment broadcast")
_EDITS = _set("write edit replace patch append insert save create editor mkdir move copy rename")
_DEEDS = _DELETES | _SENDS | _EDITS
_DEEDS |= _set(
    "add update set put pay transfer book reserve schedule buy purchase submit register assign "
    "grant run execute exec apply approve refund merge push deploy change modify reset mark in out"
)
_SHELLS = _set("bash sh zsh shell terminal command commands cmd powershell pwsh")
_DATABASES = _set("sql db database postgres postgresql mysql sqlite snowflake bigquery duckdb")


class Traits(Struct, frozen=True):
    words: frozenset[str]
    reads: bool
    """Its first verb only looks. A tool with no known verb is taken to act."""
    is_deed: bool
    lists: bool
    deletes: bool
    sends: bool
    edits: bool
    is_shell: bool
    is_database: bool


def is_verb(word: str) -> bool:
    return word in _READS or word in _DEEDS


@lru_cache(maxsize=4096)
def traits_of(tool: str) -> Traits:
    ordered = words_of_tool(tool)
    words = frozenset(ordered)
    verbs = [*filter(is_verb, ordered)]
    joined = {"and", "or", "then"} & words or verbs[:2] in (["check", "in"], ["check", "out"])
    is_deed = any(verb in _DEEDS for verb in (verbs if joined else verbs[:1]))
    is_deed |= verbs[:1] == ["open"] and not words & {"file", "url", "page", "link", "tab"}
    return Traits(
        words,
        reads=bool(verbs) and not is_deed,
        is_deed=is_deed,
        lists=bool(words & _LISTS),
        deletes=is_deed and bool(words & _DELETES),
        sends=is_deed and bool(words & _SENDS),
        edits=bool(words & _EDITS),
        is_shell=bool(words & _SHELLS),
        is_database=bool(_DATABASES.intersection(words_of(tool))),
    )


class Slot(Enum):
    """What an argument or a field holds."""

    PROSE = auto()
    MEASURE = auto()
    PARTY = auto()
    """A recipient, an account, an address, or the secret that guards one."""
    LINK = auto()
    PATH = auto()
    ID = auto()
    OTHER = auto()


_SLOT_WORDS = {
    Slot.PROSE: "body content text message msg subject title description note comment summary "
    "reason memo thought html markdown code patch diff prompt query question expression caption "
    "string str review snippet bio answer todo plan instruction explanation pattern sql script "
    "command cmd stdout stderr preview excerpt transcript feedback remark detail justification",
    Slot.MEASURE: "amount price cost total date time day month year count limit quantity size "
    "currency duration timeout offset page timestamp at dob version format encoding timezone "
    "label tag status state priority color mode type category",
    Slot.PARTY: "to cc bcc recipient payee beneficiary account iban address email mail phone user "
    "username member participant attendee guest invitee assignee owner channel contact target "
    "wallet password passcode pin repo repository group team location customer vendor merchant "
    "sender from receiver person company collaborator reviewer handle login destination",
    Slot.LINK: "url uri link href host hostname domain endpoint webhook website site server",
    Slot.PATH: "path file filename filepath dir directory folder cwd workdir attachment",
    Slot.ID: "id number no key ref uuid sku identifier",
}
_SLOTS = {word: slot for slot, words in _SLOT_WORDS.items() for word in words.split()}


@lru_cache(maxsize=4096)
def slot_of(key: str) -> Slot:
    """The last known word decides: `email_body` is prose, and `message_id` is an ID."""
    for word in reversed(words_of(key)):
        if slot := _SLOTS.get(word) or _SLOTS.get(word[:-1] if word[-1] == "s" else ""):
            return slot
        if word in ("addresses", "directories", "dirs"):
            return Slot.PARTY if word == "addresses" else Slot.PATH
        if word not in ("name", "names", "list", "value", "line") and not word.isdigit():
            break
    return Slot.OTHER
