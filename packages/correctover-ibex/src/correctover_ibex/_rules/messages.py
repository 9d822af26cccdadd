"""Integrity: a tool that says in plain words that it failed."""

from correctover_ibex._rules.rule import report

_ERROR_WORDS = (
    "Error|ERROR|error|Fatal|FATAL|Fatal error|Exception|Failure|Failed|FAILED"
    "|Fehler|FEHLER|Erreur|ERREUR|erreur|Errore|ERRORE|Erro|ERRO|Fout|Fel|Feil|Fejl|Virhe|Błąd"
    "|Chyba|Hiba|Eroare|Hata|Lỗi|Kesalahan|Σφάλμα|Ошибка|ОШИБКА|ошибка|Помилка|خطأ|خطا|שגיאה"
    "|त्रुटि|ข้อผิดพลาด|错误|錯誤|异常|エラー|오류|에러"
)
_OPENS = r"\A\s*(?:(?:❌|⚠\x{fe0f}?|✗|✘|✖|🚫|⛔|#+|\*\*|\[) ?)*"
_SORRY = r"(?:(?:sorry|oops|unfortunately)[,.!]? )?(?:(?:I|we)(?: was| am| were| are|'m)? )?"
_WORK = (
    r"(?:request|call|command|query|search|lookup|fetch|load|login|update|delete|save|write|read"
    r"|push|transfer|import|export|tool|task|script|check|ing|ion|ment)"
)
# A message comes to the point; a story takes longer.
_LATE = r"^(?:\S+ ){14,}(?:not.found|does ?n|is invalid|is not|(?:could|can) ?not be)"

RULES = [
    report(
        "integrity.error_message",
        "A line is labelled as an error, in one of over 20 languages.",
        rf"^(?:{_ERROR_WORDS}) ?(?::|：)",
        rf"{_OPENS}(?:{_ERROR_WORDS})(?:\*\*)?(?: ?[:：!\]]| - | \(| \[| \d+[:.]|\.?\s*\z)",
        rf"{_OPENS}(?:Error|ERROR) (?:[a-z]+ing|in|while|during|from|on|at|with|occurred|code)\b",
        rf"{_OPENS}(?:[\w-]+ ){{1,3}}(?:[Ee]rror|ERROR|[Ee]xception)(?: -?\d+| \([\w ]+\))?: ",
        rf"{_OPENS}(?:Fehler (?:beim|bei)|Erreur (?:lors|de|d')|Error (?:al|de)|Erro (?:ao|de)"
        r"|Errore (?:durante|di|nel)|Ошибка при) ?",
        r"^(?i:(?:an? )(?:unexpected |unknown |internal )?(?:error|exception) (?:has )?occurr?ed)",
        r"^I encountered an error\b",
        r"^(?i:parse|syntax|runtime|type|value|usage|internal|compile|compilation) (?i:error): ",
        unless=r"(?i)^[\w ]+: *(?:none|null|nil|false|0|-?\d*\.\d[\de+-]*%?|\[\])\W*$|^ERROR:[\w.]+:"
        r"|\b(?:no|standard|squared?|absolute|relative|mean|expected|caught|training|test) (?:error|exc)"
        r"|^\W*error (?:handling|reporting|tracking|logging|monitoring|correcting)",
    ),
    report(
        "integrity.named_exception",
        "A line gives the name of an exception and its message.",
        r"^(?:\w+\.)*[A-Z]\w*(?:Error|Exception)(?: \[\w+\])?(?:: |\(['\"\d])",
        brief=(r"\A(?:\w+\.)*[A-Z]\w+(?:Error|Exception)\z", r"\A\[(?:Errno|WinError) -?\d+\] "),
    ),
    report(
        "integrity.operation_failed",
        "The reply is a short message that the work could not be done.",
        rf"(?i:{_OPENS}(?:failed to|unable to|could(?: not|n['’]t)) [a-z])",
        rf"(?i:{_OPENS}(?:[\w'`-]+ ){{0,2}}\w*{_WORK} failed(?::| with | for |\.))",
        brief=(
            rf"(?i:\A\W*{_SORRY}(?:could(?: not|n['’]t)|can(?:not|['’]t)|unable to) [a-z])",
            r"(?i:\A(?:\S+ ){1,4}failed(?:\W*\z|:)|: (?:failed to|unable to|could not|cannot) [a-z])",
            rf"(?i:{_WORK} (?:has )?failed\b)",
            rf"(?i:\b(?:could not|cannot|can['’]t|couldn['’]t) be [a-z]+(?:ed|nd|ad|nt)\b)",
            r"(?i:something went wrong|(?:please )?try again later|\A\W*(?:error|failure)\W*\z)",
            r"(?i:\b(?:internal|unexpected|unknown|server) error\b|there was (?:an error|a problem))",
            r"(?i:\b(?:temporarily|service|server|API) (?:is )?(?:currently )?unavailable)",
            r"(?i:\bwas (?:unsuccessful|not successful)|\Atool \S+ is not available)",
            r"(?i:\Ano (?:replacement|changes?|edits?) (?:was|were) (?:performed|applied))",
            r"\A(?:❌|✗|✘)",
        ),
        unless=rf"\b0 failed|(?i:failed: 0)|{_LATE}",
    ),
    report(
        "integrity.not_found",
        "The reply is a short message that the thing asked for does not exist.",
        brief=(
            rf"(?i:\b(?:not[ _]found|does(?: not|n['’]t) exist)(?:[^\w.]|\.?\z|\. ))",
            r"(?i:\A(?:there is )?no such \w|\Ano \w+ (?:found |exists )?with (?:the |that )?id\b)",
            r"(?i:\Ano (?:element|node) (?:found|matche[sd]))",
            r"(?i:\Aunknown (?:tool|function|method|action|user|city|symbol|operation|resource)\b)",
        ),
        unless=r"(?i)\b(?:results?|match(?:es)?|pattern|errors?) (?:were |was )?not found|" + _LATE,
    ),
    report(
        "integrity.invalid_request",
        "The reply is a short message that the arguments were rejected.",
        r"\A\s*\d+ validation errors? for ",
        brief=(
            r"(?i:\A\W*(?:invalid|malformed|unsupported|illegal)[ _]\S|\Amissing (?:\w+ )?"
            r"(?:required|param|arg|field))",
            rf"(?i:\b(?:is|are) (?:invalid|not (?:a )?valid|not (?:allowed|supported|permitted))\b)",
            r"(?i:\A(?:\S+ ){1,3}(?:is (?:a )?required(?: property| field)?\W*\z|already exists\b"
            r"|must be (?:an? |one of|between|greater|less|positive|provided)))",
            r"(?i:missing \d+ required |unexpected keyword argument|\Ainsufficient (?:funds|bal|stock))",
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
            r"|Fehler aufgetreten|konnte nicht |existiert nicht|Zeitüberschreitung",
            r"(?i:introuvable|non trouvée?|a échoué|\Aéchec|\Aimpossible d|accès refusé"
            r"|permission non accordée|une erreur (?:s['’]est|est)|Aucun fichier ou dossier)",
            r"(?i:no encontrad[oa]|no se (?:pudo|puede|ha podido) |(?:acceso|permiso) denegado"
            r"|(?:ocurri(?:ó|do)|produ(?:jo|cido)) un error|no existe\b|inválid[oa]|no válid[oa])",
            r"(?i:não (?:foi )?encontrad[oa]|não foi possível|acesso negado|ocorreu um erro"
            r"|\Afalha (?:ao|n[ao])|non trovat[oa]|\Aimpossibile |accesso negato|verificato un errore)",
            r"(?i:niet gevonden|is mislukt|toegang geweigerd|nie udało się|odmowa dostępu"
            r"|wystąpił błąd|bulunamadı|başarısız|hata oluştu|tidak ditemukan|\Agagal |thất bại)",
            r"(?i:не найден[ао]?(?:[\s.:!]|\z)|не удалось|доступ запрещ|отказано в доступе"
            r"|произошла ошибка|не существует|\Aневерный |не вдалося|Нет такого файла)",
            r"失败|失敗|不存在|(?:发生|出现|参数|系统|内部|网络)错误|请求超时|连接超时|无效的|权限不足"
            r"|没有权限|拒绝访问|没有那个文件|找不到|未找到|无法(?:连接|访问|获取|打开|找到)",
            r"見つかりません(?:[^で]|\z)|エラーが発生|できませんでした|権限がありません|無効です|存在しません",
            r"실패했|찾을 수 없|오류가 발생|권한이 없|حدث خطأ|غير موجود|\Aفشل |نہیں مل|विफल",
        ),
        unless=r"(?i)相关|匹配|результат|ничего|结果|結果|결과|ergebnis|resultad|résultat|失败[:：]? ?0|0 ?个?失败",
    ),
]
