"""The words of a text that carry meaning, and their stems."""

import re
import unicodedata
from functools import lru_cache

from Stemmer import Stemmer

_WORD = re.compile(r"\d+(?:[.,]\d+)*|[\u3040-\u9fff]|[^\W\d_]+")
_ADDRESS = re.compile(
    r"(?:https?|ftp)://[^\s<>\"]+|(?<![\w.+@-])(?:[a-z]{2,9}://[^\s<>\"]+"
    r"|[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"
    r"|(?:[A-Za-z\d-]{1,63}\.){0,8}[A-Za-z][A-Za-z\d-]{1,62}\.[a-z]{2,24}\b(?:/[^\s<>\"]*)?"
    r"|--[a-z][\w-]+|[A-Za-z][A-Za-z\d]*(?:_[A-Za-z][A-Za-z\d]*)+)"
)


def word_set(spaced: str) -> frozenset[str]:
    return frozenset(spaced.split())


COMMON = word_set(
    """a about also an and are as at be been being but by did do does for from had has have he her
    him his i in into is it its of on or our s she so than that the their them there these they
    this those to was we were when where which while who with you your"""
)
# Those of German, Dutch, the Nordic and the Romance languages that English has no use for.
_FOREIGN_COMMON = word_set(
    """der das den dem ein eine einer ist sind und nicht für mit von wird werden im zu auf bei
    kostet het een niet zijn och är ikke og le les des une est sont et du pas dans avec au ne de
    la el los las una es y en por que il di è sono della che um uma não são"""
)


def words(text: str) -> list[str]:
    """The words and numbers of `text` that carry meaning, in lower case."""
    return [word for word in _WORD.findall(_folded(text)) if word not in COMMON]


def _folded(text: str) -> str:
    """`text` in lower case and without Latin accents."""
    if text.isascii():
        return text.lower()
    bare = re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", text.casefold()))
    return unicodedata.normalize("NFC", bare)


def terms(text: str) -> list[str]:
    """The stems of those words."""
    return [stem(word) for word in words(text)]


@lru_cache(maxsize=1 << 15)
def stem(word: str) -> str:
    # Threads cannot share a stemmer, and a new one costs less than a lock.
    return word.replace(",", "") if word[0].isdigit() else str(Stemmer("english", 0).stemWord(word))


def addresses(text: str) -> list[str]:
    """What must be exact in `text`: links, mail addresses, file names, flags and identifiers."""
    return [found.rstrip(".,;:!?)]'’/") for found in _ADDRESS.findall(text)]


def is_foreign(sentence: str) -> bool:
    """Whether `sentence` is plainly not English. Names, which have capitals, do not count."""
    first, *rest = re.findall(r"[^\W\d_]+", sentence) or [""]
    plain = [first.lower(), *(word for word in rest if not word[0].isupper())]
    foreign = sum(
        word in _FOREIGN_COMMON or (len(word) > 2 and not word.isascii()) for word in plain
    )
    return foreign > 2 * sum(len(word) > 1 and word in COMMON for word in plain)
