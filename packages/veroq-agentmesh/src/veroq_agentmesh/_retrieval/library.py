"""The caller's sources as passages, indexed by term."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, KeysView, Sequence
from dataclasses import dataclass
from functools import cached_property

from veroq_agentmesh._text.grammar import DENIAL, refers_back
from veroq_agentmesh._text.layout import Statement, statements
from veroq_agentmesh._text.sentences import chunks
from veroq_agentmesh._text.words import addresses, stem, words

_LONGEST_PASSAGE = 800
_LONGEST_TITLE = 100
_LARGEST_VOCABULARY = 20_000
_REACH = 2


@dataclass(eq=False, slots=True)
class Passage:
    """A sentence of a source, after its `lead_in`. It spans `start` to `end` of that source.

    It is not `asserted` if it is quoted, or a piece of a long one. If it opens with a pronoun,
    `antecedent` is the last passage before it that does not.
    """

    index: int
    source: int
    text: str
    start: int
    end: int
    lead_in: str
    asserted: bool
    is_cell: bool
    headings: tuple[str, ...]
    antecedent: "Passage | None"


class Library:
    def __init__(self, sources: Sequence[str]) -> None:
        self.sources = sources
        self.size = sum(map(len, sources))
        self.passages: list[Passage] = []
        self._titles: dict[int, Passage] = {}
        self._holders: dict[str, dict[int, None]] = defaultdict(dict)
        self._words: Counter[str] = Counter()
        for source, text in enumerate(sources):
            first = len(self.passages)
            for statement in statements(text):
                if statement.role != "lead-in":
                    self._add(source, statement)
            if len(self.passages) > first and len(self.passages[first].text) <= _LONGEST_TITLE:
                self._titles[source] = self.passages[first]

    def _add(self, source: int, statement: Statement) -> None:
        lead_in = statement.disowner + "".join(f"{text} " for text in statement.lead_ins)
        antecedent = None
        if self.passages and self.passages[-1].source == source and refers_back(statement.text):
            antecedent = self.passages[-1].antecedent or self.passages[-1]
        pieces = chunks(lead_in + statement.text, _LONGEST_PASSAGE)
        for piece in pieces:
            passage = Passage(
                index=len(self.passages),
                source=source,
                text=piece,
                start=statement.start,
                end=statement.end,
                lead_in=lead_in,
                asserted=len(pieces) == 1 and not statement.quoted,
                is_cell=statement.role == "cell",
                headings=statement.headings,
                antecedent=antecedent,
            )
            self.passages.append(passage)
            found = words(piece)
            self._words.update(found)
            for term in set(map(stem, found)):
                self._holders[term][passage.index] = None

    @cached_property
    def vocabulary(self) -> list[str]:
        """The commonest words of the sources."""
        return [word for word, _ in self._words.most_common(_LARGEST_VOCABULARY) if word.isalpha()]

    def has_address(self, address: str) -> bool:
        """Whether a source has this link or mail address, or else a link to this bare host."""
        return _address_key(address) in self._addresses

    @cached_property
    def _addresses(self) -> frozenset[str]:
        found = {_address_key(one) for source in self.sources for one in addresses(source)}
        return frozenset(found | {one.partition("/")[0] for one in found})

    def after(self, passage: Passage) -> list[Passage]:
        """The passage that follows `passage` in its source, if there is one."""
        following = self.passages[passage.index + 1 : passage.index + 2]
        return [other for other in following if other.source == passage.source]

    def run(self, passage: Passage, before: int, room: int) -> list[Passage]:
        """`passage`, then up to `before` earlier and any later ones of its section that fit."""
        run, room = [passage], room - len(passage.text)
        earlier = range(passage.index - 1, max(0, passage.index - before) - 1, -1)
        for side in (earlier, range(passage.index + 1, len(self.passages))):
            for other in map(self.passages.__getitem__, side):
                apart = (other.source, other.headings) != (passage.source, passage.headings)
                if apart or len(other.text) > room:
                    break
                run.append(other)
                room -= len(other.text)
        return run

    def count(self, term: str) -> int:
        """How many passages have the stem `term`."""
        return len(self._holders.get(term, ()))

    def holders(self, word: str) -> KeysView[int]:
        """The indexes of the passages that have `word` in any form, in order."""
        return self._holders.get(stem(word), {}).keys()

    def with_all(self, wanted: Sequence[str]) -> Iterator[Passage]:
        """The passages that have every one of the words `wanted`."""
        rarest, *others = sorted(map(self.holders, wanted), key=len) or [{}.keys()]
        shared = set(rarest)
        for holders in others:
            shared = holders & shared
        return map(self.passages.__getitem__, sorted(shared))

    def title(self, passage: Passage) -> Passage:
        """The short first sentence of the source of `passage`, or failing that `passage`."""
        return self._titles.get(passage.source, passage)

    def denials(self, passage: Passage) -> list[Passage]:
        """Passages nearby, or a title, that may take `passage` back."""
        near = self.passages[max(0, passage.index - _REACH) : passage.index + _REACH + 1]
        near.append(self.title(passage))
        others = [other for other in near if other.source == passage.source and other != passage]
        return [other for other in dict.fromkeys(others) if DENIAL.search(other.text)]

    def premise(self, passages: Sequence[Passage]) -> str:
        """`passages` in the order of their sources, with the best one's title and antecedent."""
        best = passages[0]
        lines, lead_in = [], ""
        chosen = {self.title(best), best.antecedent or best, *passages}
        for passage in sorted(chosen, key=lambda passage: passage.index):
            line = (
                passage.text.removeprefix(lead_in) if passage.lead_in == lead_in else passage.text
            )
            lines.append(line if line.endswith((".", "!", "?", '"', "”")) else line + ".")
            lead_in = passage.lead_in
        return " ".join(lines)


def _address_key(address: str) -> str:
    host, slash, path = re.sub(r"(?i)\A(?:https?://)?(?:www\.)?", "", address).partition("/")
    return host.lower() + slash + path
