"""Schema: does the output meet a JSON Schema or a pydantic model?"""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache, partial
from itertools import islice
from typing import Any

import orjson

from correctover_ibex._engine.call import Call
from correctover_ibex._model.rule import Rule
from correctover_ibex._policy.tables import Settings
from correctover_ibex._reading.output import NOT_JSON, json_text, parse_json
from correctover_ibex._reading.places import json_path
from correctover_ibex._rules.custom import CHECK_FAILED
from counterfoil_core import InputError, lossless

MAX_VIOLATIONS = 100
RULES = [
    NOT_DATA := Rule("schema.not_json", "A schema applies and the output is not JSON."),
    MISSING := Rule("schema.missing_field", "A required field is missing."),
    UNEXPECTED := Rule("schema.unexpected_field", "There is a field that the schema forbids."),
    WRONG_TYPE := Rule("schema.wrong_type", "A value has the wrong type."),
    NOT_A_CHOICE := Rule("schema.not_a_choice", "A value is not one of those allowed."),
    OUT_OF_RANGE := Rule("schema.out_of_range", "A number is out of range or off its step."),
    WRONG_SIZE := Rule("schema.wrong_size", "A text, list or object is too short or too long."),
    WRONG_SPELLING := Rule("schema.wrong_spelling", "A text does not fit its pattern or format."),
    REPEATED_ITEM := Rule("schema.repeated_item", "A list of unique items has one twice."),
    NO_VARIANT := Rule("schema.no_variant", "A value does not fit exactly the allowed variants."),
    VIOLATION := Rule("schema.violation", "A value breaks another constraint or a validator."),
]

# JSON Schema's keywords, then pydantic's error types.
_CAUSES = [
    (MISSING, r"required|dependentRequired|missing.*"),
    (UNEXPECTED, r"(additional|unevaluated)(Properties|Items)|extra_forbidden"),
    (NOT_A_CHOICE, r"enum|const|literal_error"),
    (OUT_OF_RANGE, r"(exclusiveM|m)(in|ax)imum|multipleOf|(greater|less)_than.*|multiple_of"),
    (WRONG_SIZE, r"m(in|ax)(Length|Items|Properties)|.*too_(short|long)"),
    (WRONG_SPELLING, r"pattern|format|string_pattern_mismatch|(date|time|url|uuid).*_parsing"),
    (REPEATED_ITEM, r"uniqueItems"),
    (NO_VARIANT, r"anyOf|oneOf|union_tag_.*"),
    (WRONG_TYPE, r"type|.*_type|.*_parsing|int_from_float"),
]
_KEYWORD = re.compile(
    r"type|enum|const|required|properties|items|contains|pattern|format|not|if|propertyNames"
    r"|dependen\w+|\$\w*[rR]ef|\w+(?:Of|Properties|Items|Length|Contains)|\w*[mM](?:in|ax)imum"
)
_FENCED = re.compile(rb"(?s)```(?:json)?\r?\n(.*)```")

Violation = tuple[str, list[Any]]
Contract = Callable[[Any], Iterator[Violation]]


def is_model(schema: Any) -> bool:
    return isinstance(schema, type) and hasattr(schema, "model_json_schema")


@lru_cache(maxsize=256)
def _schema_of_model(model: Any) -> Any:
    try:
        return lossless(model.model_json_schema())
    except Exception as error:
        raise InputError(f"the model {model.__name__} has no JSON Schema: {error}") from None


def described(schema: Any) -> Any:
    """A schema or a model as JSON data."""
    return _schema_of_model(schema) if is_model(schema) else schema


def _never_fetch(uri: str) -> Any:
    raise ValueError("a remote $ref is never fetched; put it under $defs")


def _schema_violations(validator: Any, data: Any) -> Iterator[Violation]:
    if validator.is_valid(data):
        return
    for error in validator.iter_errors(data):
        keyword = str(error.schema_path[-1]) if error.schema_path else ""
        names = getattr(error.kind, "unexpected", None) if keyword.endswith("Properties") else None
        if keyword in ("required", "dependentRequired"):
            names = [error.kind.property]
        for step in [[name] for name in names] if names else [[]]:
            yield keyword, [*error.instance_path, *step]


def _model_violations(model: Any, data: Any) -> Iterator[Violation]:
    from pydantic import ValidationError

    try:
        model.model_validate_json(json_text(data))
    except ValidationError as error:
        for cause in error.errors(include_input=False, include_url=False):
            yield cause["type"], list(cause["loc"])


@lru_cache(maxsize=256)
def _compiled(text: bytes) -> Contract:
    import jsonschema_rs

    schema = orjson.loads(text)
    if isinstance(schema, dict) and schema and not any(map(_KEYWORD.fullmatch, schema)):
        raise InputError("the schema has no keyword such as type or properties: all would pass")
    try:
        validator = jsonschema_rs.validator_for(
            schema, validate_formats=True, retriever=_never_fetch
        )
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        raise InputError(f"bad JSON Schema: {str(error).splitlines()[0]}") from None
    return partial(_schema_violations, validator)


def _contract(schema: Any) -> Contract:
    if is_model(schema):
        return partial(_model_violations, schema)
    if not isinstance(schema, Mapping | bool):
        raise InputError("a schema must be a JSON Schema object or a pydantic model class")
    return _compiled(json_text(schema))


def contracts_of(settings: Settings) -> list[Contract]:
    wanted = settings.schema_rules
    schemas = [] if wanted.schema is None else [wanted.schema]
    if wanted.fields:
        types = {name: {"type": f.type} for name, f in wanted.fields.items() if f.type}
        required = [name for name, field in wanted.fields.items() if field.required]
        schemas.append({"type": "object", "properties": types, "required": required})
    return [_contract(schema) for schema in schemas or ([True] if wanted.require_json else [])]


def _data_of(call: Call) -> Any:
    """The output as JSON data. A reply that is one fenced block counts as that block."""
    if call.data is not NOT_JSON and not call.printed:
        return call.data
    fenced = _FENCED.fullmatch(call.text.strip())
    return parse_json(fenced[1] if fenced else call.text)[0]


def check(call: Call) -> None:
    call.checked.add("schema")
    own = call.request.expected_output_schema
    contracts = call.policy.contracts + ([] if own is None else [_contract(own)])
    data = _data_of(call)
    if data is NOT_JSON or isinstance(data, int | float):
        # Text is its own value where a schema asks for a string: "42" as well as "Paris".
        wanted = call.policy.settings.schema_rules
        root = described(own or wanted.schema)
        if isinstance(root, Mapping) and root.get("type") == "string" and not wanted.require_json:
            data = call.text.decode()
    if data is NOT_JSON:
        call.flag(NOT_DATA)
        return
    try:
        found = [v for contract in contracts for v in islice(contract(data), MAX_VIOLATIONS)]
    except Exception as error:
        call.flag(CHECK_FAILED, detail=f"the schema check raised {type(error).__name__}")
        return
    for cause, steps in found:
        rule = next((rule for rule, causes in _CAUSES if re.fullmatch(causes, cause)), VIOLATION)
        call.flag(rule, json_path(steps))
