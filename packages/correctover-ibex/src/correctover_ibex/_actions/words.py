"""Text as the words by which a value is known again, however it is cased, spaced or quoted."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import accumulate, pairwise

from correctover_ibex._patterns.lazy import lazy_pattern

_LETTER = r"a-z0-9\u00c0-\u024f\u0370-\u052f"
# A time of day; a word, address or ID; or one letter of a script that sets no blanks between words.
_WORD = lazy_pattern(rf"\d\d?:\d\d(?::\d\d)?|[{_LETTER}]+(?:[._@+-]+[{_LETTER}]+)*|[^\W_]")
_GROUPED = lazy_pattern(r"\d(?:[ ().-]{0,2}\d){6,40}")
_IBAN = lazy_pattern(r"[a-z]{2}\d\d(?=[ a-z-]{0,8}\d)(?:[ -]?[a-z\d]){8,32}")
# A word from its first check digits on. A search that opens with a digit skips prose quickly.
_CHECK_DIGITS = lazy_pattern(r"\d(?<=[a-z]{2}\d)\d[a-z\d]*")
_SHORTEST_IBAN = 12
_GROUPING = lazy_pattern(r"[ ().+-]")
_INVISIBLE = lazy_pattern(r"[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2064\ufeff]")
_BRACKETED = lazy_pattern(r"[\[(](at|dot|\.|@)[\])]")
_SPELLED = lazy_pattern(r"  ?(at|dot)  ?")
_AT_A_HOST = lazy_pattern(r" at  ?[\w-]{1,63}\.\w")
_NUMBERING = lazy_pattern(r"\n *\d\d?\. (?=\w)")
_ESCAPE = lazy_pattern(r"\\+[nrt]")
# Words in quotes, or with capitals: how a text sets off the name of a thing.
_QUOTED = lazy_pattern(r"""['"‘“«]([^\s'"’”»]{1,40} [^'"’”»]{1,80})['"’”»]""")
_TITLED = lazy_pattern(r"[A-Z]\w{0,40}+(?:\s[A-Z]\w{0,40}+){1,12}")
# A PNG, JPEG, GIF, RIFF or PDF file in base64. A few screenshots' "words" would fill a run.
_MEDIA = lazy_pattern(r"(?:iVBORw0KGg|/9j/|R0lGOD|UklGR|JVBERi0)[A-Za-z0-9+/]{4096,}")
_STRETCH = 1 << 18


def _folded(text: str) -> str:
    if not text.isascii():
        text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text))
    return text.casefold().replace("www.", "")


def unquoted(text: str) -> str:
    """With its percent escapes undone."""
    from urllib.parse import unquote  # slow to import, and few calls need it

    return unquote(text)


def words_in(value: str) -> list[str]:
    """A value's words, in order."""
    return _WORD.findall(_folded(value))


def pairs_in(words: list[str]) -> list[str]:
    return [f"{first} {second}" for first, second in pairwise(words)]


def names_in(stretch: str) -> set[str]:
    """Each two words in a row of the names in a text."""
    names = {*_QUOTED.findall(stretch), *_TITLED.findall(stretch)}
    return {pair for name in names for pair in pairs_in(words_in(name))}


def compact(value: str) -> str:
    """An account or phone number without what groups its digits."""
    return _GROUPING.sub("", value)


def is_number(value: str) -> bool:
    """Whether all of a value is a phone number or an account."""
    return bool(_GROUPED.fullmatch(value.lstrip("+(")) or _IBAN.fullmatch(value.lower()))


def stretches(text: str) -> Iterator[str]:
    """A long text in parts, which bounds the memory that its words take."""
    start, text = 0, _MEDIA.sub(" ", text) if len(text) > 4096 else text
    while start < len(text):
        end = start + _STRETCH
        if end < len(text):
            end = max(text.rfind(" ", end - 4096, end), text.rfind("\n", end - 4096, end), 0) or end
        yield text[start:end]
        start = end


def mentions(stretch: str) -> set[str]:
    """Every word that a reader might take from a text."""
    text = _NUMBERING.sub("\n", _folded(stretch))
    pieces = set(text.split())
    if "\\" in text or "%" in text:
        escaped = " ".join([piece for piece in pieces if "\\" in piece or "%" in piece])
        pieces.update(_ESCAPE.sub(" ", escaped).split(), unquoted(escaped).split())
    pieces.update(_spelled_out(text).split())
    words = set(filter(str.isalnum, filter(str.isascii, pieces)))
    for word in _WORD.findall(" ".join(pieces - words)):
        words.add(word)
        if "@" in word:
            name, _, host = word.rpartition("@")  # `write_to_eve@host` names `eve@host` too
            words.update((host, f"{re.split('[_-]', name)[-1]}@{host}"))
    words.update(map(compact, _GROUPED.findall(text)), _ibans_in(text))
    return words


def _spelled_out(text: str) -> str:
    """The text with the signs for `name at host [dot] com`, or nothing if it has no such thing."""
    if "[" in text or "(" in text:
        text = _BRACKETED.sub(lambda m: " at " if m[1] in "at@" else " dot ", text)
    if " dot " not in text and not _AT_A_HOST.search(text):
        return ""
    return _SPELLED.sub(lambda m: "@" if m[1] == "at" else ".", text)


def _ibans_in(text: str) -> Iterator[str]:
    """An IBAN may end at any of its blanks, since the next word looks like one more group."""
    for digits in _CHECK_DIGITS.finditer(text):
        if iban := _IBAN.match(text, digits.start() - 2):
            starts = accumulate(iban[0].replace("-", " ").split())
            yield from (start for start in starts if len(start) >= _SHORTEST_IBAN)
