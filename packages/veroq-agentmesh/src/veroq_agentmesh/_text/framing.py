"""What an assistant writes around its claims: courtesies, labels and abstentions.

Each is told by closed lists of words, so that a claim cannot hide in one.
"""

import re
from collections.abc import Callable, Sequence

from veroq_agentmesh._text.grammar import AUXILIARIES, NEGATION, PREPOSITIONS, verb_at
from veroq_agentmesh._text.words import COMMON, addresses, stem, terms, word_set, words

# Whether words, taken together, are a topic of the sources or the question.
Known = Callable[[Sequence[str]], bool]

_GIVEN = r"(?:provided|given|available|retrieved|supplied|above|attached|following|these|this)"
_SOURCES = (
    rf"(?:(?:the|my|your) )?(?:{_GIVEN} ){{0,2}}(?:(?:information|details) (?:\w+ )?(?:in|from) "
    rf"(?:the )?(?:{_GIVEN} )?)?(?:doc(?:ument)?s?|documentation|passages?|sources?|context|texts?"
    r"|articles?|excerpts?|information|search results|knowledge base|materials?)"
    r"(?: (?:that )?(?:you(?:['’]ve| have)? )?(?:provided|given|shared|available|above|I have))?"
)
_ACCORDING = rf"(?:based (?:solely |only )?on|according to|as (?:\w+ed|shown) in|as per) {_SOURCES}"
_OPENER = re.compile(
    r"\A(?:(?:sure(?: thing)?|certainly|of course|absolutely|okay|ok|well|hi|hello|however|also|so"
    r"|additionally|furthermore|moreover|finally|lastly|first(?:ly)?|second(?:ly)?|third(?:ly)?"
    r"|next|then|overall|therefore|thus|unfortunately|specifically|similarly|meanwhile|importantly"
    r"|in (?:summary|short|conclusion|addition|contrast|brief)|to (?:sum up|summari[sz]e)"
    r"|for (?:example|instance)|on the other hand|(?:good|great) question|(?:short )?answer|note"
    r"|to answer (?:your|the) question|ultimately|alternatively|notably|consequently|in general"
    rf"|summary|tl;dr|step \d\d?|{_ACCORDING}|(?:from|in|per) {_SOURCES})[,:!] "
    r"|(?:I(?:['’]m| am) (?:so |very )?(?:sorry|afraid)|I apologi[sz]e|sorry)"
    r"(?:,? but|,| to (?:hear|say) that) (?=\w+ )"
    r"|(?:please note|note|keep in mind|it(?:['’]s| is) (?:important|worth) (?:to note"
    rf"|noting)) that |{_SOURCES} (?:also |only )?(?:state|say|mention|note|explain|indicate"
    rf"|report|highlight|suggest|show|add|reveal|confirm|conclude)s? that )",
    re.IGNORECASE,
)
_CLOSER = re.compile(rf",? {_ACCORDING}(?=[.:]?\Z)", re.IGNORECASE)
_COURTESY = re.compile(
    r"\b(?:let (?:me|us) know|feel free|(?:do not|don['’]t) hesitate|hope (?:this|that|it|you)"
    r"|would you like|do you (?:want|need|have)|if you (?:have|need|want|would)|anything else"
    r"|(?:happy|glad|here) to|here(?:['’]s| is| are)|below (?:is|are)|thanks?(?! to)|sorry"
    r"|apologi\w+|you(?:['’]re| are) welcome|no problem|good luck|have a (?:nice|good|great) day"
    r"|regards|I (?:can help|understand|found)|how (?:can|may) I|let(?: me|['’]s)|as follows"
    r"|the following|(?:good|great|excellent) question|follow (?:these|the)|these (?:\w+ )?steps"
    r"|for (?:more|further) (?:information|details|help|assistance)"
    r"|there are (?:several|a few|many)(?= (?:\w+ )?(?:things|ways|steps|options|points)))\b"
    r"|\A\(?word count: \d+"
    r"|\A(?:sure|certainly|of course|absolutely|okay|ok|hi|hello)\b",
    re.IGNORECASE,
)
# Words that name the parts of an answer, whatever it is about.
_GENERIC = frozenset(
    terms(
        """summary overview introduction conclusion background detail finding result highlight point
        takeaway fact figure answer note key main short brief briefly quick executive concise
        general basic step way option method process procedure instruction guide tip example
        information timeline timing policy requirement feature benefit advantage disadvantage pros
        cons reason consideration factor comparison difference description definition explanation
        context list additional other more further next some several few following below above
        important common source reference citation passage document article text provided given
        based core piece covering described relevant breakdown recap outline recommendation question
        how what work need know word sentence part section pricing item topic type use usage setup
        thing distinct separate unrelated different
        faq update action specific long many much one two three four five six seven eight nine
        ten"""
    )
)
# Sides of any subject, which a heading may name though no source does.
_ASPECTS = _GENERIC.union(
    terms(
        """eligibility retention management status schedule location duration purpose role history
        structure function criteria preparation configuration installation handling scope aspect
        characteristic"""
    )
)
_CHAT = word_set(
    """me us my m d ll re t ve any anything else please just help helps helpful assist assistance
    ask asking reach reaching out like want clarify clarification clarifies explain hear happy glad
    sorry free feel let if hope thing there here good great best kind very much again course today
    can could would will am follow take found find look break down walk through patience trouble
    inconvenience confusion frustration frustrating concern concerns understand contact consult
    refer support customer service professional sure provide something"""
)
# A label with one of these passes a judgement.
_LOADED = re.compile(
    r"\b(?:that|which|who|why|because|since|only|all|always|every|now|free|(?:un)?safe|dangerous"
    r"|toxic|harmless|(?:il)?legal|best|worst|better|worse|cheap\w*|\w{4,}est|(?:un)?available"
    r"|eligible|effective|mandatory|optional|unlimited|dead|bankrupt\w*|guilty|up|down|without)\b",
    re.IGNORECASE,
)
_TOPIC = re.compile(r"\b(?:about|regarding|on|of|with|for|to)\b", re.IGNORECASE)
_LISTING = re.compile(r"[,&/:]|\b(?:and|or|vs|versus)\b", re.IGNORECASE)
_PREPOSITION = re.compile(rf"(?= (?:{'|'.join(PREPOSITIONS)}) )", re.IGNORECASE)
_REPORTS = re.compile(
    rf"(?:{_SOURCES}|this summary) (?:also |then |briefly )?(?:(?:describe|mention|cover|outline"
    r"|highlight|present|list|detail|introduce)s?|discuss(?:es)?|(?:is|are|talks?) about"
    r"|focus(?:es)? on|(?:provide|give|contain)s? (?:\w+ )?(?:information|details) (?:about|on)) ",
    re.IGNORECASE,
)
_NUMBERING = re.compile(
    r"\A\d\d?[.)] |\b(?:step|part|option|method) \d\d?\b"
    r"|\b\d{1,3}[ -](?:\w+ )?(?:words?|sentences?|steps?|points|ways|tips)\b",
    re.IGNORECASE,
)
_NOT = r"(?: not|n['’]t)(?: \w+ly| seem to| appear to)?"
_ABSTAINS = re.compile(
    rf"\A(?:{_SOURCES} (?:do(?:es)?{_NOT}|did{_NOT}) (?:say|mention|state|specify|provide|contain"
    r"|include|give|address|cover|discuss|describe|indicate|answer|offer|list|explain|have|tell)"
    rf"|{_SOURCES} (?:(?:\w+ )?(?:no (?:\w+ )?(?:information|mention|details?)|nothing)|\w+ silent)"
    rf"|(?:none of|nothing in) {_SOURCES} \w+"
    rf"|I (?:do{_NOT} (?:know|have (?:\w+ ){{0,3}}(?:information|details|answer|data))"
    r"|have no (?:\w+ )?information|(?:found|see) no (?:\w+ )?(?:information|mention))"
    rf"|(?:I(?: am|['’]m| was)? )?(?:unable to|not able to|can ?not|can['’]t|could{_NOT}|did{_NOT})"
    r" (?:find|answer|determine|say|tell|confirm|provide an answer)"
    r"|(?:there(?: is|['’]s) )?(?:no|not enough|insufficient) (?:\w+ )?(?:information|mention)\b"
    r"(?! (?:is|was|will be) (?!provided|given|available|found))"
    rf"|it(?: is|['’]s) (?:not (?:clear|possible to (?:\w+))|unclear) from {_SOURCES}"
    rf"|(?:(?! (?:and|but|because|that|which) )[^,;:]){{1,120}} (?:is|are|was"
    rf"|were){_NOT} (?:mentioned|specified|stated|provided|given|covered|addressed|found"
    rf"|available) in {_SOURCES})",
    re.IGNORECASE,
)
_GOES_ON = re.compile(
    r"[;:—]| [-–] |,? (?:but|however|although|though|because|since|so|yet|whereas|which|who(?=se)"
    r"|given that|(?:the fact )?that(?= \w+ \w+))\b,?|, (?:and|as|only)\b|\(",
    re.IGNORECASE,
)


def unframed(sentence: str) -> str:
    """`sentence` without an opening "However," or "Based on the documents,"."""
    for _ in range(4):
        sentence = _OPENER.sub("", sentence)
    return _CLOSER.sub("", sentence)


def is_label(phrase: str, known: Known) -> bool:
    """Whether `phrase` only names a topic of the sources, as "Refund timeline" does."""
    phrase = _NUMBERING.sub("", phrase).strip(" :")
    if asks := re.fullmatch(r"(?i)(?:what|how|when|where)\b(.*)\?|how to (.*)", phrase):
        phrase = " ".join(w for w in (asks[1] or asks[2] or "").split() if w not in AUXILIARIES)
    elif verb_at([word for word in phrase.lower().split() if stem(word) not in _GENERIC]):
        return False
    figure = re.search(r"(?<![\w.])(?!(?:19|20)\d\d\b)\d", phrase)
    if figure or NEGATION.search(phrase) or _LOADED.search(phrase) or addresses(phrase):
        return False
    return all(map(known, topics_in(phrase)))


def topics_in(phrase: str) -> list[list[str]]:
    """The particular words of each thing that `phrase` lists, with its head noun last."""
    turned = (reversed(_PREPOSITION.split(part)) for part in _LISTING.split(phrase))
    parts = (words(" ".join(pieces)) for pieces in turned)
    return list(filter(None, ([w for w in part if stem(w) not in _ASPECTS] for part in parts)))


def reported(sentence: str) -> str:
    """What follows "The passage describes", or "" if `sentence` does not open that way."""
    opening = _REPORTS.match(sentence)
    return sentence[opening.end() :] if opening else ""


def is_generic(phrase: str) -> bool:
    """Whether `phrase` has no word that is about anything in particular."""
    return set(terms(_NUMBERING.sub("", phrase))) <= _GENERIC


def is_courtesy(sentence: str, known: Known) -> bool:
    """Whether `sentence` greets, announces or signs off, at most naming a topic."""
    if not _COURTESY.search(sentence):
        return False
    for clause in re.split(r"[,;:.!?—]", _NUMBERING.sub("", _COURTESY.sub(",", sentence))):
        particular = (word for word in re.finditer(r"[^\W_]+", clause) if not _is_chat(word[0]))
        if first := next(particular, None):
            announced = re.match(r"(?i)here|below", unframed(sentence))
            topic = [found.end() for found in _TOPIC.finditer(clause, 0, first.start())]
            if not (topic or announced) or not is_label(clause[max(topic, default=0) :], known):
                return False
    return True


def abstention(sentence: str, known: Known) -> tuple[str, str] | None:
    """If `sentence` says that the sources are silent: on what, and what else it goes on to say."""
    opening = _ABSTAINS.match(sentence)
    if not opening:
        return None
    topic, *rest = _GOES_ON.split(sentence[opening.end() :], maxsplit=1)
    # To ask why is to take the rest for granted.
    _, why, granted = topic.partition(" why ")
    if why and not known(words(granted)):
        rest.insert(0, f"{granted} ")
    return topic.strip(" ."), "".join(rest).strip()


def _is_chat(word: str) -> bool:
    word = word.casefold()
    return word in _CHAT or word in COMMON or word in PREPOSITIONS or stem(word) in _GENERIC
