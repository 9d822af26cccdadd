"""Does an object say that the call failed?"""

import re
from typing import Any

from correctover_ibex._engine.call import Call, Hit
from correctover_ibex._model.rule import Rule
from correctover_ibex._reading.members import MEANINGS, Meaning, known_in
from correctover_ibex._reading.names import words_of, words_of_tool
from correctover_ibex._reading.places import member
from correctover_ibex._reading.roles import files_named
from correctover_ibex._reading.wrappers import Unwrapped
from correctover_ibex._rules.envelopes import (
    ERROR_CODE,
    ERROR_FIELD,
    ERROR_LIST,
    EXIT_CODE,
    FAILED_STATUS,
    REPORTED,
    UNSUCCESSFUL,
)

_NO_ERROR = r"(?i)\s*(?:0*|none|null|nil|false|ok|success(?:ful)?|no[ _]?errors?|n/a|-)\W*"
_FAILURE = (
    r"(?i)(?:\w+_)?(?:err(?:or|ored)?|fail(?:ed|ure)?|fatal|timeout|timed.out|not.?found|denied"
    r"|unauthori[sz]ed|forbidden|declined|invalid(?:_\w+)?|bad.request|over_\w+_limit|nok|ko"
    r"|not.(?:sent|saved|created|delivered))"
    r"|[\w.#]*(?:Exception|(?-i:[a-z]Error))"
)
_TELLING = set(MEANINGS.values()) - {"note", "stream", "payload", "meta", "incidental"}
_CHECKERS = {"validate", "validation", "lint", "diagnostics", "verify", "analyze", "audit"}


def _number(value: object) -> int | None:
    if isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,11}", value):
        return int(value)
    return value if type(value) is int else None


def _filled(value: Any) -> bool:
    """Whether an error member holds an error, and not null, a zero code or a measurement."""
    if isinstance(value, str):
        return not re.fullmatch(_NO_ERROR, value[:40])
    if isinstance(value, dict):
        codes = {_number(value[key]) for key in value if MEANINGS.get(key) in ("code", "errno")}
        told = any(isinstance(item, str | dict | list) and item for item in value.values())
        return not codes & {0, 200} and (told or any(codes))
    return value is True or (isinstance(value, list) and any(value))


def _lists_errors(value: Any) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return any(isinstance(item, str | dict | list) and item for item in value)
    return _filled(value) and _number(value) is None


def _failure(meaning: Meaning, value: Any, explained: bool, bare: bool) -> Rule | None:
    """The rule that one member breaks.

    A code can be many things, so it counts only if a message stands beside it (`explained`) or
    the object holds nothing but an envelope's members (`bare`).
    """
    number = _number(value)
    is_http_error = number is not None and 400 <= number < 600
    match meaning:
        case "flag":
            return REPORTED if value is True else None
        case "error":
            return ERROR_FIELD if _filled(value) or (number and explained) else None
        case "errors":
            return ERROR_LIST if _lists_errors(value) else None
        case "message":  # FastAPI's list of violations
            listed = isinstance(value, list) and value and isinstance(value[0], dict)
            return ERROR_LIST if listed and "loc" in value[0] else None
        case "success":
            return UNSUCCESSFUL if value is False or value in ("false", "False") else None
        case "exit":
            return EXIT_CODE if number else None
        case "errno":
            coded = _filled(value) if number is None else number not in (0, 200)
            return ERROR_CODE if coded else None
        case "http":
            return ERROR_CODE if is_http_error else None
        case "code" | "status" if number is not None:
            is_vendor_error = number < 0 or 40000 <= number < 60000
            coded = (is_http_error and (explained or bare)) or (is_vendor_error and explained)
            return ERROR_CODE if coded else None
        case "result" if isinstance(value, dict):  # the outcome of a shell call
            timed_out = value.get("type") == "timeout"
            exited = value.get("type") == "exit" and value.get("exit_code")
            return FAILED_STATUS if timed_out else EXIT_CODE if exited else None
        case "status" | "result" if value is False:
            return UNSUCCESSFUL if explained else None
        case "code" | "status" | "type" | "result" if isinstance(value, str):
            failed = re.fullmatch(_FAILURE, value[:120]) and (explained or meaning == "status")
            return FAILED_STATUS if failed else None
    return None


def _has_message(data: dict[Any, Any], known: dict[Any, Meaning]) -> bool:
    told = (data[key] for key, meaning in known.items() if meaning in ("message", "error"))
    return any(value and isinstance(value, str) for value in told)


def _failures(data: dict[Any, Any], known: dict[Any, Meaning]) -> list[tuple[Rule, Any]]:
    if _TELLING.isdisjoint(known.values()):
        return []
    explained, bare = _has_message(data, known), len(known) == len(data)
    broken = (
        (_failure(meaning, data[key], explained, bare), key) for key, meaning in known.items()
    )
    return [(rule, key) for rule, key in broken if rule]


def check(call: Call, path: str, data: dict[Any, Any], known: dict[Any, Meaning]) -> list[Hit]:
    """The failures that one object of the tool's reports."""
    return [
        Hit(rule, member(path, key))
        for rule, key in _failures(data, known)
        if not _is_content(call, rule, data, known)
    ]


def of_wrappers(inside: Unwrapped) -> list[Hit]:
    """The failures that wrappers report, which are always about the call."""
    return [
        Hit(rule, member(path, key))
        for path, rest in inside.rests
        for rule, key in _failures(rest, known_in(rest))
    ]


def _is_content(call: Call, rule: Rule, data: dict[Any, Any], known: dict[Any, Meaning]) -> bool:
    """Whether the failure is the subject of a good answer: a failed job, a file, a lint report."""
    if rule is REPORTED or call.role == "reads_files":  # a file's content never gets here
        return False
    name, arguments = words_of_tool(call.request.tool_name), call.request.tool_input
    if rule is ERROR_LIST and _CHECKERS.intersection(name):
        return True
    if call.role == "prints" and call.command is not None:
        return not {"exit", "stream"}.intersection(known.values())
    if call.role in ("runs", "acts") and "check" not in name:
        return False
    foreign = len(data) - len(known)
    if foreign and call.role != "fetches" and files_named(arguments):
        return True
    return _is_record(data, known) and (foreign >= 4 or rule is not UNSUCCESSFUL)


def _is_record(data: dict[Any, Any], known: dict[Any, Meaning]) -> bool:
    """A thing with a state or many members of its own, as opposed to a reply about the call."""
    own = [key for key in data if key not in known or key in ("id", "name")]
    states = [str(data[key]).lower() for key in known if known[key] in ("status", "result")]
    in_a_state = any(re.fullmatch(r"(?!.*(?:error|found))[a-z_ ]+", s[:40]) for s in states)
    if any(words_of(str(key)[-40:])[-1:] in (("id",), ("name",)) for key in own):
        return in_a_state or len(own) >= 3
    return bool(own) and in_a_state and not _has_message(data, known)
