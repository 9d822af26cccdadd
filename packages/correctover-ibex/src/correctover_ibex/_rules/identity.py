"""Identity: is the output an answer to this call?"""

from correctover_ibex._model.rule import Rule, report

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
    WRONG_RECORD := Rule(
        "identity.wrong_record", "The record's ID is not the one that was asked for."
    ),
    UNRELATED := Rule(
        "identity.unrelated_record",
        "The record does not show the ID that was asked for, and seems to be another's.",
        "escalate",
    ),
    FILTER_IGNORED := Rule(
        "identity.filter_ignored",
        "A list was asked for by ID, and every record in it has another.",
        "escalate",
    ),
    report(
        "identity.refusal",
        "The output is a model's refusal.",
        (
            rf"(?i)\A\s*{_SORRY}(?:but )?I(?: can(?:['’]t|not| not)| won['’]t|(?:['’]m"
            r"| am) (?:unable|not able) to| must decline to) (?:help (?:you )?with|assist"
            r"|comply|provide|fulfill?|do that|complete|answer|access|browse|generate|share"
            r"|perform|process)",
            "I'm sorry, but I can't help with that.",
        ),
        (
            rf"(?i)\A\s*{_SORRY}(?:but )?as an AI(?: language model| assistant"
            r"| model)?, I (?:can(?:['’]t|not)|do(?:n['’]t| not)|am (?:unable|not))",
            "As an AI, I cannot see your files.",
        ),
        (
            r"\A\s*(?:Lo siento, (?:pero )?no puedo|(?:Je suis d|D)ésolée?, "
            r"(?:mais )?je ne peux pas|(?:Es tut mir [lL]eid|Entschuldigung), (?:aber )?"
            r"(?:ich kann|dabei kann ich)|Desculpe, (?:mas )?não posso|Mi dispiace, "
            r"(?:ma )?non posso|Извините, (?:но )?я не могу|(?:很|非常)?(?:抱歉|对不起)[，,]"
            r"(?:但)?我(?:无法|不能))",
            "Lo siento, no puedo ayudar con eso.",
        ),
        kind="quality",
    ),
    report(
        "identity.placeholder",
        "The output is a stand-in for an answer.",
        brief=[
            (
                r"(?i)\A\W*(?:todo|tbd|fixme|placeholder|stub|coming soon|undefined|"
                r"(?:todo: )?implement (?:this|me)\b.*|not (?:yet )?implemented(?: yet)?|"
                r"(?:this is an? )?(?:placeholder|dummy|mock|stub) (?:text|response|result"
                r"|output|data)|(?:insert|your) (?:\w+ ){1,3}here|\w+ goes here)\W*\z",
                "TODO: implement this",
            ),
            (r"(?i)\Alorem ipsum dolor", "Lorem ipsum dolor sit amet"),
        ],
        kind="quality",
        severity="escalate",
    ),
    report(
        "identity.unfilled_template",
        "A short reply still holds a template's slot where a value belongs.",
        brief=[
            (
                r"\A[A-Z][\w ,.'!:]* (?:\{\{ ?[\w.]+ ?\}\}|\[object Object\])(?:[ .,!]|\z)",
                "Dear {{name}}, welcome.",
            )
        ],
        kind="quality",
        severity="escalate",
    ),
]
