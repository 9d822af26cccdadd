"""Identity: is the output an answer to this call?"""

import re

from correctover_ibex._engine.call import Call
from correctover_ibex._model.rule import Rule, report
from correctover_ibex._reading.places import WHOLE
from correctover_ibex._reading.roles import Role, words_of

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
            r"|(?:this is an? )?(?:placeholder|dummy|mock|stub) "
            r"(?:text|response|result|output|data)"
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

ASKING_KEYS = frozenset(
    {"query", "q", "question", "topic", "search_query", "search_term", "keywords", "prompt"}
)
# These give their input back when there is nothing to change.
_MAY_REPEAT = frozenset({"checker", "correct", "format", "rewrite", "normalize", "spellcheck"})
_CODE = re.compile(
    r"(?is)\s*(?:select|insert|update|delete|with)\b.*\b(?:from|set|into)\b|.*[{=|(]"
)
_TERM = re.compile(rb"[a-z0-9]{2,}")
_COMMON = frozenset(
    _TERM.findall(
        b"an and are as at be best by can did do does find for from get has how in info "
        b"information is it latest me my of on or search show tell that the this to was what when "
        b"where which who why with about you"
    )
)
_ENGLISH = re.compile(rb" (?:the|and|is|are|of|with|for|to) ")
_NOTHING_FOUND = re.compile(rb"(?i)\b(?:no|0|any) (?:\w+ )?(?:result|match|hit|document)|not find")
_QUESTION = re.compile(r"(?i)\s*(?:who|what|when|where|which|why|how)\b")
_STEM, _MAX_QUERY, _MAX_PROSE, _SENTENCE, _PARAGRAPH = 4, 1000, 20_000, 8, 25


def check(call: Call, text: bytes, path: str | None) -> None:
    arguments = call.request.tool_input
    if not isinstance(arguments, dict) or ASKING_KEYS.isdisjoint(arguments):
        return
    key = max(ASKING_KEYS.intersection(arguments))  # the same one, whatever their order
    asked = arguments[key]
    if not isinstance(asked, str):
        return
    if (
        len(text) < len(asked) * (1 if asked.isascii() else 4) + 4
        and " " in asked
        and _repeats(text, asked)
        and _MAY_REPEAT.isdisjoint(words_of(call.request.tool_name))
    ):
        call.flag(ECHO, path or WHOLE)
    # Of several messages, only the first need be about the query.
    is_first = path is None or "[" not in path or "[0]" in path
    if key != "prompt" and is_first and _is_off_topic(call, asked[:_MAX_QUERY], text):
        call.flag(OFF_TOPIC, path or WHOLE)


def _repeats(text: bytes, asked: str) -> bool:
    return text.decode().strip().casefold() == asked.strip().casefold()


def _is_off_topic(call: Call, query: str, text: bytes) -> bool:
    least = call.policy.settings.identity_rules.min_similarity
    if least == 0 or not query.isascii() or len(text) > _MAX_PROSE:
        return False
    terms = _TERM.findall(query.encode().lower())
    lowered = text.lower()
    if least is None:
        for term in terms:
            if len(term) > 2 and term not in _COMMON and lowered.find(term[:_STEM]) >= 0:
                return False
    stems = {term[:_STEM] for term in terms if term not in _COMMON}
    if len(stems) < 2 or _CODE.match(query) or call.role is Role.RUNS:
        return False
    # A short answer need not repeat a question or a short query: "Who wrote Hamlet?"
    is_telling = least is not None or (len(stems) > 2 and not _QUESTION.match(query))
    opening = text[:2000]
    if len(opening.split()) < (_SENTENCE if is_telling else _PARAGRAPH):
        return False
    if not _ENGLISH.search(opening) or _NOTHING_FOUND.search(opening):
        return False
    shared = sum(
        re.search(rb"%s(?<![a-z0-9]%s)" % (stem, stem), lowered) is not None for stem in stems
    )
    return shared == 0 or shared < (least or 0) * len(stems)
