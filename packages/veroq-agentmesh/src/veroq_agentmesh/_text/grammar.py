"""As much English grammar as the checks need: denials, verbs, subjects and pronouns."""

import re

from veroq_agentmesh._text.words import COMMON, word_set

DENIAL = re.compile(
    r"\b(?:false(?:ly|hoods?)?|untrue|myths?|hoax|fake|fabricat\w+|incorrect\w*|inaccurate|wrong\w*"
    r"|mistaken?\w*|erroneous\w*|typo|lies?|lied|den(?:y|ie[sd]|ials?)|debunk\w*|refut\w+|disput\w+"
    r"|disprov\w+|retract\w*|corrections?|misconceptions?|rumou?r\w*|alleg\w+|unconfirmed|unfounded"
    r"|baseless|hypothetical\w*|suppose|imagine|fictional"
    r"|(?:not|n't|never) (?:so|true|correct|accurate|happen\w*|the case)"
    r"|none of (?:it|this|that))\b",
    re.IGNORECASE,
)
NEGATION = re.compile(
    r"\b(?:not?(?! only| just|\. ?\d)|never|neither|nor|none|nobody|nothing|cannot)\b|n['’]t\b",
    re.I,
)
PRONOUN = re.compile(r"(?:it|its|he|his|she|her|they|their|this|these|that|those)\b", re.I)
AUXILIARIES = word_set(
    "am is are was were has have had do does did can could will would shall should may might must"
)
PREPOSITIONS = word_set(
    """about after against among as at before between by during for from in into of on over per
    regarding through to under versus vs with within without"""
)
DETERMINERS = word_set("a an the my our your his her its their this these that those each all any")
# Common verbs whose form does not give them away.
_VERBS = word_set(
    """take took make made give gave get got go went come came include contain require allow cause
    provide become became win won lost sold bought paid rose fell grew led ran wrote said began
    built held left met found kept remain apply receive"""
)
_COMMANDS = word_set(
    """add apply bring call check choose click close complete confirm contact copy create delete
    download enter file fill find generate go install keep log make open pay place press put read
    remove restart review run save select send set sign start stop submit take tap turn type upload
    use visit wait write"""
)
# "It is important to" and "it takes a week to" are about nothing that went before.
_EMPTY_IT = re.compile(r"It(?:['’]s| \w+)(?: [\w-]+){1,3} (?:to|that|whether|if)\b|It depends")
_OPENING_PHRASE = re.compile(rf"(?:{'|'.join(PREPOSITIONS)}) [^,]{{1,40}}, ", re.IGNORECASE)
_LONGEST_SUBJECT = 7


def verb_at(tokens: list[str]) -> int | None:
    """Where the first finite verb seems to stand. "Refund policies" has none."""
    for at, word in enumerate(tokens[1:], 1):
        before, after = tokens[at - 1].lower(), "".join(tokens[at + 1 : at + 2]).lower()
        if word.lower() in AUXILIARIES and (word.islower() or word != "May"):
            return at
        if before in DETERMINERS | PREPOSITIONS | {"and", "or"} or after in AUXILIARIES:
            continue
        third_person = re.fullmatch(r"[a-z]+[^su'’]s", word) and word not in COMMON
        takes_an_object = after not in ("", "of", "and", "or", "for") and word[-1] != ","
        if (
            word in _VERBS
            or re.fullmatch("[a-z]{2,}ed", word)
            or (third_person and takes_an_object)
        ):
            return at
    return None


def is_command(sentence: str) -> bool:
    return sentence.partition(" ")[0].lower() in _COMMANDS and " " in sentence


def subject(sentence: str) -> str:
    """The short noun phrase that `sentence` is about, or "" where that is not plain."""
    opening = _OPENING_PHRASE.match(sentence)
    tokens = sentence[opening.end() if opening else 0 :].split(maxsplit=_LONGEST_SUBJECT + 2)
    end = verb_at(tokens[: _LONGEST_SUBJECT + 2])
    phrase = re.split(r",| \(", " ".join(tokens[: end or 0]))[0]
    phrase = re.sub(r" (?:also|\w{3,}ly|often|still|never)\Z", "", phrase)
    unfit = re.search(r"(?i)\b(?:you|i|we|there|here|if|when|to|while|although)\b|[:;]", phrase)
    return "" if unfit or PRONOUN.match(phrase) else phrase


def refers_back(sentence: str) -> bool:
    """Whether the subject of `sentence` is a personal pronoun that stands for an earlier one."""
    opens = re.match(r"(?:It|Its|He|His|She|Her|They|Their)\b", sentence)
    return bool(opens) and not _EMPTY_IT.match(sentence)


def with_subject(sentence: str, antecedent: str) -> str:
    """`sentence` with `antecedent` for its opening pronoun, if the two agree in number."""
    pronoun = PRONOUN.match(sentence)
    if not (pronoun and antecedent and refers_back(sentence)):
        return sentence
    head = re.split(" (?:of|in|for) ", antecedent)[0]
    plural = " and " in head or bool(re.search(r"(?<![su])s\Z", head))
    word, named = pronoun[0].lower(), head.split()[-1][0].isupper()
    personal = word in ("he", "his", "she", "her")
    if not (named and not head.startswith("The ") if personal else plural == (word[0] == "t")):
        return sentence
    rest = re.sub(r"\A['’]s ", " is ", re.sub(r"\A['’]re ", " are ", sentence[pronoun.end() :]))
    owns = "'s" if word in ("its", "his", "her", "their") else ""
    return antecedent[0].upper() + antecedent[1:] + owns + rest
