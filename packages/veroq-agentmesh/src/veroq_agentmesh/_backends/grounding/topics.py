"""Which topics a heading or a preamble may name without making a claim."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from veroq_agentmesh._retrieval.library import Library, Passage
from veroq_agentmesh._text.grammar import DENIAL, NEGATION, subject
from veroq_agentmesh._text.words import stem, terms

_DENIED = re.compile(rf"(?:{DENIAL.pattern}|{NEGATION.pattern})(?P<rest>(?: \w+){{1,4}})", re.I)
_MOST_PASSAGES = 200


class Topics:
    """Words make a topic if the question, or one sentence of the sources, has them together.

    Nouns from different sentences make a new statement, as "CEO" and "fraud" do.
    """

    def __init__(self, library: Library, question: str, text: str) -> None:
        self._library, self._asked = library, set(terms(question))
        self._repeated = {term for term, count in Counter(terms(text)).items() if count > 1}

    def __call__(self, words: Sequence[str]) -> bool:
        named = set(map(stem, words))
        new = [self._library.holders(word) for word in words if stem(word) not in self._asked]
        if not new or len(named) == 1:
            return all(new)
        # "Account access" over a sentence on access only files it.
        files = all(new) and stem(words[-1]) in self._repeated
        if files and all(map(self._is_no_name, words[:-1])):
            return True
        found = (index for holders in new for index in islice(holders, _MOST_PASSAGES))
        passages = map(self._library.passages.__getitem__, found)
        return any(self._is_about(passage, words, files=files) for passage in passages)

    def _is_no_name(self, word: str) -> bool:
        """Whether a source has `word` in lower case."""
        start = re.compile(rf"\b{re.escape(word[:4])}")
        holders = islice(self._library.holders(word), _MOST_PASSAGES)
        return any(start.search(self._library.passages[index].text) for index in holders)

    def _is_about(self, passage: Passage, words: Sequence[str], *, files: bool) -> bool:
        named = set(map(stem, words))
        denied = {t for found in _DENIED.finditer(passage.text) for t in terms(found["rest"])}
        if named & denied - self._repeated:
            return False  # only a text that goes on to speak of it may name what is denied
        antecedent = passage.antecedent.text if passage.antecedent else ""
        held = set(terms(" ".join([passage.text, antecedent, *passage.headings])))
        about = set(terms(subject(passage.text)))
        if not about or about & named:
            held |= named if files and stem(words[-1]) in held else set()
            held |= self._asked.union(terms(self._library.title(passage).text))
        return named <= held
