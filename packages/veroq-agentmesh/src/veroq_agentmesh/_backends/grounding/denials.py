"""Where a passage has the words of a claim, and denies it or does not assert it."""

import re

from veroq_agentmesh._retrieval.library import Library, Passage
from veroq_agentmesh._text.grammar import DENIAL, NEGATION
from veroq_agentmesh._text.words import stem, terms, words

_NOT = re.compile(r"\b(?:\w+n['’]t|cannot|not(?! only)|never)\b", re.IGNORECASE)
_REFERS_BACK = re.compile(
    r"(?:(?:but|however),? )?(?:this|that|these|it(?! is (?:\w+ ){1,2}that)|none)\b", re.IGNORECASE
)
_DENIED = re.compile(
    r"\b(?:(?:not true|untrue|false|a myth|no (?:\w+ )?(?:evidence|proof|sign)|denie[sd]) that"
    r"|(?:fail(?:s|ed)?|refuse[sd]|declined|unable) to) (?P<rest>[^,;.:]+)",
    re.IGNORECASE,
)


def is_taken_back(claim: str, passage: Passage, library: Library) -> bool:
    """Whether `passage` is only asked, struck out, listed under "Myths:" or called false next."""
    asked = passage.text.endswith("?") and set(terms(claim)) <= set(terms(passage.text))
    if "~~" in passage.text or asked:
        return True
    for denied in _DENIED.finditer(passage.text):
        governed = terms(denied["rest"])[:3]
        repeated = len(governed) > 1 and set(governed) <= set(terms(claim))
        if repeated and not any(doubt.search(claim) for doubt in (NEGATION, DENIAL, _DENIED)):
            return True
    replies = [other.text for other in library.after(passage) if _REFERS_BACK.match(other.text)]
    return any(map(DENIAL.search, [passage.lead_in, *replies])) and not DENIAL.search(claim)


def flips(claim: str, passage: str) -> bool:
    """Whether two sentences say the same, but that only one of them denies it."""
    mine, theirs = (set(terms(_NOT.sub("", sentence))) for sentence in (claim, passage))
    if (len(_NOT.findall(claim)) + len(_NOT.findall(passage))) % 2:
        return mine - {"can"} == theirs - {"can"}
    if len(mine ^ theirs) != 2 or len(mine) != len(theirs):
        return False
    differing = [word for word in words(f"{claim} {passage}") if stem(word) in mine ^ theirs]
    turned = (re.fullmatch(r"(?:un|non|dis|i[lmnr])(\w{4,})", word) for word in differing)
    return any(found and stem(found[1]) in mine ^ theirs for found in turned)
