"""Where the sources disagree, or say of one thing what a claim says of another."""

import re
from collections.abc import Sequence
from itertools import islice

from veroq_agentmesh._backends.grounding.denials import flips
from veroq_agentmesh._figures.comparison import Fit, compare
from veroq_agentmesh._figures.mentions import is_of_another_time, mentions
from veroq_agentmesh._figures.reading import without_figures
from veroq_agentmesh._retrieval.library import Library, Passage
from veroq_agentmesh._text.grammar import NEGATION, subject
from veroq_agentmesh._text.words import stem, terms, words

_MOST_RIVALS = 50
_CURRENT = re.compile(r"\b(?:current\w*|now|new|latest|updated?|revised|today)\b", re.IGNORECASE)
_FORMER = re.compile(r"\b(?:old|former\w*|previous\w*|archived?|outdated|superseded)\b", re.I)
# Words that say which edition a sentence is from, or only lead up to its figure.
_EDITION = frozenset(
    terms(
        "current currently now new latest update revised today old former formerly previous "
        "previously archived outdated superseded policy version edition effective since note"
        " take last cost price priced process within issued set"
    )
)
_HOLDER = re.compile(r"(?P<role>(?:The |\w+['’]s )[\w ]{2,60} is )(?P<name>(?:[A-Z][\w-]+ ?)+)\.?")
_NO = re.compile(r": (?:no|none|false|n/a|not \w+|[✗✘❌×—–-])\Z", re.IGNORECASE)


def rival_of(claim: str, passage: Passage, library: Library) -> Passage | None:
    """A passage that says otherwise of the same thing, and is not known to be the older one."""
    holder = _HOLDER.fullmatch(passage.text)
    topic = _topic(holder["role"] if holder else passage.text)
    own = set(terms(claim))
    wanted = [word for word in words(passage.text) if stem(word) in (topic or own) & own]
    # The last word may be the one that is turned round, as "safe" is in "unsafe".
    for other in islice(library.with_all(wanted[:-1] or wanted), _MOST_RIVALS * 10):
        if other == passage or _topic_differs(passage, other, library, own):
            continue
        if holder:
            rival = _HOLDER.fullmatch(other.text)
            differs = bool(rival and rival["role"] == holder["role"])
            differs = differs and not set(terms(holder["name"])) & set(terms(other.text))
        else:
            differs = _topic(other.text) == topic and _differ_in_a_figure(claim, other.text)
        turned = flips(passage.text, other.text)
        if (differs or turned) and _age(passage, library) <= _age(other, library):
            return other
    return None


def is_misfiled(passage: Passage, headings: Sequence[str], evidence: Sequence[Passage]) -> bool:
    """Whether the sources say much the same of one of `headings`, and `passage` of another."""
    foreign = set(headings).difference(passage.headings)
    rivals = [other for other in evidence if foreign.intersection(other.headings)]
    own = set(terms(passage.text)) if rivals and passage.headings else set()
    return bool(own) and any(2 * len(own.intersection(terms(r.text))) >= len(own) for r in rivals)


def is_about_another(claim: str, passage: Passage, library: Library) -> bool:
    """Whether the "it" of `passage` is not the claim's subject, of which the sources also speak."""
    if not passage.antecedent or not subject(passage.antecedent.text):
        return False
    named = words(subject(claim))
    nearby = set(terms(f"{passage.antecedent.text} {passage.text}"))
    title = library.title(passage)
    if not title.text.endswith("."):
        nearby.update(terms(title.text))  # a page is about its title throughout
    if set(map(stem, named)) <= nearby or passage.text.startswith(("H", "She")):
        return False
    theirs = set(terms(subject(passage.antecedent.text)))
    others = islice(library.with_all(named), _MOST_RIVALS)
    rivalled = any(words(subject(other.text)) == named for other in others)
    # "The river" may well be the Amazon, but "the Pro plan" is not the Basic plan.
    is_named = any(
        w[0].isupper() and w not in ("The", "A", "An")
        for w in subject(passage.antecedent.text).split()
    )
    return rivalled and is_named and not theirs <= set(terms(claim))


def is_denied_by_a_cell(claim: str, passage: Passage) -> bool:
    """Whether a table says "No" where the claim's row meets its column."""
    denied = passage.is_cell and _NO.search(passage.text)
    if not denied or NEGATION.search(claim):
        return False
    return set(terms(passage.text[: denied.start()])) <= set(terms(claim))


def _topic(sentence: str) -> set[str]:
    """The terms of `sentence` outside its figures."""
    return set(terms(without_figures(sentence))) - _EDITION


def _topic_differs(passage: Passage, other: Passage, library: Library, own: set[str]) -> bool:
    """Whether the two stand under headings, or follow subjects, that the claim tells apart."""
    if len(other.text) > 2 * len(passage.text) + 40:
        return True

    def setting(of: Passage) -> set[str]:
        about = subject(of.antecedent.text) if of.antecedent else ""
        title = library.title(of)
        return set(terms(" ".join([*of.headings, about, "" if title == of else title.text])))

    return bool((setting(passage) - setting(other) - _topic(other.text)) & own)


def _differ_in_a_figure(claim: str, other: str) -> bool:
    """Whether `other` gives another value for exactly one of the figures of `claim`."""
    stated = mentions(other)
    fits = [
        max(
            (compare(mine.figure, m.figure) for m in stated if not is_of_another_time(mine, m)),
            default=Fit.UNRELATED,
        )
        for mine in mentions(claim)
    ]
    # With two figures, as in "Step 1 takes 5 minutes", one may say which thing is meant.
    amounts = [m.figure for m in mentions(claim) if m.figure.kind != "count"] or fits[:1]
    return fits.count(Fit.DIFFERS) == 1 and Fit.UNRELATED not in fits and len(amounts) == len(fits)


def _age(passage: Passage, library: Library) -> tuple[int, int]:
    """Greater for the passage that is marked as the later one."""
    text = " ".join([library.title(passage).text, *passage.headings, passage.text])
    years = [m.figure.date[0] for m in mentions(text) if m.figure.kind == "date"]
    return bool(_CURRENT.search(text)) - bool(_FORMER.search(text)), max(years, default=0)
