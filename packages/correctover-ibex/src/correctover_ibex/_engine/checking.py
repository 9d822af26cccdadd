"""Runs every check on one call, and gathers their hits."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from correctover_ibex._engine.call import Call, Hit
from correctover_ibex._engine.checks import (
    budgets,
    envelopes,
    files,
    records,
    relevance,
    reports,
    schema,
    structure,
)
from correctover_ibex._engine.checks.contents import Contents
from correctover_ibex._engine.findings import unchecked, unread_hits
from correctover_ibex._engine.hazards import Scanner
from correctover_ibex._model.rule import DIMENSIONS
from correctover_ibex._model.verdict import listed
from correctover_ibex._policy.tool import forbidden_patterns
from correctover_ibex._reading.ids import id_words
from correctover_ibex._reading.json_text import NOT_JSON, Fault, parse_json
from correctover_ibex._reading.part import Part
from correctover_ibex._reading.places import ROOT
from correctover_ibex._reading.reader import Reading
from correctover_ibex._reading.replies import REPLY_KEYS
from correctover_ibex._reading.roles import FILE_KEYS
from correctover_ibex._reading.spellings import without_terminal_codes
from correctover_ibex._rules.envelopes import REPORTED
from correctover_ibex._rules.identity import ECHO, NO_RESULT
from correctover_ibex._rules.schema import NOT_APPLIED
from correctover_ibex._rules.structure import EMPTY
from counterfoil_core import InputError

_STRUCTURED = "$.structuredContent"
_TICK, _RETURN = b"`\r"


def check(call: Call, reading: Reading, attached: Sequence[str]) -> tuple[list[Hit], str]:
    """The hits, and the dimensions that were checked."""
    request, policy, said = call.request, call.policy, reading.parts
    hits = unread_hits(reading)
    is_read, has_schema, has_cost = not hits, False, False
    if is_read and (request.answered or reading.text or attached):
        try:
            # The role takes a while to work out, and a call that names no file is no file's reader.
            may_read_files = policy.settings.role or not FILE_KEYS.isdisjoint(call.arguments)
            if may_read_files and call.role == "reads_files":
                said = [part for part in said if not files.is_content(call, part)]
            hits = _check_output(call, reading, said, attached)
            if policy.needs_result or call.declared or request.expected_output_schema is not None:
                asked, has_schema = _check_as_asked(call, reading)
                hits += asked
        except InputError:
            raise
        except Exception as error:
            hits.append(unchecked(error))
    if not request.answered:
        hits.append(Hit(NO_RESULT))
    if request.is_error:
        hits.append(Hit(REPORTED, "is_error"))
    if is_timed := request.latency_ms is not None:
        hits += budgets.check_time(call, request.latency_ms)
    replies = () if reading.data is NOT_JSON else _replies(reading, said)
    if replies or request.token_usage or request.cost_usd is not None or request.finish_reason:
        costs, has_cost = budgets.check_cost(call, replies)
        hits += costs
    return hits, _dimensions(is_read, has_schema, is_timed, has_cost)


@cache
def _dimensions(is_read: bool, has_schema: bool, is_timed: bool, has_cost: bool) -> str:
    others = {"schema": has_schema, "latency": is_timed, "cost": has_cost}
    return listed(name for name in DIMENSIONS if others.get(name, is_read))


def _replies(reading: Reading, said: Sequence[Part]) -> list[tuple[str, Any]]:
    """Each object that may be a model's response. Some have the shape of a wrapper."""
    objects = []
    for part in said:
        if type(part.data) is dict and not REPLY_KEYS.isdisjoint(part.data):
            objects.append((part.path, part.data))
    for path, rest in reading.wrapping.rests if reading.wrapping else ():
        if not REPLY_KEYS.isdisjoint(rest):
            objects.append((path, rest))
    return objects


def _check_output(
    call: Call, reading: Reading, said: Sequence[Part], attached: Sequence[str]
) -> list[Hit]:
    """`said` are the parts that are the tool's own word, and not a file's content."""
    request, inside, patterns = call.request, reading.wrapping, call.policy.patterns
    if request.forbidden_patterns:
        patterns = patterns + forbidden_patterns(request.forbidden_patterns)
    is_file = len(said) < len(reading.parts)
    hits = Scanner(call.policy, patterns, request.tool_input, is_file).hits(reading, attached)
    own = set(map(id, said)) if is_file else None
    is_empty = True
    for part in reading.parts:
        is_empty &= part.form == "empty"
        if part.flaw or part.form in ("xml", "tag"):
            hits += structure.check_syntax(call, part, own is not None and id(part) not in own)
    if is_empty and not (inside and inside.has_media):
        hits.append(Hit(EMPTY))
    if inside:
        hits += envelopes.of_wrappers(inside) if inside.rests else ()
        for part in inside.outer:
            hits += structure.check_syntax(call, part)
    return hits + _check_said(call, said)


def _check_said(call: Call, said: Sequence[Part]) -> list[Hit]:
    hits: list[Hit] = []
    messages, held = [], []
    for part in said:
        if part.data is NOT_JSON:
            messages.append(part)
            if part.flaw and (leading := _leading_json(part)) is not NOT_JSON:
                hits += Contents(call, part.path, leading).hits
            continue
        contents = Contents(call, part.path, part.data)
        hits += contents.hits
        messages += contents.messages
        held.append(contents.innermost)
        if part.data == call.request.tool_input and relevance.ASKING_KEYS.intersection(
            map(str, part.data)
        ):
            hits.append(Hit(ECHO, part.place()))
    if held:
        path, data = held[0] if len(held) == 1 else (ROOT, [data for _, data in held])
        if call.arguments:
            hits += records.check(call, b"\n".join([part.text for part in said]), path, data)
    if messages:
        hits += _check_messages(call, messages, has_data=bool(held))
    return hits


def _leading_json(part: Part) -> Any:
    """The JSON that a part opens with, where other text follows it and not more records."""
    flaw = part.flaw
    if not flaw or flaw.fault is not Fault.TRAILING_TEXT or part.form != "object":
        return NOT_JSON
    is_lines = re.search(rb"\}\r?\n\{", part.text)
    return NOT_JSON if is_lines else parse_json(part.text[: flaw.offset])[0]


def _check_messages(call: Call, messages: list[Part], has_data: bool) -> list[Hit]:
    """Check the texts that the tool wrote: each for failures, and all as one for the rest."""
    hits, texts = [], []
    for message in messages:
        text, path = message.text, None if message.path == ROOT else message.path
        text = without_terminal_codes(text.replace(b"\r\n", b"\n") if _RETURN in text else text)
        candidates = message.candidates() if text is message.text else None
        hits += reports.check(call, text, path, candidates)
        hits += structure.check_repetition(call, text, path)
        texts.append(text)
    if len(messages) > 1:
        text, path = b"\n".join(texts), messages[0].path
    if _TICK in text:
        hits += structure.check_fence(call, text, path)
    if call.command is None:
        if not relevance.ASKING_KEYS.isdisjoint(call.arguments):
            hits += relevance.check(call, text, path)
        if any(map(id_words, call.arguments)) and (len(messages) == 1 or not has_data):
            hits += () if has_data else records.check_text(call, text, path)
            hits += records.check_labels(call, text, path)
    return hits


def _check_as_asked(call: Call, reading: Reading) -> tuple[list[Hit], bool]:
    """The checks that a policy, a request or a host asks for, and whether a schema is one."""
    policy, request, inside = call.policy, call.request, reading.wrapping
    has_schema = bool(policy.contracts) or request.expected_output_schema is not None
    hits: list[Hit] = []
    if policy.needs_result or has_schema:
        subject = schema.subject_of(call, reading)
        hits += structure.check_format(call, subject) if policy.has_format else ()
        hits += schema.check(call, subject) if has_schema else ()
        for rule, function in policy.functions:
            try:
                is_on = policy.severity_of(rule) != "off"
                if is_on and function(replace(request, tool_output=subject.text.decode())):
                    hits.append(Hit(rule))
            except Exception as error:
                hits.append(unchecked(error, rule.id))
    declared = call.declared
    if not (declared and inside) or inside.structured is NOT_JSON:
        return hits, has_schema
    if request.is_error or envelopes.of_wrappers(inside):  # an error need not fit the schema
        return hits, has_schema
    if declared.contract:
        hits += schema.violations(call, declared.contract, _STRUCTURED, inside.structured)
    elif declared.definition["outputSchema"] is not None:
        hits.append(Hit(NOT_APPLIED, _STRUCTURED))
    return hits, has_schema or declared.contract is not None
