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
        rf"^(?:{_ERROR_WORDS})[ \x{{a0}}]?(?::|：)|^\[error\] |\A\s*<tool_use_error>",
        rf"{_OPENS}(?:{_ERROR_WORDS})(?:\*\*)?(?: ?[:：!\]]| - | \(| \[| \d+[:.]|\.?\s*\z)",
        rf"{_OPENS}(?:Error|ERROR) (?:[a-z]+ing|in|while|during|from|on|at|with|occurred|code)\b",
        rf"{_OPENS}(?:[\w-]+ ){{1,3}}(?:[Ee]rror|ERROR|[Ee]xception)(?: -?\d+| \([\w ]+\))?: ",
        rf"{_OPENS}(?:Fehler bei|Erreur (?:lors|de|d')|Error (?:al|de) |Erro (?:ao|de) "
        r"|Errore (?:durante|di|nel)|Ошибка [а-я])",
        r"^(?i:(?:an? )(?:unexpected |unknown |internal )?(?:error|exception) (?:has )?occurr?ed)",
        r"^(?i:parse|syntax|runtime|type|value|usage|internal|compile|compilation) (?i:error): ",
        r"^I encountered an error\b|\A(?:\w+ ){1,4}introduced (?:new |a )?syntax error",
        # The last thing that a program logged.
        r"^\W?\d{4}-\d\d-\d\d[T ].*\b(?:ERROR|CRITICAL|FATAL)\b.*\s*\z",
        unless=r"(?i)^[\w ]+: *(?:none|null|nil|false|0|-?\d*\.\d[\de+-]*%?|\[\])\W*$"
        r"|\b(?:no|standard|squared?|absolute|relative|mean|expected|caught|training) (?:error|exc)"
        r"|^\W*error (?:handling|reporting|tracking|logging|monitoring|correcting)|^ERROR:[\w.]+:",
    ),
    report(
        "integrity.named_exception",
        "A line gives the name of an exception and its message.",
        r"^(?:\w+\.)*[A-Z]\w*(?:Error|Exception)(?: \[\w+\])?(?:: |\(['\"\d]|\(\)\s*\z)",
        brief=(r"\A(?:\w+\.)*[A-Z]\w+(?:Error|Exception)\z", r"\A\[(?:Errno|WinError) -?\d+\] "),
    ),
    report(
        "integrity.operation_failed",
        "The reply is a short message that the work could not be done.",
        rf"(?i:{_OPENS}(?:failed to|unable to|could(?: not|n['’]t)) [a-z])",
        rf"(?i:{_OPENS}(?:[\w'`-]+ ){{0,2}}\w*{_WORK} failed(?::| with | for |\.))",
        # The agent's host did not let the tool run.
        shell=(
            r"\A(?:The u|U)ser (?:declined|denied|rejected|cancell?ed) (?:the |this )?tool\b",
            r"\AThe user doesn't want to proceed with this tool",
            r"\APermission to (?:use|run) .{1,200} (?:has been|was) (?:auto-)?denied",
        ),
        brief=(
            rf"(?i:\A\W*{_SORRY}(?:could(?: not|n['’]t)|can(?:not|['’]t)|unable to) [a-z])",
            r"(?i:\A(?:\S+ ){1,4}failed(?:\W*\z|:| due to| because| to ))",
            r"(?i:: (?:failed to|unable to|could not|cannot) [a-z].*\z)",
            rf"(?i:{_WORK} (?:has )?failed\b)",
            rf"(?i:{_CALL} (?:was |has been )?(?:rejected|denied|blocked|refused|aborted))",
            r"(?i:\A(?:\S+ ){0,2}(?:card|payment|charge|transaction) (?:was |has been )?declined)",
            r"(?i:\belement .*not (?:clickable|interactable|attached|editable))",
            r"\A#(?:DIV/0!|VALUE!|REF!|NUM!|NAME\?)\z",
            r"(?i:(?:rejected|refused|blocked) by (?:the )?(?:server|remote|policy|sandbox))",
            r"(?i:\b(?:could not|cannot|can['’]t|couldn['’]t) be [a-z]+(?:ed|nd|ad|nt)\b)",
            r"(?i:something went wrong|try again later|\A\W*(?:error|failure)\W*\z)",
            r"(?i:\b(?:internal|unexpected|unknown|server) error\b)",
            r"(?i:(?:there was|encountered) (?:an error|a problem|an issue))",
            r"(?i:\b(?:temporarily|service|server|API) (?:is )?(?:currently )?unavailable)",
            r"(?i:\bwas (?:unsuccessful|not successful)|\Atool \S+ is not available)",
            r"(?i:\Ano (?:replacement|changes?|edits?) (?:was|were) (?:performed|applied))",
            r"(?i:(?:retries|attempts|limit|size|length|depth) exceeded|patch does not apply)",
            r"\A(?:❌|✗|✘)|\A[45]\d\d [45]\.\d\.\d",
        ),
        unless=rf"\b0 failed|(?i:failed: 0|\bnot failed)|{_LATE}",
    ),
    report(
        "integrity.action_refused",
        "A tool that should change something replies with a reason why it did not.",
        deed=(
            r"(?i:\A(?:sorry|unfortunately)\b)",
            r"(?i:\A(?:status: )?(?:fail(?:ed)?|error|rejected|denied)$)",
            r"(?i:\b(?:is|are) (?:already (?:booked|taken|reserved|in use)|fully booked|sold out"
            r"|out of stock|unavailable|(?:not|no longer) available))",
            r"(?i:\bhas not been read\b|\byou (?:must|need to) (?:\w+ ){1,5}(?:first|before)\b)",
            r"できません|(?:余额|库存)不足|已被(?:占用|预订)|수 없습니다",
        ),
        severity="escalate",
    ),
    report(
        "integrity.not_found",
        "The reply is a short message that the thing asked for does not exist.",
        brief=(
            r"(?i:\b(?:not[ _]found|does(?: not|n['’]t) exist)(?:[^\w.]|\.?\z|\. ))",
            r"(?i:\A(?:there is )?no such \w|\Ano \w+ (?:found |exists )?with (?:the |that )?id\b)",
            r"(?i:\A\w+_not_found\z)",
            r"(?i:\Ano (?:element|node) (?:found|matche[sd])|did not resolve to)",
            r"(?i:\A(?:unknown|unrecognized|undefined) (?:tool|function|method|action|command|user"
            r"|city|symbol|operation|resource)\b)",
        ),
        unless=rf"(?i)\b(?:results?|match(?:es)?|pattern|errors?) (?:were |was )?not found|{_LATE}",
    ),
    report(
        "integrity.invalid_request",
        "The reply is a short message that the arguments were rejected.",
        r"\A\s*\d+ validation errors? for ",
        brief=(
            r"(?i:\A\W*(?:invalid|malformed|unsupported|illegal)[ _]\S)",
            r"(?i:\Amissing (?:\w+\W*\z|(?:\w+ )?(?:required|param|arg|field)))",
            r"(?i:\b(?:is|are) (?:invalid|not (?:a )?valid|not (?:allowed|supported|permitted))\b)",
            r"(?i:\A(?:\S+ ){1,3}(?:is (?:(?:a )?required(?: property| field)?|missing)\W*\z"
            r"|already exists\b|must be (?:an? |one of|between|greater|less|positive|provided)))",
            r"(?i:\b(?:is|are) out of (?:bounds|range)\b)",
            r"(?i:missing \d+ required |unexpected keyword argument)",
            r"(?i:\Ainsufficient (?:funds|balance|stock)|\Aexpected \w+,? "
            r"(?:but )?(?:received|got))",
            r"\A(?:division by zero|list index out of range|'\w+' object (?:has no|is not) )",
            r"\Aname '\w+' is not defined|\AExpecting [\w ',]+: line \d|\ACannot read propert",
            r"(?i:\Aonly (?:\S+ ){1,4}(?:is|are) (?:allowed|permitted|supported))",
        ),
    ),
    report(
        "integrity.foreign_failure",
        "The reply is a short message of failure in a language other than English.",
        brief=(
            r"nicht gefunden|fehlgeschlagen|Zugriff verweigert|Keine Berechtigung|\AUngültige"
            r"|ist ungültig|Fehler aufgetreten|konnte nicht |existiert nicht|Zeitüberschreitung",
            r"(?i:introuvable|non trouvée?|a échoué|\Aéchec|\Aimpossible d|accès refusé|invalide\b"
            r"|n['’]existe pas|non accordée|une erreur (?:s['’]est|est)|Aucun fichier ou dossier)",
            r"(?i:no encontrad[oa]|no se (?:pudo|puede|ha podido) |(?:acceso|permiso) denegado"
            r"|(?:ocurri(?:ó|do)|produ(?:jo|cido)) un error|no existe\b|inválid[oa]|no válid[oa])",
            r"(?i:não (?:foi )?encontrad[oa]|não foi possível|não existe|acesso negado"
            r"|ocorreu um erro|\Afalha (?:ao|n[ao]))",
            r"(?i:non trovat[oa]|non valid[oa]|\Aimpossibile |accesso negato|verificato un errore)",
            r"(?i:niet gevonden|is mislukt|toegang geweigerd|nie udało się|odmowa dostępu"
            r"|wystąpił błąd|bulunamadı|başarısız|hata oluştu|tidak ditemukan|\Agagal |thất bại)",
            r"(?i:не найден[ао]?(?:[\s.:!]|\z)|не удалось|доступ запрещ|отказано в доступе"
            r"|произошла ошибка|не существует|\Aневерн|\Aпревышен|не вдалося|Нет такого файла)",
            r"(?:失败|失敗|出错|错误|錯誤|异常|超时|无效)(?:[:：!！。]|\z|[，,] ?请)"
            r"|请稍后(?:再|重)试",
            r"不存在|无效的|权限不足|没有权限|拒绝访问|没有那个文件|找不到|未找到|系统繁忙",
            r"(?:配额|次数|频率)(?:已)?超限|过于频繁|不能为空",
            r"(?:[Tt]oken|令牌|密钥|登录|会话) ?已?(?:过期|失效)",
            r"无法(?:连接|访问|获取|打开|找到)|失敗しました|エラー(?:が発生|[:：])",
            r"見つかりません(?:[^で]|\z)|できませんでした|権限がありません|無効です|存在しません",
            r"실패했|찾을 수 없|오류가 발생|권한이 없|\A잘못된 |حدث خطأ|غير موجود|\Aفشل |विफल",
        ),
        # An empty search and a count of none are answers.
        unless=r"(?i)相关|匹配|结果|結果|결과|результат|ничего|ergebnis|resultad|résultat"
        r"|(?:失败|错误|异常)[:：]? ?[0无]|(?:0 ?个?|无|没有|未发现)(?:失败|错误|异常)",
    ),
]
