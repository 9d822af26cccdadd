"""What a passage says that limits it, and that a claim which repeats the passage leaves out.

An entailment model overlooks these, so they are found by rule.
"""

import re
from collections.abc import Iterator, Set

from veroq_agentmesh._backends.grounding.figure_qualifiers import drops_from_a_figure
from veroq_agentmesh._retrieval.library import Library, Passage
from veroq_agentmesh._text.grammar import DENIAL, NEGATION
from veroq_agentmesh._text.words import terms

_CLAUSE = r"(?P<rest>(?:[^,;.:]|[.,]\d){2,120})"
_CONDITION = re.compile(
    r"\b(?:(?<!even )(?<!as )(?<!see )(?<!check )(?<!know )if(?! you(?:['’]d| want| wish| would"
    r"| have any| are interested))|unless|provided that|as long as|so long as|subject to"
    r"|on condition that|assuming(?! (?:the |all )?(?:risk|respons|control|office))"
    r"|except|excluding|apart from|other than|(?<!not )only (?:when|for"
    r"|in|on|to|with|after|during|while|within|at)"
    r"|with(?=(?: [\w'’]+){0,3} (?:approval|permission|consent|prescription)\b)"
    rf"|(?:for|to|in|on)(?=(?: [\w-]+){{1,4}} only\b))\b{_CLAUSE}",
    re.IGNORECASE,
)
_CONDITIONAL = re.compile(
    r"\b(?:if|when|unless|provided|except|excluding|only|depend\w*|(?-i:may)|might|can|could|some\w*"
    r"|certain|usually|typically|generally|most|without)\b",
    re.IGNORECASE,
)
_MODAL = re.compile(r"\b(?:can|may)\b")
_HEDGE = re.compile(
    r"\b(?:(?<![Yy]ou )may|might|could|possibly|perhaps|probably|[Aa]llegedly,?|[Rr]eportedly,?"
    r"|supposedly|(?:un)?likely to|expect(?:s|ed)?|forecasts?|predicts?|plan(?:s|ned) to|hopes? to"
    rf"|aims? to|intends? to|(?:believed|thought|said|rumou?red|suspected) to) {_CLAUSE}"
)
_HEDGED = re.compile(
    r"\b(?:(?-i:may)|might|can|could|would|should|if|possib\w+|perhaps|probabl\w+|alleg\w+|reportedly"
    r"|suppos\w+|\w*likely|expect\w*|forecast\w*|predict\w*|plan\w* to|hop\w+|aim\w*|inten\w+"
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
_SOME = re.compile(
    r"(?:\A(?:some|most|a few|few|certain)(?: of the)?|\b(?:sometimes|rarely|occasionally)"
    rf"|\b(?P<past>previously|formerly|used to|no longer)) {_CLAUSE}",
    re.IGNORECASE,
)
_OCCASION = re.compile(rf"(?:\AWh|(?<!\bis) wh)(?:en|ile) (?!you\b){_CLAUSE}")
_PAST = re.compile(r"\b(?:was|were|had|did|former)\b|\w\wed\b(?! (?:by|in|to|for)\b)")
_PAST_AUXILIARY = re.compile(r"\b(?:was|were|had|did)\b")
_UNIVERSAL = frozenset(terms("all every always"))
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


def is_firm(sentence: str) -> bool:
    """Whether `sentence` has no condition, hedge or denial."""
    return not any(doubt.search(sentence) for doubt in (_CONDITION, _HEDGE, DENIAL, NEGATION))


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
    for condition in _conditions(claim, passage):
        inside, outside = set(terms(condition["rest"])), set(terms(_without(condition)))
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
    return "a qualifier of a figure" if drops_from_a_figure(claim, passage, said) else ""


def unqualified(claim: str, passage: str, said: Set[str]) -> Iterator[tuple[str, str]]:
    """Each kind of qualifier of `passage` that `claim` lacks, and the passage without it."""
    limits = [("a condition", found, "") for found in _conditions(claim, passage)]
    if not _CONDITIONAL.search(_MODAL.sub("", claim)):
        limits += [("a scope", found, found["said"] or "") for found in _SCOPE.finditer(passage)]
        if not _PAST_AUXILIARY.search(passage):
            # "While" as often draws a contrast.
            occasions = (o for o in _OCCASION.finditer(passage) if "hen " in o[0][:6])
            limits += [("a condition", found, "") for found in occasions]
    for kind, found, kept in limits:
        bare = _without(found, kept)
        if not _is_carried(set(terms(found["rest"] or found[0])) - set(terms(bare)), said):
            yield kind, bare
    for hedge in () if _HEDGED.search(claim) else _HEDGE.finditer(passage):
        yield "a hedge", passage[: hedge.end()] + "."


def _conditions(claim: str, passage: str) -> Iterator[re.Match[str]]:
    """The conditions of `passage`, unless `claim` has one of its own.

    "You can" stands in for an opening "if you need", but not for "only if" or "unless".
    """
    if not _CONDITIONAL.search(_MODAL.sub("", claim)):
        for condition in _CONDITION.finditer(passage):
            if not (_MODAL.search(claim) and condition[0].startswith("If")):
                yield condition


def _without(qualifier: re.Match[str], kept: str = "") -> str:
    before, after = qualifier.string[: qualifier.start()], qualifier.string[qualifier.end() :]
    return f"{before}{kept}".rstrip(", ") + after if before else after.lstrip(", ")


def plain_terms(claim: str) -> set[str]:
    """The terms of `claim`, less "always" and a closing "for all orders"."""
    bare = re.sub(r" (?:for|on|in|to) (?:all|every|any) \w+\W*\Z", "", claim)
    return set(terms(bare)) - _UNIVERSAL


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
