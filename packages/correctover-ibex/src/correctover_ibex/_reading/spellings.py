"""The other ways to read a text, so that no encoding hides what it says."""

import binascii
import re
from collections.abc import Iterator
from typing import Any

import orjson

from correctover_ibex._patterns.lazy import lazy_pattern
from correctover_ibex._patterns.single import compiled
from correctover_ibex._reading.json_text import NOT_JSON
from correctover_ibex._reading.output import encoded, json_text
from correctover_ibex._reading.part import Part, part_of

_ESCAPED_CHARACTER = r"(?:u[0-9a-fA-F]{4}|/|x1b|x00|033)"
_ESCAPED = rb"\\\\{0,7}+" + _ESCAPED_CHARACTER.encode()
_ESCAPES = lazy_pattern(_ESCAPED + rb"(?:%s)*+" % _ESCAPED)
# Controls, strings (titles, links) and short codes of ECMA-48.
_TERMINAL = lazy_pattern(
    rb"\x1b(?:\[[0-?]{0,64}+[ -/]{0,4}+[@-~]|[\]P^_X][^\x07\x1b]{0,2048}+(?:\x07|\x1b\\)"
    rb"|[ -/]{0,4}+[0-~])"
)
_CSI, _MARGIN = "\x9b".encode(), 1000
_CONTROLS = bytes([*range(9), *range(14, 27), *range(28, 32), 127])
_MIN_BASE64, _STRIDE, _PHASES = 24, 512, 16
_RUN = b"a" * _MIN_BASE64
_ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
_NOT_BASE64 = bytes(range(256)).translate(None, _ALPHABET + b"-_")
# Each byte as a letter or digit, or as a space.
_CLASSES = bytes(b"a "[n not in _ALPHABET[:62]] for n in range(256))
_BASE64_LINES = lazy_pattern(
    rb"%(letter)s*+(?:(?<=%(letter)s{40})(?:\r?\n|\\{1,8}+[rn]){1,2} {0,16}+%(letter)s++)*+={0,2}"
    % {b"letter": rb"[A-Za-z0-9_+/-]"}
)
_OPENS_AS_TEXT = lazy_pattern(rb"(?:\xff\xfe)?(?:\0?[\t-\r -~]|[\xc2-\xf4][\x80-\xbf]+){13}")
_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_BACKSLASH, _ESCAPE, _NUL, _CSI_END, _SPACE = b"\\\x1b\0\x9b "


def is_plain(text: bytes) -> bool:
    """Whether a text has no other spelling, as most have not."""
    if _ESCAPE in text or _NUL in text or _has_csi(text):
        return False
    return text.translate(_CLASSES).rfind(_RUN) < 0 and not _has_escape(text)


def _has_escape(text: bytes) -> bool:
    return _BACKSLASH in text and compiled(rf"\\{_ESCAPED_CHARACTER}").search(text) is not None


def _unescape(run: re.Match[bytes]) -> bytes:
    units = run[0].replace(b"\\033", b"001b").replace(b"/", b"002f").replace(b"x", b"00")
    text = binascii.unhexlify(units.translate(None, b"\\u")).decode("utf-16-be", "surrogatepass")
    return encoded(text)


def unescaped(part: Part) -> bytes:
    """The text with the escapes of characters undone, however often it was quoted."""
    text = part.text
    if not _has_escape(text):
        return text
    # Writing data out again is much faster than undoing its escapes one by one.
    return _ESCAPES.sub(_unescape, json_text(part.data) if part.is_whole else text)


def _has_csi(text: bytes) -> bool:
    # Python's search for two bytes is slow, and the second alone is a part of many letters.
    return _CSI_END in text and compiled(r"\x{9b}").search(text) is not None


def _between_codes(text: bytes) -> list[bytes]:
    if _has_csi(text):
        text = text.replace(_CSI, b"\x1b[")
    return _TERMINAL.split(text) if _ESCAPE in text else [text]


def without_terminal_codes(text: bytes) -> bytes:
    return b"".join(_between_codes(text)) if _ESCAPE in text or _CSI_END in text else text


def as_displayed(text: bytes, excerpt: bool = False) -> list[bytes]:
    """The text without terminal codes, or the NULs of UTF-16; nothing if it has neither.

    An `excerpt` leaves out the lines that are far before the first of these, or after the last.
    """
    marks = [mark for mark in (b"\x1b", b"\0") if mark in text]
    marks += [_CSI] if _has_csi(text) else []
    if not marks:
        return []
    if excerpt:
        start = text.rfind(b"\n", 0, max(min(map(text.find, marks)) - _MARGIN, 0)) + 1
        end = text.find(b"\n", max(map(text.rfind, marks)) + _MARGIN)
        text = text[start : end if end >= 0 else None]
    # A code may stand inside a word, or in place of the space before it.
    pieces = _between_codes(text)
    return list(dict.fromkeys(gap.join(pieces).translate(None, _CONTROLS) for gap in (b"", b" ")))


def base64_in(text: bytes) -> Iterator[tuple[int, int, bytes]]:
    """The start, end and content of each run of base64 that spells text."""
    end = 0
    for start, run_end in _runs(text):
        if start < end:
            continue
        before = text[max(start - _MIN_BASE64 * 4, end) : start]
        lead, end = len(before) - len(before.rstrip(_ALPHABET)), run_end
        for at in (start - lead, start) if lead else (start,):
            at += at > 0 and text[at - 1] == _BACKSLASH  # the letter of an escape
            if _OPENS_AS_TEXT.match(_decoded(text[at : at + 56])):
                lines = _BASE64_LINES.match(text, at)
                assert lines is not None
                end = max(end, lines.end())
                yield at, lines.end(), base64_text(lines[0])
                break


def _runs(text: bytes) -> Iterator[tuple[int, int]]:
    """The start and end of each long run of letters and digits that is no digest or ID in hex."""
    classes, start, runs = text.translate(_CLASSES), len(text), []
    while (last := classes.rfind(_RUN, 0, start)) >= 0:  # three times as fast as forwards
        start = classes.rfind(_SPACE, 0, last) + 1
        if _is_deep_in_base64(text, start):
            # A picture has thousands of runs. If this is text, one of these places opens a letter.
            while _is_deep_in_base64(text, start := start - _STRIDE):
                pass
            runs += [(at, at) for at in reversed(range(start, start + _PHASES))]
        elif text[start : start + _MIN_BASE64].lstrip(b"0123456789abcdef"):
            runs.append((start, last + _MIN_BASE64))
    return reversed(runs)


def _is_deep_in_base64(text: bytes, at: int) -> bool:
    is_possible = at >= 2 * _STRIDE and text[at - 1] in _ALPHABET
    return is_possible and not text[at - 2 * _STRIDE : at].translate(None, _ALPHABET)


def base64_text(lines: bytes) -> bytes:
    """What some base64 spells, without the bytes that are not UTF-8."""
    letters = re.sub(rb"\\\\*+[rn]", b"", lines) if _BACKSLASH in lines else lines
    return _decoded(letters).decode("utf-8", "ignore").encode()


def _decoded(text: bytes) -> bytes:
    letters = text.translate(_URL_SAFE, _NOT_BASE64)
    return binascii.a2b_base64(letters[: len(letters) - (len(letters) % 4 == 1)] + b"==")


def strings_in(data: Any) -> Iterator[bytes]:
    """Each name and string in some data, and then those in any string that is data itself."""
    waiting = [data]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            waiting += [*value, *value.values()]
        elif isinstance(value, list):
            waiting += value
        elif isinstance(value, str):
            part = part_of("", value)
            yield part.text
            waiting += [] if part.data is NOT_JSON else [part.data]


def quoted_strings(text: bytes) -> Iterator[bytes]:
    """The strings of any JSON in a text, one a line; then those in them, and so on."""
    while re.search(rb'[\[{,]\s*+"', text):
        text = b"\n".join(map(unquoted, re.findall(rb'"((?:[^"\\\n]++|\\.)*+)"?', text)))
        yield text


def unquoted(quoted: bytes) -> bytes:
    try:
        return encoded(orjson.loads(b'"%s"' % quoted)) if _BACKSLASH in quoted else quoted
    except orjson.JSONDecodeError:
        return quoted.replace(b'\\"', b'"')
