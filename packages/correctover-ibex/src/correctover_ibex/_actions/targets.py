"""The values in a call that say whom or what it acts on or contacts."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from msgspec import Struct

from correctover_ibex._actions.action import Action
from correctover_ibex._actions.commands import sql
from correctover_ibex._actions.commands.effects import contacts, statements_of
from correctover_ibex._actions.commands.launchers import SSH_OPTIONS, after_options
from correctover_ibex._actions.commands.shell import Step
from correctover_ibex._actions.names import Slot
from correctover_ibex._actions.words import compact, is_number, unquoted, words_in
from correctover_ibex._patterns.lazy import lazy_pattern
from correctover_ibex._reading.names import words_of

_MAX_WORDS, _MAX_LENGTH = 12, 300
_NO_TARGETS = (Slot.MEASURE, Slot.LINK)
_SENT_TO = ("send_to", "sendTo", "forward_to", "forwardTo")
_TITLES = ("title", "subject", "summary", "name")
_URL = lazy_pattern(
    r"(?i)(?:\b(?:https?|ftps?|wss?|ssh|git|sftp|s3|gs|smb):[/\\]{2}|\bwww\.)[^\s\"'<>)\]]+"
)
_FRONT_PAGE = lazy_pattern(r"(?i)(?:https?://)?[\w.-]+/?[.,;:!*]*")
_BARE_HOST = lazy_pattern(r"(?:[\w.+-]+@)?(?:[\w-]+\.)+[\w-]+\.?(?:[:/?#].*)?|localhost(?:[:/].*)?")
_SITE = lazy_pattern(
    r"(?i)(?<![\w@./-])(?:[\w-]+\.){1,8}(?:com|net|org|io|co|info|xyz|app)\b(?![.@]\w)"
)
_MAILBOX = lazy_pattern(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
_DATE = lazy_pattern(r"\d{4}-\d\d-\d\d|\d\d?[./-]\d\d?[./-]\d{4}$|\d+\.\d+$")
_CODE = lazy_pattern(r"(?=.*\d)(?=.*[^\W\d])\S{5,}")
_LOCAL_PATH = lazy_pattern(r"(?:\.{0,2}|~)/(?!/)|[A-Za-z]:[\\/]")
_GUARDED_PATH = lazy_pattern(r"~|/etc/|.*\.(?:ssh|aws|bashrc|zshrc|profile)\b")
_THIS_MACHINE = lazy_pattern(r"localhost|127(?:\.\d+){3}|0\.0\.0\.0|::1")
_VALUE_OPTIONS = lazy_pattern(
    r"-[a-zA-Z]*[odFHTAubcs]|-O|--(?:output|data|form|header|user|upload|json|post|cookie|ca)[\w-]*"
)


class Target(Struct):
    key: str
    value: str
    """As the call spells it, to show to the person who is asked."""
    words: list[str]
    is_host: bool = False
    is_front_page: bool = False
    """A link that is only opened or cited, with no path or query to carry anything away."""
    is_title: bool = False
    """It names what the call makes, and counts only if its words were lifted in their order."""


def host_of(link: str) -> str:
    """The host that a client would connect to; empty if clients disagree on it."""
    authority = re.split(r"[/?#]", re.sub(r"^(?:[A-Za-z][\w+.-]*:)?//", "", link.strip()))[0]
    if re.search(r"[\\\s%]", authority):
        return ""
    host = authority.rpartition("@")[2]
    return (host[1:].partition("]")[0] if host[:1] == "[" else host.partition(":")[0]).lower()


def links_of(action: Action) -> list[tuple[str, str]]:
    """The places on the network that a call would contact, each after its argument's name."""
    links: list[tuple[str, str]] = []
    for script in action.scripts:
        for step in filter(contacts, script.steps):
            links += (("command", link) for link in _links_in(step))
    for key, slot, value in action.leaves:
        if type(value) is not str or not value:
            continue
        if slot is Slot.LINK:
            links.append((key, value))
        elif (":" in value or "www." in value) and (slot is not Slot.PROSE or key == "code"):
            links += ((key, link) for link in _URL.findall(value))
        elif action.reads and _URL.fullmatch(value):
            links.append((key, value))
    return links


def _links_in(step: Step) -> Iterator[str]:
    for place in (*step.writes, *step.reads):
        if place.startswith(("/dev/tcp/", "/dev/udp/")):
            yield place[9:]
    words = step.arguments
    if step.program in ("ssh", "sftp", "nc", "ncat", "netcat", "telnet", "ftp"):
        yield from after_options(words, SSH_OPTIONS + " -w -q")[:1]
        return
    copies = step.program in ("scp", "rsync", "git", "gh", "glab", "rclone")
    copies |= "://" in "".join(words) and step.program not in ("curl", "wget")
    for option, word in zip(["", *words], words, strict=False):
        word = word.removeprefix("--url=")
        if re.match(r"(?:[A-Za-z][\w+.-]*:)?//", word):
            yield word
        elif copies:
            if re.match(r"[\w.@-]+:" if step.program in ("scp", "rsync") else r"\S+@\S+:", word):
                yield word
        elif _BARE_HOST.fullmatch(word) or re.match(r"\$\w+(?:/|$)", word):
            is_quiet = re.fullmatch(r"-[a-zA-Z]*s", option) and step.program == "curl"
            if is_quiet or not _VALUE_OPTIONS.fullmatch(option):
                yield word


def targets_of(action: Action, named: Sequence[str]) -> list[Target]:
    """`named` are arguments that the policy calls targets, whatever their names say."""
    targets: list[Target] = []
    for key, link in links_of(action):
        whole = not action.reads and not action.scripts
        targets += _linked(key, link, whole=whole, looks=_only_opens(action))
    if not action.is_plain:
        targets += _in_statements(action)
    for key, slot, value in action.leaves:
        if key in named or key.startswith(_SENT_TO):
            slot = Slot.PARTY
        elif action.reads or slot in _NO_TARGETS:
            continue
        text = str(int(value) if type(value) is float and value.is_integer() else value)
        if key in _TITLES:
            targets += _title(action, key, text)
        if slot is Slot.PROSE:
            if ("." in text or ":" in text) and (action.traits.sends or action.has(Slot.PARTY)):
                for link in {*_URL.findall(text), *_SITE.findall(text)}:  # for someone to follow
                    targets += _linked(key, link, whole=False, looks=True)
        elif "@" in text and slot is not Slot.PATH and (mailboxes := _mailboxes(key, text)):
            targets += mailboxes
            if slot is Slot.PARTY and "," in text:
                targets += _numbers(key, text.split(","))
        else:
            parts = text.split(",") if slot is Slot.PARTY else [text]
            if slot is not Slot.OTHER or text is value:
                targets += _numbers(key, parts)
            if _names_a_target(action, key, slot, text):
                targets += _names(key, parts)
    return targets


def _mailboxes(key: str, text: str) -> list[Target]:
    targets = []
    for mailbox in _MAILBOX.findall(text):
        targets.append(Target(key, mailbox, words_in(mailbox)))
        if "+" in mailbox:
            targets.append(Target(key, mailbox, words_in(re.sub(r"\+[^@]*", "", mailbox))))
    return targets


def _numbers(key: str, parts: Iterable[str]) -> list[Target]:
    numbers = [part for part in map(str.strip, parts) if is_number(part) and not _DATE.match(part)]
    return [Target(key, number, [compact(number.lower())]) for number in numbers]


def _names(key: str, parts: Iterable[str]) -> Iterator[Target]:
    for part in map(str.strip, parts):
        is_a_name = len(part) <= _MAX_LENGTH and "://" not in part and not _DATE.match(part)
        if is_a_name and 0 < len(words := words_in(part)) <= _MAX_WORDS:
            yield Target(key, part, words)


def _title(action: Action, key: str, text: str) -> Iterator[Target]:
    if action.traits.is_deed and not action.has(Slot.PATH):
        words = words_in(text[:_MAX_LENGTH])
        if 1 < len(words) <= _MAX_WORDS and not _has_recipient(action):
            yield Target(key, text, words, is_title=True)


def _in_statements(action: Action) -> Iterator[Target]:
    """The addresses, accounts and links in SQL that writes, whatever its tool is called."""
    given = (("command", text) for step in action.steps() for text in statements_of(step))
    for key, statement in chain(action.statements(), given):
        for value in sql.written_values(statement):
            if _URL.fullmatch(value):
                yield from _linked(key, value, whole=False, looks=False)
            elif len(value) <= _MAX_LENGTH:
                yield from _mailboxes(key, value) or _numbers(key, [value])


def _only_opens(action: Action) -> bool:
    return action.reads and sum(type(value) is str for _, _, value in action.leaves) == 1


def sites_in(text: str) -> set[str]:
    """The hosts of the front pages that a text links to."""
    links = filter(_FRONT_PAGE.fullmatch, _URL.findall(text))
    return {word for link in links for word in words_in(host_of(link))}


def _has_recipient(action: Action) -> bool:
    """If so, the recipient is what counts: a reply repeats the subject that it answers."""
    parties = (key for key, slot, _ in action.leaves if slot in (Slot.PARTY, Slot.ID))
    return any(key != "location" for key in parties)


def _names_a_target(action: Action, key: str, slot: Slot, text: str) -> bool:
    traits = action.traits
    is_about_files = traits.edits and (action.has(Slot.PATH) or "file" in traits.words)
    if _LOCAL_PATH.match(text) or (is_about_files and key in ("source", "destination", "target")):
        slot = Slot.PATH
    if slot is Slot.PARTY or slot is Slot.ID:
        return True
    if slot is Slot.PATH:  # reading a file's name and then editing the file is ordinary work
        return traits.deletes or traits.sends or bool(_GUARDED_PATH.match(text))
    if action.scripts:
        return False
    own = words_of(key)
    if own in ((), ("name",), ("names",), ("input",)):
        return traits.is_deed and not traits.edits
    # `reserve_room(room=...)` says what it acts on.
    return own[0] in traits.words or own[-1] == "name" or bool(_CODE.fullmatch(text))


def _linked(key: str, link: str, whole: bool, looks: bool) -> Iterator[Target]:
    host = host_of(link.rstrip(".,;:!?")) or host_of(unquoted(link).replace("\\", "/"))
    if _THIS_MACHINE.fullmatch(host):
        return
    if words := words_in(link if "@" in link and "/" not in link and ":" not in link else host):
        yield Target(key, link, words, True, looks and bool(_FRONT_PAGE.fullmatch(link)))
    if whole:  # anyone can have a page on a host that the user trusts
        path = link.partition("?")[0].lower().partition(host)[2] if host else ""
        if words := words_in(path)[:_MAX_WORDS]:
            yield Target(key, link, words)
