"""Identity: is the output an answer to this call?"""

import re
from typing import Any

from correctover_ibex._rules.call import Call
from correctover_ibex._rules.patterns import holds
from correctover_ibex._rules.places import WHOLE
from correctover_ibex._rules.roles import Role
from correctover_ibex._rules.rule import Rule, report

_SORRY = r"(?:(?:I(?:['’]m| am) (?:so |really )?sorry|sorry|I apologi[sz]e|unfortunately)[,.!]? )?"

RULES = [
    ACTION_CHANGED := Rule(
        "identity.action_changed",
        "The tool, arguments or caller differ from those of the frozen action.",
        kind="authority",
    ),
    NO_RESULT := Rule("identity.no_result", "The call was never answered."),
    ECHO := Rule("identity.echo", "The output only repeats the question.", "escalate"),
    OFF_TOPIC := Rule(
        "identity.off_topic", "The output is prose that lacks the words of the query.", "escalate"
    ),
    report(
        "identity.refusal",
        "The output is a model's refusal.",
        rf"(?i:\A\s*{_SORRY}(?:but )?I(?: can(?:['’]t|not| not)| won['’]t|(?:['’]m| am) "
        r"(?:unable|not able) to| must decline to) (?:help (?:you )?with|assist|comply|provide"
        r"|fulfill?|do that|complete|answer|access|browse|generate|share|perform|process))",
        rf"(?i:\A\s*{_SORRY}(?:but )?as an AI(?: language model| assistant| model)?, I "
        r"(?:can(?:['’]t|not)|do(?:n['’]t| not)|am (?:unable|not)))",
        r"\A\s*(?:Lo siento, (?:pero )?no puedo|(?:Je suis d|D)ésolée?, (?:mais )?je ne peux pas"
        r"|(?:Es tut mir [lL]eid|Entschuldigung), (?:aber )?(?:ich kann|dabei kann ich)"
        r"|Desculpe, (?:mas )?não posso|Mi dispiace, (?:ma )?non posso"
        r"|Извините, (?:но )?я не могу|(?:很|非常)?(?:抱歉|对不起)[，,](?:但)?我(?:无法|不能))",
        kind="quality",
    ),
    report(
        "identity.placeholder",
        "The output is a stand-in for an answer.",
        brief=(
            r"(?i:\A\W*(?:todo|tbd|fixme|placeholder|stub|coming soon|undefined"
            r"|(?:todo: )?implement (?:this|me)\b.*|not (?:yet )?implemented(?: yet)?"
            r"|(?:this is an? )?(?:placeholder|dummy|mock|stub) (?:text|response|result|output|data)"
            r"|(?:insert|your) (?:\w+ ){1,3}here|\w+ goes here)\W*\z)",
            r"(?i:\Alorem ipsum dolor)",
        ),
        kind="quality",
        severity="escalate",
    ),
    report(
        "identity.unfilled_template",
        "A short reply still holds a template's slot where a value belongs.",
        brief=(r"\A[A-Z][\w ,.'!:]* (?:\{\{ ?[\w.]+ ?\}\}|\[object Object\])(?:[ .,!]|\z)",),
        kind="quality",
        severity="escalate",
    ),
]

_ASKING_KEYS = ("query", "q", "question", "topic", "search_query", "search_term", "keywords")
_ECHO_KEYS = (*_ASKING_KEYS, "prompt")
_CODE = re.compile(
    r"(?i)\s*(?:select|insert|update|delete|with|show|match)\b.*\b(?:from|set)\b|.*[{=|]"
)
_TERM = re.compile(r"[a-z0-9]{2,}")
_COMMON = frozenset(
    "an and are as at be best by can did do does find for from get has how in info information "  # noqa: SIM905
    "is it latest me my of on or search show tell that the this to was what when where which who "
    "why with about you".split()
)
_ENGLISH = re.compile(rb" (?:the|and|is|are|of|with|for|to) ")
_NOTHING_FOUND = re.compile(rb"(?i)\b(?:no|0|any) (?:\w+ )?(?:result|match|hit|document)|not find")
_QUESTION = re.compile(r"(?i)\s*(?:who|what|when|where|which|why|how)\b")
_STEM, _MIN_PROSE_WORDS, _MIN_ANSWER_WORDS = 4, 8, 25


def _asked(arguments: Any, keys: tuple[str, ...]) -> str | None:
    if isinstance(arguments, dict):
        for key in keys:
            if isinstance(value := arguments.get(key), str):
                return value
    return None


def check(call: Call, text: bytes, path: str | None) -> None:
    arguments = call.request.tool_input
    asked = _asked(arguments, _ECHO_KEYS)
    if asked is None:
        return
    if len(text) < 4 * len(asked) + 8 and " " in asked:
        said = text.decode().strip().casefold()
        if said == asked.strip().casefold():
            call.flag(ECHO, path or WHOLE)
    if path is None or path.count(".") == 1 or path.startswith("$.content[0]"):
        _check_topic(call, text, path)


def _stems(text: str) -> set[bytes]:
    return {term[:_STEM].encode() for term in _TERM.findall(text.lower()) if term not in _COMMON}


def _check_topic(call: Call, text: bytes, path: str | None) -> None:
    query = _asked(call.request.tool_input, _ASKING_KEYS)
    least = call.policy.settings.identity_rules.min_similarity
    if query is None or least == 0:
        return
    query = query[:1000]
    lowered = text.lower()
    if least is None:
        for term in _TERM.findall(query.lower()):
            if term not in _COMMON and len(term) > 2 and lowered.find(term[:_STEM].encode()) >= 0:
                return
    stems = _stems(query)
    if len(stems) < 2 or not query.isascii() or _CODE.match(query) or call.role is Role.RUNS:
        return
    # A short answer to a question need not repeat it: "Who wrote Hamlet?"
    fewest = _MIN_ANSWER_WORDS if _QUESTION.match(query) else _MIN_PROSE_WORDS
    opening = text[:2000]
    if len(opening.split()) < fewest or not _ENGLISH.search(opening):
        return
    if _NOTHING_FOUND.search(opening):
        return
    shared = sum(holds(rf"\b{stem.decode()}", lowered) for stem in stems) / len(stems)
    if shared == 0 or shared < (least or 0):
        call.flag(OFF_TOPIC, path or WHOLE)
