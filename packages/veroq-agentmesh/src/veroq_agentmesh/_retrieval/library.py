"""The caller's sources as passages, indexed by term."""

import re
from collections import Counter, defaultdict
from collections.abc import KeysView, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from veroq_agentmesh._text.clauses import DENIAL
from veroq_agentmesh._text.layout import statements
from veroq_agentmesh._text.sentences import chunks

_TERM = re.compile(r"\d+(?:[.,]\d+)*|[\u3040-\u9fff]|[^\W\d_]+")
_SUFFIX = re.compile(r"(?<=\w{3})(?:ing|ed|ies|es|ly|s|e|y)\Z")
_COMMON = frozenset(
    """a about also an and are as at be been being but by did do does for from had has have he her
    him his i in into is it its of on or our s she so than that the their them there these they
    this those to was we were when where which while who with you your""".split()  # noqa: SIM905
)
_LONGEST_PASSAGE = 800
_LONGEST_TITLE = 100
_LARGEST_VOCABULARY = 20_000
_REACH = 2


@dataclass(frozen=True)
class Passage:
    """A sentence of a source. It is not `asserted` if it is quoted, or a piece of a long one."""

    index: int
    source: int
    text: str
    lead_in: str
    asserted: bool
    headings: tuple[str, ...]


def words(text: str) -> list[str]:
    """The words and numbers of `text` that carry meaning."""
    return [word for word in _TERM.findall(text.casefold()) if word not in _COMMON]


def terms(text: str) -> list[str]:
    """The stems of those words."""
    return [stem(word) for word in words(text)]


@lru_cache(maxsize=1 << 15)
def stem(word: str) -> str:
    return word.replace(",", "") if word[0].isdigit() else _SUFFIX.sub("", word)[:6]


class Library:
    def __init__(self, sources: Sequence[str]) -> None:
        self.size = sum(map(len, sources))
        self.passages: list[Passage] = []
        self._titles: dict[int, Passage] = {}
        self._holders: dict[str, dict[int, None]] = defaultdict(dict)
        self._words: Counter[str] = Counter()
        for source, text in enumerate(sources):
            for number, (sentence, lead_in, quoted, headings) in enumerate(statements(text)):
                pieces = chunks(sentence, _LONGEST_PASSAGE)
                asserted = len(pieces) == 1 and not quoted
                for piece in pieces:
                    self._add(
                        Passage(len(self.passages), source, piece, lead_in, asserted, headings)
                    )
                if number == 0 and len(sentence) <= _LONGEST_TITLE:
                    self._titles[source] = self.passages[-1]

    def _add(self, passage: Passage) -> None:
        self.passages.append(passage)
        found = words(passage.text)
        self._words.update(found)
        for term in set(map(stem, found)):
            self._holders[term][passage.index] = None

    @cached_property
    def vocabulary(self) -> list[str]:
        """The commonest words of the sources."""
        return [word for word, _ in self._words.most_common(_LARGEST_VOCABULARY) if word.isalpha()]

    def after(self, passage: Passage) -> list[Passage]:
        """The passage that follows `passage` in its source, if there is one."""
        following = self.passages[passage.index + 1 : passage.index + 2]
        return [other for other in following if other.source == passage.source]

    def holders(self, word: str) -> KeysView[int]:
        """The indexes of the passages that have `word` in any form, in order."""
        return self._holders.get(stem(word), {}).keys()

    def denials(self, passage: Passage) -> list[Passage]:
        """Passages nearby, or a title, that may take `passage` back."""
        near = self.passages[max(0, passage.index - _REACH) : passage.index + _REACH + 1]
        near.append(self._titles.get(passage.source, passage))
        others = [other for other in near if other.source == passage.source and other != passage]
        return [other for other in dict.fromkeys(others) if DENIAL.search(other.text)]

    def premise(self, passages: Sequence[Passage]) -> str:
        """`passages` in the order of their sources, under the title of the best one's source."""
        title = self._titles.get(passages[0].source, passages[0])
        lines, lead_in = [], ""
        for passage in sorted({title, *passages}, key=lambda passage: passage.index):
            line = (
                passage.text.removeprefix(lead_in) if passage.lead_in == lead_in else passage.text
            )
            lines.append(line if line.endswith((".", "!", "?", '"', "”")) else line + ".")
            lead_in = passage.lead_in
        return " ".join(lines)
