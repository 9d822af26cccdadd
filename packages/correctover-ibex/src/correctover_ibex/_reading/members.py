"""The names that APIs give to the members around a result."""

from typing import Any, Literal

Meaning = Literal[
    "flag",
    "error",
    "errors",
    "success",
    "status",
    "result",
    "type",
    "code",
    "http",
    "errno",
    "exit",
    "message",
    "note",
    "stream",
    "payload",
    "meta",
    "incidental",
]
_NAMES: dict[Meaning, str] = {
    "flag": "is_error has_error timed_out",
    "error": "error err exception fault error_message error_msg err_msg error_description "
    "error_type error_info error_text traceback stack_trace erro errore erreur fehler fout hata "
    "ошибка 错误 エラー",
    "errors": "errors error_messages user_errors errores erros erreurs",
    "success": "success ok succeeded successful is_success sucesso exito éxito succes succès "
    "successo erfolg успех 成功 성공",
    "status": "status state stat",
    "result": "result response outcome",
    "type": "type kind object name",
    "code": "code response_code cod",
    "http": "status_code http_status http_status_code http_code",
    "errno": "error_code err_code err_no ret_code",
    "exit": "exit_code return_code exit_status rc",
    "message": "message msg detail reason status_message status_text mensaje mensagem messaggio",
    "note": "description title note info information messages",
    "stream": "stdout stderr",
    "payload": "data body content output text payload structured_content value results observation",
    "meta": "meta metadata",
    "incidental": "id request_id trace_id correlation_id timestamp time path url documentation_url "
    "jsonrpc headers details instance version api_version duration command tool extensions "
    "annotations hint info_code args",
}


def _spellings(name: str) -> set[str]:
    words = name.split("_")
    titled = [word.title() for word in words]
    joined = {"".join(words), words[0] + "".join(titled[1:]), "".join(titled), " ".join(titled)}
    return joined | {name, name.upper(), "-".join(words), f"_{name}", f"__{name}"}


# Every spelling is listed, so that an object's names are looked up and never rewritten.
MEANINGS = {
    spelling: meaning
    for meaning, names in _NAMES.items()
    for name in names.split()
    for spelling in _spellings(name)
}


def known_in(data: dict[Any, Any]) -> dict[Any, Meaning]:
    return {key: MEANINGS[key] for key in data if key in MEANINGS}
