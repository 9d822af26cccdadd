"""Integrity: a tool that says in plain words that it failed."""

from correctover_ibex._model.rule import report

_ERROR_WORDS = (
    "Error|ERROR|error|Fatal|FATAL|Fatal error|Exception|Failure|Failed|FAILED"
    "|Fehler|FEHLER|Erreur|ERREUR|erreur|Errore|ERRORE|Erro|ERRO|Fout|Fel|Feil|Fejl|Virhe|Błąd"
    "|Chyba|Hiba|Eroare|Hata|Lỗi|Kesalahan|Σφάλμα|Ошибка|ОШИБКА|ошибка|Помилка|خطأ|خطا|שגיאה"
    "|त्रुटि|ข้อผิดพลาด|错误|錯誤|异常|エラー|오류|에러"
)
_OPENS = r'\A\s*(?:(?:❌|⚠\x{fe0f}?|✗|✘|✖|🚫|⛔|#+|\*\*|\[|") ?)*'
_SORRY = r"(?:(?:sorry|oops|unfortunately)[,.!]? )?(?:(?:I|we)(?: was| am| were| are|'m)? )?"
_CALL = r"(?:request|call|command|query|operation|action)"
# Names of work, and the endings of such names: booking, validation, payment.
_WORK = (
    rf"(?:{_CALL}|search|lookup|fetch|load|login|update|delete|save|write|read|push|transfer"
    r"|import|export|tool|task|script|check|ing|ion|ment)"
)
# A message comes to the point; a story takes longer.
_LATE = r"^(?:\S+ ){14,}(?:not.found|does ?n|(?:could|can) ?not be)"

RULES = [
    report(
        "integrity.error_message",
        "A line is labelled as an error, in one of over 20 languages.",
        (rf"^(?:{_ERROR_WORDS})[ \x{{a0}}]?(?::|：)", "Ошибка: город неизвестен"),
        (r"^\[error\] ", "[error] no disk"),
        (r"\A\s*<tool_use_error>", "<tool_use_error>The file is locked.</tool_use_error>"),
        (
            rf"{_OPENS}(?:{_ERROR_WORDS})(?:\*\*)?(?: ?[:：!\]]| - | \(| \[| \d+[:.]|\.?\s*\z)",
            "**Error** - no disk",
        ),
        (
            rf"{_OPENS}(?:Error|ERROR) (?:[a-z]+ing|in|while|during|from|on|at|with|occurred"
            r"|code)\b",
            "Error executing tool add",
        ),
        (
            rf"{_OPENS}(?:[\w-]+ ){{1,3}}(?:[Ee]rror|ERROR|[Ee]xception)(?: -?\d+"
            r"| \([\w ]+\))?: ",
            "Database error: no disk",
        ),
        (
            rf"{_OPENS}(?:Fehler bei|Erreur (?:lors|de|d')|Error (?:al|de) |Erro (?:ao|de) "
            r"|Errore (?:durante|di|nel)|Ошибка [а-я])",
            "Fehler beim Lesen",
        ),
        (
            r"^(?i:(?:an? )(?:unexpected |unknown |internal )?(?:error|exception) "
            r"(?:has )?occurr?ed)",
            "An unexpected error occurred",
        ),
        (
            r"^(?i:parse|syntax|runtime|type|value|usage|internal|compile"
            r"|compilation) (?i:error): ",
            "parse error: no value",
        ),
        (r"^I encountered an error\b", "I encountered an error on the way"),
        (
            r"\A(?:\w+ ){1,4}introduced (?:new |a )?syntax error",
            "The edit introduced a syntax error",
        ),
        (
            r"^\W?\d{4}-\d\d-\d\d[T ].*\b(?:ERROR|CRITICAL|FATAL)\b.*\s*\z",
            "2026-05-01 10:00:00 ERROR no disk",
        ),
        unless=r"(?i)^[\w ]+: *(?:none|null|nil|false|0|-?\d*\.\d[\de+-]*%?|\[\])\W*$"
        r"|\b(?:no|standard|squared?|absolute|relative|mean|expected|caught|training) (?:error|exc)"
        r"|^\W*error (?:handling|reporting|tracking|logging|monitoring|correcting)|^ERROR:[\w.]+:",
    ),
    report(
        "integrity.named_exception",
        "A line gives the name of an exception and its message.",
        (
            r"""^(?:\w+\.)*[A-Z]\w*(?:Error|Exception)(?: \[\w+\])?(?:: |\(['"\d]|\(\)\s*\z)""",
            "KeyError: 'a'",
        ),
        brief=[
            (r"\A(?:\w+\.)*[A-Z]\w+(?:Error|Exception)\z", "TimeoutError"),
            (r"\A\[(?:Errno|WinError) -?\d+\] ", "[Errno 5] Input/output error"),
        ],
    ),
    report(
        "integrity.operation_failed",
        "The reply is a short message that the work could not be done.",
        (
            rf"(?i){_OPENS}(?:failed to|unable to|could(?: not|n['’]t)) [a-z]",
            "Failed to send the mail",
        ),
        (
            rf"(?i){_OPENS}(?:[\w'`-]+ ){{0,2}}\w*{_WORK} failed(?::| with | for |\.)",
            "The payment failed: no funds",
        ),
        shell=[
            (
                r"\A(?:The u|U)ser (?:declined|denied|rejected|cancell?ed) (?:the |this )?tool\b",
                "User declined tool execution.",
            ),
            (
                r"\AThe user doesn't want to proceed with this tool",
                "The user doesn't want to proceed with this tool use.",
            ),
            (
                r"\APermission to (?:use|run) .{1,200} (?:has been|was) (?:auto-)?denied",
                "Permission to use Bash was denied.",
            ),
        ],
        brief=[
            (
                rf"(?i)\A\W*{_SORRY}(?:could(?: not|n['’]t)|can(?:not|['’]t)|unable to) [a-z]",
                "Sorry, I cannot reach the printer",
            ),
            (r"(?i)\A(?:\S+ ){1,4}failed(?:\W*\z|:| due to| because| to )", "The backup failed."),
            (
                r"(?i): (?:failed to|unable to|could not|cannot) [a-z].*\z",
                "sync: unable to lock the index",
            ),
            (rf"(?i){_WORK} (?:has )?failed\b", "This week's full export has failed"),
            (
                rf"(?i){_CALL} (?:was |has been )?(?:rejected|denied|blocked|refused|aborted)",
                "The request was rejected",
            ),
            (
                r"(?i)\A(?:\S+ ){0,2}(?:card|payment|charge|transaction) (?:was "
                r"|has been )?declined",
                "The card was declined.",
            ),
            (
                r"(?i)\belement .*not (?:clickable|interactable|attached|editable)",
                "Element <a> is not clickable",
            ),
            (r"\A#(?:DIV/0!|VALUE!|REF!|NUM!|NAME\?)\z", "#DIV/0!"),
            (
                r"(?i)(?:rejected|refused|blocked) by (?:the )?(?:server|remote|policy|sandbox)",
                "Blocked by the sandbox",
            ),
            (
                r"(?i)\b(?:could not|cannot|can['’]t|couldn['’]t) be [a-z]+(?:ed|nd|ad|nt)\b",
                "The mail could not be sent",
            ),
            (r"(?i)something went wrong", "Something went wrong."),
            (r"(?i)try again later", "Please try again later."),
            (r"(?i)\A\W*(?:error|failure)\W*\z", "Failure!"),
            (
                r"(?i)\b(?:internal|unexpected|unknown|server) error\b",
                "An internal error stopped it",
            ),
            (
                r"(?i)(?:there was|encountered) (?:an error|a problem|an issue)",
                "There was a problem with the order",
            ),
            (
                r"(?i)\b(?:temporarily|service|server|API) (?:is )?(?:currently )?unavailable",
                "The service is currently unavailable",
            ),
            (r"(?i)\bwas (?:unsuccessful|not successful)", "The sync was unsuccessful"),
            (r"(?i)\b(?:was|were) not \w+ successfully", "It was not sent successfully"),
            (r"(?i)\Atool \S+ is not available", "Tool add is not available"),
            (
                r"(?i)\Ano (?:replacement|changes?|edits?) (?:was|were) (?:performed|applied)",
                "No replacement was performed",
            ),
            (
                r"(?i)(?:retries|attempts|limit|size|length|depth) exceeded",
                "Maximum depth exceeded",
            ),
            (r"(?i)patch does not apply", "a.py: patch does not apply"),
            (r"\A(?:❌|✗|✘)", "❌ No seat"),
            (r"\A[45]\d\d [45]\.\d\.\d", "550 5.1.1 User unknown"),
        ],
        unless=rf"\b0 failed|(?i:failed: 0|\bnot failed)|{_LATE}",
    ),
    report(
        "integrity.action_refused",
        "A tool that should change something replies with a reason why it did not.",
        deed=[
            (r"(?i)\A(?:sorry|unfortunately)\b", "Sorry, we close at six."),
            (r"(?i)\A(?:status: )?(?:fail(?:ed)?|error|rejected|denied)$", "rejected"),
            (
                r"(?i)\b(?:is|are) (?:already (?:booked|taken|reserved|in use)|fully booked"
                r"|sold out|out of stock|unavailable|(?:not|no longer) available)",
                "The seat is already taken.",
            ),
            (r"(?i)\bhas not been read\b", "File has not been read yet."),
            (
                r"(?i)\byou (?:must|need to) (?:\w+ ){1,5}(?:first|before)\b",
                "You must open a cart first.",
            ),
            (r"できません", "この日は予約できません"),
            (r"(?:余额|库存)不足", "余额不足"),
            (r"已被(?:占用|预订)", "该座位已被预订"),
            (r"수 없습니다", "예약할 수 없습니다"),
        ],
        severity="escalate",
    ),
    report(
        "integrity.not_found",
        "The reply is a short message that the thing asked for does not exist.",
        brief=[
            (
                r"(?i)\b(?:not[ _]found|does(?: not|n['’]t) exist)(?:[^\w.]|\.?\z|\. )",
                "Customer 7 was not found.",
            ),
            (r"(?i)\A(?:there is )?no such \w", "No such customer"),
            (r"(?i)\Ano \w+ (?:found |exists )?with (?:the |that )?id\b", "No order with ID 7"),
            (r"(?i)\A\w+_not_found\z", "channel_not_found"),
            (r"(?i)\Ano (?:element|node) (?:found|matche[sd])", "No element matches #buy"),
            (r"(?i)did not resolve to", "Ref 'x' did not resolve to an object"),
            (
                r"(?i)\A(?:unknown|unrecognized|undefined) (?:tool|function|method|action"
                r"|command|user|city|symbol|operation|resource)\b",
                "Unknown tool: add",
            ),
        ],
        unless=rf"(?i)\b(?:results?|match(?:es)?|pattern|errors?) (?:were |was )?not found|{_LATE}",
    ),
    report(
        "integrity.invalid_request",
        "The reply is a short message that the arguments were rejected.",
        (r"\A\s*\d+ validation errors? for ", "1 validation error for Order"),
        brief=[
            (r"(?i)\A\W*(?:invalid|malformed|unsupported|illegal)[ _]\S", "Invalid date range"),
            (
                r"(?i)\Amissing (?:\w+\W*\z|(?:\w+ )?(?:required|param|arg|field))",
                "Missing required field: name",
            ),
            (
                r"(?i)\b(?:is|are) (?:invalid|not (?:a )?valid|not (?:allowed|supported"
                r"|permitted))\b",
                "The date is not valid",
            ),
            (
                r"(?i)\A(?:\S+ ){1,3}(?:is (?:(?:a )?required(?: property| field)?"
                r"|missing)\W*\z|already exists\b|must be (?:an? |one of|between|greater|less"
                r"|positive|provided))",
                "'name' is a required property",
            ),
            (r"(?i)\b(?:is|are) out of (?:bounds|range)\b", "The position is out of bounds"),
            (r"(?i)missing \d+ required ", "add() missing 1 required argument"),
            (r"(?i)unexpected keyword argument", "add() got an unexpected keyword argument"),
            (r"(?i)\Ainsufficient (?:funds|balance|stock)", "Insufficient funds"),
            (r"(?i)\Aexpected \w+,? (?:but )?(?:received|got)", "Expected number, received string"),
            (
                r"\A(?:division by zero|list index out of range|'\w+' object (?:has no|is not) )",
                "division by zero",
            ),
            (r"\Aname '\w+' is not defined", "name 'x' is not defined"),
            (r"\AExpecting [\w ',]+: line \d", "Expecting value: line 1 column 1"),
            (r"\ACannot read propert", "Cannot read properties of null"),
            (
                r"(?i)\Aonly (?:\S+ ){1,4}(?:is|are) (?:allowed|permitted|supported)",
                "Only SELECT queries are allowed",
            ),
        ],
    ),
]
