"""Does the result meet a JSON Schema or a pydantic model?"""

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from correctover_ibex._engine.call import Call, Hit
from correctover_ibex._engine.findings import unchecked
from correctover_ibex._policy.contracts import MAX_LISTED, MORE, Contract, contract_of, described
from correctover_ibex._reading.json_text import NOT_JSON, parse_json
from correctover_ibex._reading.part import Part
from correctover_ibex._reading.places import ROOT, json_path
from correctover_ibex._reading.reader import Reading
from correctover_ibex._rules import schema as rules

# JSON Schema's keywords, then pydantic's error types.
_CAUSES = [
    (rules.MISSING, r"required|dependentRequired|missing.*"),
    (rules.UNEXPECTED, r"(additional|unevaluated)(Properties|Items)|extra_forbidden"),
    (rules.NOT_A_CHOICE, r"enum|const|literal_error"),
    (rules.OUT_OF_RANGE, r"(exclusiveM|m)(in|ax)imum|multipleOf|(greater|less)_than.*|multiple_of"),
    (rules.WRONG_SIZE, r"m(in|ax)(Length|Items|Properties)|.*too_(short|long)"),
    (
        rules.WRONG_SPELLING,
        r"pattern|format|string_pattern_mismatch|(date|time|url|uuid).*_parsing",
    ),
    (rules.REPEATED_ITEM, r"uniqueItems"),
    (rules.NO_VARIANT, r"anyOf|oneOf|union_tag_.*"),
    (rules.WRONG_TYPE, r"type|.*_type|.*_parsing|int_from_float"),
    (rules.VIOLATION, r".*"),
]
_OF_A_WRAPPER = {"content", "structuredContent", "isError", "jsonrpc", "status_code"}


def subject_of(call: Call, reading: Reading) -> Part:
    """The result without its wrappers, unless the user's schema is about the wrapper."""
    result = reading.result()
    if reading.wrapping is None or not isinstance(reading.data, dict):
        return result
    wanted = call.policy.settings
    root = described(call.request.expected_output_schema or wanted.schema_rules.schema)
    names = {*wanted.schema_rules.fields, *wanted.structure_rules.required_keys}
    if isinstance(root, Mapping):
        names |= {*root.get("required", ()), *root.get("properties", ())}
    named = names & _OF_A_WRAPPER & reading.data.keys()
    is_inside = isinstance(result.data, dict) and not names.isdisjoint(result.data)
    return (
        Part(ROOT, reading.text, reading.data, is_whole=True) if named and not is_inside else result
    )


def check(call: Call, part: Part) -> list[Hit]:
    own = call.request.expected_output_schema
    contracts = call.policy.contracts + ([] if own is None else [contract_of(own)])
    data = _data_of(part)
    if data is NOT_JSON or isinstance(data, int | float):
        # Text is its own value where a schema asks for a string: "42" as well as "Paris".
        wanted = call.policy.settings.schema_rules
        root = described(own or wanted.schema)
        if isinstance(root, Mapping) and root.get("type") == "string" and not wanted.require_json:
            data = part.text.decode()
    if data is NOT_JSON:
        return [Hit(rules.NOT_DATA, part.place())]
    return [hit for contract in contracts for hit in violations(call, contract, part.path, data)]


def _data_of(part: Part) -> Any:
    """A reply that is one fenced block counts as that block."""
    if part.data is not NOT_JSON and part.form != "printed":
        return part.data
    fenced = re.fullmatch(rb"(?s)```(?:json)?\r?\n(.*)```", part.text.strip())
    return parse_json(fenced[1] if fenced else part.text)[0]


def violations(call: Call, contract: Contract, path: str, data: Any) -> Iterator[Hit]:
    try:
        found = list(islice(contract(data), MAX_LISTED + 1))
    except Exception as error:
        yield unchecked(error, "the schema check")
        return
    hits = [
        Hit(next(r for r, causes in _CAUSES if re.fullmatch(causes, cause)), json_path(steps, path))
        for cause, steps in found[:MAX_LISTED]
        if cause != MORE
    ]
    yield from hits
    if len(hits) < len(found) and all(call.policy.severity_of(h.rule) != "block" for h in hits):
        yield Hit(rules.VIOLATION, path, "not all are listed")
