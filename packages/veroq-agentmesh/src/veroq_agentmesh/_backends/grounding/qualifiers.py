"""What a passage says that limits it, and that a claim which repeats the passage leaves out.

An entailment model overlooks these, so they are found by rule.
"""

import re
from collections.abc import Iterator, Set
from itertools import pairwise

from veroq_agentmesh._figures.comparison import Fit, compare
from veroq_agentmesh._figures.mentions import mentions
from veroq_agentmesh._figures.reading import FOREIGN_NUMBER, without_figures
from veroq_agentmesh._retrieval.library import Library, Passage
from veroq_agentmesh._text.grammar import DENIAL, NEGATION
from veroq_agentmesh._text.words import is_foreign, stem, terms, word_set, words

_CLAUSE = r"(?P<rest>(?:[^,;.:]|[.,]\d){2,120})"
_CONDITION = re.compile(
    r"\b(?:(?<!even )(?<!as )(?<!see )(?<!check )(?<!know )if(?! you(?:['’]d| want| wish| would"
    r"| have any| are interested))|unless|provided that|as long as|so long as|subject to"
    r"|on condition that|assuming|except|excluding|apart from|other than|(?<!not )only (?:when|for"
    rf"|in|on|to|with|after|during|while|within|at)|(?:for|to|in"
    rf"|on)(?=(?: [\w-]+){{1,4}} only\b))\b{_CLAUSE}",
    re.IGNORECASE,
)
_CONDITIONAL = re.compile(
    r"\b(?:if|when|unless|provided|except|excluding|only|depend\w*|may|might|can|could|some\w*"
    r"|certain|usually|typically|generally|most|without)\b",
    re.IGNORECASE,
)
_HEDGE = re.compile(
    r"\b(?:(?<![Yy]ou )may|might|could|possibly|perhaps|probably|[Aa]llegedly,?|[Rr]eportedly,?"
    r"|supposedly|(?:un)?likely to|expect(?:s|ed)?|forecasts?|predicts?|plan(?:s|ned) to|hopes? to"
    rf"|aims? to|intends? to|(?:believed|thought|said|rumou?red|suspected) to) {_CLAUSE}"
)
_HEDGED = re.compile(
    r"\b(?:may|might|can|could|would|should|if|possib\w+|perhaps|probabl\w+|alleg\w+|report\w+"
    r"|suppos\w+|\w*likely|expect\w*|forecast\w*|predict\w*|plan\w*|hop\w+|aim\w*|inten\w+"
    r"|believ\w+|thought|said|rumou?r\w*|suspect\w*|potential\w*|risk|estimat\w+|anticipat\w+"
    r"|project\w+|guidance|outlook|target\w*|goal|some\w*|typical\w*)\b",
    re.IGNORECASE,
)
# "Safe for adults" is not "safe", nor is what works in mice known to work.
_SCOPE = re.compile(
    r"\b(?P<said>safe|approved|free|available|effective|eligible|allowed|permitted|valid|refundable"
    r"|recommended|covered|required|legal|suitable|licensed|included|offered|waived) "
    rf"(?:for|in|on|during|within|until|when|while|after|before|with|from) {_CLAUSE}"
    r"|\bin (?P<model>mice|rats|animals|vitro|monkeys|cell cultures?|simulations?)\b",
    re.IGNORECASE,
)
_MEASURES = word_set(
    """adjusted underlying organic gross operating normalized normalised average median maximum
    minimum estimated projected forecast preliminary starting initial introductory base recurring
    comparable pro-forma pre-tax non-gaap"""
)
_AFTER_AN_AMOUNT = re.compile(
    r" (?:in|for|from|on|among|across|at|outside|before|after|plus) (?!\W?\d)([^,;.]{2,40})| (each"
    r"|apiece)\b"
)
_COMPOUND = re.compile(
    r"(?:\A|[,;] |\b(?:[Tt]he|and) )([A-Za-z-]+) (\w+) (?:is|was|were|are|of) \Z"
)
_NOT = re.compile(r"\b(?:\w+n['’]t|cannot|not(?! only)|never)\b", re.IGNORECASE)
_SYMBOL = re.compile(r"\d ?([mM][A-Z][A-Za-z]?)\b")
_SOME = re.compile(
    r"(?:\A(?:some|most|a few|few|certain)(?: of the)?|\b(?:sometimes|rarely|occasionally)"
    rf"|\b(?P<past>previously|formerly|used to|no longer)) {_CLAUSE}",
    re.IGNORECASE,
)
_OCCASION = re.compile(rf"(?:\AWh|(?<!\bis) wh)(?:en|ile) (?!you\b){_CLAUSE}")
_PAST = re.compile(r"\b(?:was|were|had|did|former)\b|\w\wed\b(?! (?:by|in|to|for)\b)")
_UNIVERSAL = frozenset(terms("all every always any"))
_TERSE = 6
# Words that a paraphrase may add without saying more.
_LIGHT = frozenset(
    terms("company firm total reported posted reached came stood amounted made earned")
)
_TIMES = frozenset(
    terms("year quarter month period fiscal last prior total all first second third fourth q fy")
)
_EXCEPTION = re.compile(
    r"[(*†]*(?:(?:note|however|but)[:,]? )?(?:except\w*|unless|excluding|exclu(?:des|sions?)"
    r"|only (?:if|when|for|in|while)|provided that|subject to|the (?:\w+ )?exceptions?"
    r"|not (?:for|in|if|when|valid|available|applicable)"
    r"|(?:(?:this|that|it)(?: \w+)? )?(?:does not|doesn['’]t) (?:apply|include|cover)"
    r"|(?:this|that)(?: \w+)? (?:excludes|applies only|only applies))\b(?P<rest>.*)"
    r"|(?P<sole>(?:(?!(?:is|are) )\S+ ){1,4})only\W*\Z"
    r"|(?P<last>.{3,80}) (?:is|are) (?:excluded|exempt|(?:an |the )?exceptions?)\W*\Z",
    re.IGNORECASE,
)
_REFERS_BACK = re.compile(
    r"(?:(?:but|however),? )?(?:this|that|these|it(?! is (?:\w+ ){1,2}that)|none)\b", re.IGNORECASE
)
_DENIED = re.compile(
    r"\b(?:(?:not true|untrue|false|a myth|no (?:\w+ )?(?:evidence|proof|sign)|denie[sd]) that"
    rf"|(?:fail(?:s|ed)?|refuse[sd]|declined|unable) to) {_CLAUSE}",
    re.IGNORECASE,
)


def is_firm(sentence: str) -> bool:
    """Whether `sentence` has no condition, hedge or denial."""
    return not any(doubt.search(sentence) for doubt in (_CONDITION, _HEDGE, DENIAL, NEGATION))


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


def exception_to(passage: Passage, library: Library, said: Set[str]) -> Passage | None:
    """The next passage, if it makes an exception that the terms `said` do not speak of."""
    for following in library.after(passage):
        if exception := _EXCEPTION.match(following.text):
            excepted = set(terms(exception["rest"] or exception["sole"] or exception["last"] or ""))
            if not _is_carried(excepted - set(terms(passage.text)), said):
                return following
    return None


def dropped_qualifier(claim: str, passage: str, said: Set[str]) -> str:
    """The kind of qualifier that `claim` drops, or "". `said` has its terms and its neighbours'."""
    own = set(terms(claim))
    if not _CONDITIONAL.search(claim):
        for condition in _CONDITION.finditer(passage):
            inside = set(terms(condition["rest"]))
            outside = set(terms(passage[: condition.start()] + passage[condition.end() :]))
            if not _is_carried(inside - outside, said) or not own & (outside - inside):
                return "a condition"
    if not _HEDGED.search(claim):
        for hedge in _HEDGE.finditer(passage):
            governed = terms(hedge["rest"])[:2]
            if governed and own.issuperset(governed):
                return "a hedge"
    if plain_terms(claim) <= set(terms(passage)) and (kind := _dropped_limit(claim, passage, said)):
        return kind
    for scope in _SCOPE.finditer(passage):
        limited = scope["model"] or claim.lower().rstrip(".! ").endswith(scope["said"].lower())
        if limited and not _is_carried(set(terms(scope["rest"] or scope["model"])) - own, said):
            return "a scope"
    return "a qualifier of a figure" if _drops_from_a_figure(claim, passage, said) else ""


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


def respells_a_number(claim: str, passage: Passage, library: Library) -> bool:
    """Whether `claim` reads 1,250 the English way, though its source is in another language."""
    unsure = FOREIGN_NUMBER.findall(passage.text)
    if not unsure or any(number in claim for number in unsure) or not mentions(claim):
        return False
    around = library.sources[passage.source][max(0, passage.start - 500) : passage.end + 500]
    return is_foreign(around)


def recases_a_unit(claim: str, passage: str) -> bool:
    """Whether milli has become mega, as in "5 mSv" and "5 MSv", or the other way round."""
    stated = set(_SYMBOL.findall(passage))
    return any(s[0].swapcase() + s[1:] in stated for s in set(_SYMBOL.findall(claim)) - stated)


def plain_terms(claim: str) -> set[str]:
    """The terms of `claim`, less "always" and a closing "for all orders"."""
    return (
        set(terms(re.sub(r" (?:for|on|in|to) (?:all|every|any) \w+\W*\Z", "", claim))) - _UNIVERSAL
    )


def _dropped_limit(claim: str, passage: str, said: Set[str]) -> str:
    """Limits that matter only where the claim has no words but those of the passage."""
    own = set(terms(claim))
    if own & _UNIVERSAL and not _UNIVERSAL.intersection(terms(passage)):
        return "a limit"
    for limit in _SOME.finditer(passage):
        governed = terms(limit["rest"])[:1]
        if own.issuperset(governed) and not _CONDITIONAL.search(claim) and not _SOME.search(claim):
            if limit["past"] and _PAST.search(claim):
                continue
            return "a limit" if governed else ""
    occasion = _OCCASION.search(passage)
    if occasion and not (_PAST.search(passage) or _CONDITIONAL.search(claim)):
        return "" if _is_carried(set(terms(occasion["rest"])) - own, said) else "a condition"
    return ""


def _is_carried(qualifier: Set[str], said: Set[str]) -> bool:
    return 3 * len(qualifier & said) >= len(qualifier)


def _drops_from_a_figure(claim: str, passage: str, said: Set[str]) -> bool:
    own = terms(claim)
    claimed = [mention for mention in mentions(claim) if mention.figure.is_amount]
    added = set(terms(without_figures(claim))) - set(terms(passage)) - _LIGHT
    for stated in mentions(passage):
        before, after = passage[: stated.figure.start], passage[stated.figure.end :]
        joined = terms(before)[-1:] + terms(after)[:1]
        if stated.figure.bound in ("<", ">") and joined in map(list, pairwise(own)):
            return True  # "children under 12 take" has become "children take"
        for mine in claimed:
            shared = mine.label & stated.label
            if (
                added
                or (mine.label and not shared)
                or compare(mine.figure, stated.figure) < Fit.OPEN
            ):
                continue
            limits = _limits(before, after, set(own), terse=len(own) <= _TERSE)
            if any(limit and not limit & said for limit in limits):
                return True
    return False


def _limits(before: str, after: str, label: Set[str], *, terse: bool) -> Iterator[set[str]]:
    """The terms of each phrase that narrows an amount: "adjusted", "cloud" or "in Europe"."""
    for modifier, noun in re.findall(r"(?=(?<![\w-])([\w-]+) (\w+))", before[-60:].lower()):
        if modifier in _MEASURES and stem(noun) in label:
            yield set(terms(modifier))
    if re.search(r"\bstart(?:s|ing)? (?:at|from) \Z", before):
        yield {"start"}
    compound = _COMPOUND.search(before[-60:])
    if terse and compound and stem(compound[2].lower()) in label:
        yield set(terms(compound[1])) - _TIMES - _LIGHT
    scope = _AFTER_AN_AMOUNT.match(after)
    if scope and not any(mention.figure.kind == "date" for mention in mentions(scope[0])):
        opening = {"first"} if re.match(r"the first (?!quarter|half)", scope[1] or "") else set()
        yield {t for t in terms(scope[1] or scope[2])[:3] if t.isalpha()} - _TIMES | opening
