"""Tells a credential from what resembles one, and finds where it ends."""

import re
import string

from msgspec import Struct

from correctover_ibex._model.rule import Rule
from correctover_ibex._reading.names import words_of
from correctover_ibex._rules.secrets import ASSIGNMENT, BARE_TOKEN, EXAMPLES, URL_PASSWORD

Span = tuple[int, int]

_STAND_IN = (
    r"(?i)x{4}|\*{3}|\.\.\.|…|•••|your(?![\d!])|example|change[_-]?(?:me|it|this)|redacted|placeholder"
    r"|dummy|replace[_-]?me|(?:\b|_)(?:fake|here)(?:\b|_)|\Amy_?(?:token|key)\d?\Z"
)
_ISSUED_STAND_IN = (
    r"[xX]{8}|EXAMPLE|(?i:(?:\b|_)(?:your|example|placeholder|redacted)(?:\b|_))"
    r"|\A(?:[A-Z][a-z]++){4,}\Z"  # the name of a type
)
_VARIABLE = (
    r"\$(?:[A-Z_][A-Z0-9_]*|[a-z_]+(?:[A-Z][a-z]+)*|[A-Z][a-z]+(?:[A-Z][a-z]+)*|\d|env:\w+)"
    r"(?:\Z|[./\[]|->)|\$[a-z_]*(?:pass|pwd|secret|key|token)[a-z_]*\d?\Z|[$#@%]?\{.*[}\s]|[$#]\{"
    r"|\{\{|\$\(|<[^<>]*(?:>| )|<[\w-]*\Z|%(?:\w+%|\(\w+\)|[sdrv]\b)|\[[^\]]*\]|`|![A-Za-z]+\Z"
)
_PLACE = r"(?:~|\.{0,2})/\S*\Z|[A-Za-z]:\\|arn:|[a-z+]+://|(?:env|file|vault|op|ref):"
_CODE = r"[*&!]{0,2}[A-Za-z_]\w*(?:(?:\??\.|->|::)[A-Za-z_]\w*)*(?:[(\[<]|\Z)|[(\[{:=>|-]|!\d,"
# A value that is made only of these names a thing, and is not it.
_PLAIN_WORDS = """
a access account actual admin and api app auth bar baz bool boolean bytes client config credential
credentials current database db default empty encrypted env false field foo foobar function guest
hash hashed hidden id input integer invalid is key local login masked minioadmin missing mongo my
mypassword mysecret mysecretpassword mysql name new nil no none not null number object old optional
or param parameter pass passphrase passwd password passwords postgres private proxy pwd rabbitmq
redis refresh required root sample secret secure session set some str string test testing testpass
testpassword text the token true type undefined unknown unset user username v valid value var
variable wrong passwort kennwort wachtwoord passord adgangskode salasana parola jelszo heslo geslo
lozinka contrasenya pasahitza internal org repo
"""
_NEUTRAL = frozenset(_PLAIN_WORDS.split())
_OF_CODE = _NEUTRAL - {"admin", "my", "test", "foo", "bar", "root", "a", "secure", "secret"}
# `show_password` labels a button, and `InvalidPassword` an error.
_OF_A_LABEL = r"show|hide|forg[oe]t|reset|change|confirm|invalid|enter|wrong|has|use|requires?|no"
_OF_PAGING = r"(?i)(?:next|page|continuation|sync|csrf)_token"
_IN_PROSE = r"(?i)(?:\b(?:and|or|the|an?|via|use|with|no|if|when|using) |`)\Z"
_IN_A_NAME = string.ascii_letters + string.digits + "_-"
_QUOTED = rb"((?:[^\n\\]|\\(?!\\*n)){0,4096}?)(?<!\\)%s"
_LOCAL = r"(?i)@(?:[\w-]+|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|host\.docker\.internal)(?:[^\w.-]|\Z)"
_RESERVED = r"(?i)@(?:[\w.-]+\.)?(?:example\.(?:com|org|net)|invalid|localhost)(?:[^\w.-]|\Z)"
_KEY_BODY = (
    rb"(?s).{0,16384}?-----END [A-Z0-9 ]+-----|(?:[\w\s+/=:,.@-]|\\+[nr]){0,16384}+(?<![\s\\])"
)
_NO_KEY_BODY = rb"(?i)(?:\s|\\+[nr])*+(?:[<{\[$(%*]|\.\.\.|x{4}|your|example|-----END|\xe2\x80\xa6)"
_IN_BASE64 = rb"(?=.*\d)[A-Za-z0-9+/]{63}[+/][A-Za-z0-9+/]{16}"
_MAX_VALUE, _MAX_JUDGED = 4096, 200
_REACH, _MIN_PASSWORD, _MIN_KEY, _MIN_TOKEN = 80, 6, 8, 16


def credential_at(rule: Rule, text: bytes, match: int, group: Span, in_source: bool) -> Span | None:
    """The span of the credential that a rule's group marks; None if it is plainly no secret."""
    start, end = group
    if rule is ASSIGNMENT or rule is BARE_TOKEN:
        span = _assigned(text, match, start, in_source)
    elif text.startswith((b"-----BEGIN", b"PuTTY"), start):
        body = re.compile(_KEY_BODY).match(text, end)
        is_sample = re.compile(_NO_KEY_BODY).match(text, end)
        return None if is_sample else (start, body.end() if body else end)
    elif rule is URL_PASSWORD:
        span = (start, end) if _is_url_password(text, match, start, end) else None
    elif re.fullmatch(_IN_BASE64, text[max(start - 64, 0) : start + 16]):
        return None  # a picture's base64 spells any short prefix sooner or later
    else:
        span = None if re.search(_ISSUED_STAND_IN, _text(text, start, end)) else (start, end)
    value = _text(text, *span) if span else ""
    return None if any(example in value for example in EXAMPLES) else span


def _text(text: bytes, start: int, end: int) -> str:
    return text[max(start, 0) : end].decode("utf-8", "replace")


def _is_neutral(value: str, also: tuple[str, ...] = ()) -> bool:
    words = words_of(value)
    return bool(words) and all(word in _NEUTRAL or word in also for word in words)


def _is_url_password(text: bytes, match: int, start: int, end: int) -> bool:
    user, value = _text(text, match + 3, start - 1), _text(text, start, end)
    if re.search(_STAND_IN, value) or re.match(_VARIABLE, value) or re.fullmatch(r"x+", value):
        return False
    if re.fullmatch(r"(?i)(?:my|user|a%20)?[_-]?(?:pass(?:word|wd)?|pwd|secret|token|bar)", value):
        return False
    host = _text(text, end, end + _REACH)
    is_at_home = re.match(_LOCAL, host) or re.match(_RESERVED, host)
    return not (is_at_home and (value == user or _is_neutral(value)))


class _Assignment(Struct):
    """A value, and how it is set."""

    name: str
    value: str
    is_quoted: bool
    is_literal: bool
    """It is quoted, or set as in a shell or a connection string, so it is no code."""
    stands_alone: bool
    """It has a line to itself, as in YAML."""
    in_source: bool


def _assigned(text: bytes, match: int, start: int, in_source: bool) -> Span | None:
    if re.match(rb"\w{0,5}[\s,)]", text[start : start + _MIN_PASSWORD]):
        return None
    line = re.split(r"\n|\\+n", _text(text, match - _REACH, match + 1))[-1][:-1]
    before = line.rstrip(_IN_A_NAME)
    head = (line[len(before) :] + _text(text, match, start)).rstrip("\\")
    named = re.match(r"(?i)(?:\\n|[^\w-])*([\w-]*(?: key)?)(.*)", head, re.S)
    assert named is not None
    name, between = named.groups()
    is_arn = (name, between) == ("secret", ":")
    if is_arn or before.endswith("::") or re.match(_OF_PAGING, name):
        return None

    opening = re.compile(rb"""[bu]?(\\*+["'])""").match(text, start)
    if opening and (held := re.compile(_QUOTED % re.escape(opening[1])).match(text, opening.end())):
        span, is_quoted = held.span(1), True
    else:
        span, is_quoted = _bare_value(text, opening.end() if opening else start), False
    value, after = _text(text, *span)[:_MAX_JUDGED], text[span[1] : span[1] + 1]
    in_connection = ";" in (before[-1:], head[:1]) or after in (b";", b"}")
    is_setting = between == "=" and (name.isupper() or in_connection) and after != b","
    is_option = name.startswith("--") and not re.search(_IN_PROSE, before)
    is_literal = is_quoted or is_setting or is_option or between == ">"
    alone = not before.strip(" \t-\"'") and after in b'\n\r\\"' and not in_source
    if is_quoted and " " in value and not is_setting:  # a sentence, unless it opens like a key
        value, is_literal, alone = value.partition(" ")[0], False, False
    assignment = _Assignment(name, value, is_quoted, is_literal, alone, in_source)
    return span if _is_secret(assignment) else None


def _bare_value(text: bytes, start: int) -> Span:
    """It ends at a space or a quote, or where the next pair of a link or a connection begins."""
    found = re.compile(rb"""\{[^{}\n]*\}(?=;)|(?:[^\s"'\\;&,<]++|[;&,](?![\w ]{1,30}=)|<(?!/))*+""")
    value = found.match(text, start, start + _MAX_VALUE)
    assert value is not None
    if value[0].startswith(b"{") and b";" in value[0]:  # ODBC's quoting
        return start + 1, value.end() - 1
    return start, start + len(value[0].rstrip(b",;.)]}`&"))


def _is_secret(given: _Assignment) -> bool:
    name, value = given.name, given.value
    is_password = bool(re.search(r"(?i)pass|pwd|secret(?:_key)?\Z", name))
    least = _MIN_PASSWORD if is_password else _MIN_TOKEN if name.endswith("_TOKEN") else _MIN_KEY
    is_elsewhere = re.match(_VARIABLE, value) or re.match(_PLACE, value)
    if len(value) < least or is_elsewhere or re.search(_STAND_IN, value) or _is_code(given):
        return False
    is_fixture = len(value) < 16 and _is_neutral(value.rstrip(string.digits), ("sk",))
    if is_fixture and (given.in_source or not is_password):  # `api_key_123`; in code, `password1`
        return False
    if value.startswith(f"{name}s/"):  # the name of a resource
        return False
    if re.search(r"\d", value) and re.search("[A-Za-z]", value):
        return len(value) >= _MIN_KEY or given.is_literal or given.stands_alone
    words, own = words_of(value), words_of(name)
    if not value.isascii() or _is_neutral(value, own) or not re.search(r"\w", value):
        return False
    if not is_password:  # a key of letters alone changes case as no words do
        return len(value) >= 20 and len(words) * 3 > len(value) and value.isalpha()
    is_label = len(own) > 1 and re.fullmatch(_OF_A_LABEL, own[0])
    if is_label or (given.in_source and re.search("(?i)pass|secret|test|mock", value)):
        return False
    is_plain = "_" not in value and _OF_CODE.isdisjoint(words)
    return given.is_literal or (given.stands_alone and is_plain)


def _is_code(given: _Assignment) -> bool:
    """Whether a value names a variable, a setting or a type, or calls a function."""
    value = given.value
    if re.fullmatch(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+|[A-Za-z_]\w*(?:\.[a-z_]+)+", value):
        return True
    if given.is_quoted or not (code := re.match(_CODE, value)):
        return False
    if given.is_literal:
        return not code[0].isidentifier() and "(" in value
    if given.in_source or not code[0].isidentifier():
        return True
    # `key_b64_text` and `PasswordType2` are a programmer's words, and `Password123` is not.
    words = words_of(value)
    named, spelled = sum(word in _OF_CODE for word in words), sum(map(str.isalpha, words))
    ends_in_number = words[-1].isdigit() and len(words[-1]) > 1 if words else False
    return len(words) > 1 and named > 0 and named * 2 >= spelled - 1 and not ends_in_number
