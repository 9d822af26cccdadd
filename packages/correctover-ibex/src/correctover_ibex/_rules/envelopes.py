"""Integrity: structured data that says that the call failed."""

import re
from functools import lru_cache
from itertools import islice
from typing import Any

from correctover_ibex._output import NOT_JSON, parse_json, parse_python
from correctover_ibex._rules.call import Call
from correctover_ibex._rules.places import member
from correctover_ibex._rules.roles import Role, command_of, words_of
from correctover_ibex._rules.rule import Rule


def _error(name: str, summary: str) -> Rule:
    return Rule(f"integrity.{name}", summary, kind="error")


RULES = [
    REPORTED := _error("tool_error", "The tool raised, or its result is marked as an error."),
    ERROR_FIELD := _error("error_field", "The data has an error member that is filled in."),
    ERROR_LIST := _error("error_list", "The data lists errors, as GraphQL and JSON:API do."),
    UNSUCCESSFUL := _error("success_false", "The data says that the call did not succeed."),
    FAILED_STATUS := _error("failed_status", "The data gives the call a status of failure."),
    ERROR_CODE := _error("error_code", "The data carries an HTTP or vendor error code."),
    EXIT_CODE := _error("exit_code", "The data carries an exit code other than zero."),
]

Layer = tuple[str, Any]
Message = tuple[str, bytes]

_MEANINGS = {
    "flag": "iserror haserror timedout",
    "error": "error err exception fault errormessage errormsg errmsg errordescription errortype "
    "errorinfo traceback stacktrace erro erreur fehler",
    "errors": "errors errormessages",
    "success": "success ok succeeded successful issuccess response",
    "status": "status state result outcome stat type kind level object",
    "code": "code statuscode httpstatus httpstatuscode httpcode responsecode cod",
    "errno": "errorcode errcode errno retcode",
    "exit": "exitcode returncode exitstatus rc",
    "message": "message msg detail reason description statusmessage statustext title note",
    "stream": "stdout stderr",
    "payload": "data body content output text payload structuredcontent value results",
    "incidental": "id requestid traceid correlationid timestamp time path url documentationurl "
    "jsonrpc headers meta metadata details instance version apiversion duration command tool "
    "extensions annotations hint",
}
_MEANING = {name: meaning for meaning, names in _MEANINGS.items() for name in names.split()}
_ALSO_PAYLOAD = {"response", "result"}
_TELLING = {"flag", "error", "errors", "success", "status", "code", "errno", "exit"}
_NO_ERROR = {
    "",
    "0",
    "none",
    "null",
    "nil",
    "false",
    "ok",
    "success",
    "no error",
    "no errors",
    "n/a",
}
_FAILURE = re.compile(
    r"(?i)(?:\w+_)?(?:err(?:or|ored)?|fail(?:ed|ure)?|fatal|exception|timeout|timed.out|not.?found"
    r"|unauthori[sz]ed|forbidden|denied|invalid(?:_\w+)?|bad.request|over_\w+_limit|nok|ko)"
)
_CHECKERS = {"validate", "validation", "lint", "diagnostics", "verify", "analyze", "audit"}
_MAX_DEPTH, _MAX_BLOCKS, _MAX_MEMBERS = 6, 64, 40
_JSON_OPENING = re.compile(r"\s*[\[{]")


@lru_cache(maxsize=8192)
def _meaning(key: object) -> str | None:
    return _MEANING.get(re.sub(r"[\W_]", "", key[:40]).lower()) if isinstance(key, str) else None


def _number(value: object) -> int | None:
    if isinstance(value, str) and len(value) < 12 and re.fullmatch(r"-?[0-9]+", value):
        return int(value)
    return value if type(value) is int else None


def _filled(value: Any) -> bool:
    """Whether an error member holds an error, and not null, a zero code or a measurement."""
    if isinstance(value, str):
        return value.strip().lower() not in _NO_ERROR
    if isinstance(value, dict):
        codes = [_number(v) for k, v in value.items() if _meaning(k) in ("code", "errno")]
        return not {0, 200}.intersection(codes) and any(
            isinstance(v, str | dict) and v for v in value.values()
        )
    return value is True or (isinstance(value, list) and bool(value))


def _failure(meaning: str, value: Any, is_wrapper: bool, explained: bool) -> Rule | None:
    """The rule that one member breaks. `explained` is whether a message stands beside it."""
    number = _number(value)
    if meaning == "flag":
        return REPORTED if value is True else None
    if meaning == "error":
        return ERROR_FIELD if _filled(value) or (number and explained) else None
    if meaning == "errors":
        listed = isinstance(value, list | dict) and any(
            isinstance(item, str | dict | list) and item
            for item in (value.values() if isinstance(value, dict) else value)
        )
        return ERROR_LIST if listed or value is True else None
    if meaning == "success":
        return UNSUCCESSFUL if value is False or value in ("false", "False") else None
    if meaning == "exit":
        return EXIT_CODE if number else None
    if meaning == "errno":
        coded = number not in (0, 200) if number is not None else _filled(value)
        return ERROR_CODE if coded else None
    if number is not None:
        is_error = 400 <= number < 600 or (explained and (number < 0 or 40000 <= number < 60000))
        return ERROR_CODE if is_error and (is_wrapper or explained) else None
    if value is False and explained:
        return UNSUCCESSFUL
    return FAILED_STATUS if isinstance(value, str) and _FAILURE.fullmatch(value[:60]) else None


class _Reader:
    """Walks in through the wrappers around a result."""

    def __init__(self, call: Call) -> None:
        self.call = call
        self.layers: list[Layer] = []
        self.messages: list[Message] = []

    def read(self, path: str, value: Any, depth: int) -> None:
        if isinstance(value, str):
            text = value.encode("utf-8", "backslashreplace")
            data = NOT_JSON
            if _JSON_OPENING.match(value) and (data := parse_json(text)[0]) is NOT_JSON:
                data = parse_python(text)
            if data is NOT_JSON:
                self.messages.append((path, text))
                return
            value = data
        if depth > _MAX_DEPTH or not isinstance(value, dict | list):
            return
        self.layers.append((path, value))
        if isinstance(value, dict):
            self._read_object(path, value, depth)
        elif value and isinstance(first := value[0], dict):
            # Content blocks, or a lone object in a list; longer lists are records.
            is_blocks = first.get("type") == "text"
            for index, item in enumerate(
                value[:_MAX_BLOCKS] if is_blocks or len(value) == 1 else ()
            ):
                if is_blocks or all(map(_meaning, item)):
                    self.read(member(path, index), item, depth + 1)

    def _read_object(self, path: str, data: dict[Any, Any], depth: int) -> None:
        known = {key: meaning for key in islice(data, _MAX_MEMBERS) if (meaning := _meaning(key))}
        if not known:
            return
        meanings = set(known.values())
        is_wrapper = len(known) == len(data)
        before = len(self.call.flags)
        if not _TELLING.isdisjoint(meanings):
            self._judge(path, data, known, is_wrapper)
        if len(self.call.flags) > before or not (is_wrapper or "stream" in meanings):
            return
        exited_well = "exit" in meanings and any(known[k] == "exit" and data[k] == 0 for k in known)
        succeeded = any(known[key] == "success" and data[key] is True for key in known)
        is_item = any(key in data for key in ("id", "path", "url", "title"))
        is_item = is_item and "jsonrpc" not in data
        for key, meaning in known.items():
            if meaning == "stream":
                opens = not exited_well
            elif meaning == "message":
                opens = not (succeeded or is_item or "payload" in meanings)
            else:
                opens = meaning == "payload" or key.lower() in _ALSO_PAYLOAD
                opens = opens and not (isinstance(data[key], str) and (is_item or exited_well))
            if opens and data[key]:
                self.read(member(path, key), data[key], depth + 1)

    def _judge(
        self, path: str, data: dict[Any, Any], known: dict[Any, str], is_wrapper: bool
    ) -> None:
        explained = any(known[key] in ("message", "error") and data[key] for key in known)
        for key, meaning in known.items():
            if meaning in _TELLING:
                rule = _failure(meaning, data[key], is_wrapper, explained)
                if rule and not self._is_content(rule, key, data, is_wrapper):
                    self.call.flag(rule, member(path, key))

    def _is_content(self, rule: Rule, key: str, data: dict[Any, Any], is_wrapper: bool) -> bool:
        """Whether the failure is the subject of a good answer: a failed job, a log entry."""
        if rule is REPORTED:
            return False
        name, role = key.lower(), self.call.role
        if name == "level":
            return role not in (Role.RUNS, Role.ACTS) or not is_wrapper
        if name in ("type", "kind", "object") and not is_wrapper:
            return True
        if rule is ERROR_LIST and _CHECKERS.intersection(words_of(self.call.request.tool_name)):
            return True
        if role is Role.PRINTS and command_of(self.call.request.tool_input) is not None:
            return rule is not EXIT_CODE and len(self.layers) == 1 and "stdout" not in data
        if role in (Role.RUNS, Role.ACTS) and not self._looks_up():
            return False
        states = [str(v).lower() for k, v in data.items() if str(k).lower() in ("status", "state")]
        has_id = any(
            words_of(str(k))[-1:] in (("id",), ("name",)) and _meaning(k) != "incidental"
            for k in data
        )
        is_record = has_id or ("id" in data and "jsonrpc" not in data)
        foreign = sum(_meaning(k) is None for k in data)
        in_a_state = any(not _number(s) and "error" not in s and "found" not in s for s in states)
        return (is_record and in_a_state and rule is not UNSUCCESSFUL) or (
            is_record and foreign >= 4
        )

    def _looks_up(self) -> bool:
        return "check" in words_of(self.call.request.tool_name)


def unwrap(call: Call) -> tuple[list[Layer], list[Message]]:
    """Raise the failures that the data reports, and return what the wrappers hold.

    Layers are the containers from the outermost in; messages are the texts among them.
    """
    reader = _Reader(call)
    reader.read("$", call.data, 0)
    return reader.layers, reader.messages
