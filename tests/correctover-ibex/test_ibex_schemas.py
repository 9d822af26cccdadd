"""Results against JSON Schemas and pydantic models."""

from dataclasses import replace
from typing import Literal

import pydantic
import pytest

from ibex_examples import Call, broken, passes
from ibex_wrappers import result


def test_a_schema_for_a_string_does_not_lift_require_json():
    config = {"schema_rules": {"require_json": True}}
    call = Call("Paris", config=config, request={"expected_output_schema": {"type": "string"}})
    assert call.broken() == {"schema.not_json"}


def test_each_schema_violation_has_its_path_with_a_schema_or_a_model():
    class Line(pydantic.BaseModel):
        quantity: int = pydantic.Field(gt=0)

    class Order(pydantic.BaseModel):
        name: str
        lines: list[Line]

    output = {"lines": [{"quantity": 0}, {"quantity": "many"}]}
    for schema in (Order, Order.model_json_schema()):
        assert Call(output, request={"expected_output_schema": schema}).places() == [
            ("schema.missing_field", "$.name"),
            ("schema.out_of_range", "$.lines[0].quantity"),
            ("schema.wrong_type", "$.lines[1].quantity"),
        ]


def test_a_models_own_validators_run():
    class Even(pydantic.BaseModel):
        n: int

        @pydantic.field_validator("n")
        @classmethod
        def even(cls, n):
            assert n % 2 == 0
            return n

    call = Call({"n": 3}, config={"schema_rules": {"schema": Even}})
    assert call.places() == [("schema.violation", "$.n")]
    assert replace(call, output=Even(n=2)).result().passed


@pytest.mark.parametrize("text", ["Paris", "42", "true", '"quoted"'])
def test_plain_text_meets_a_schema_for_a_string(text):
    assert Call(text, request={"expected_output_schema": {"type": "string"}}).result().passed


def test_a_declared_schema_holds_for_structured_content_that_is_no_error():
    def declaring(schema):
        return {"tool_definition": {"name": "a", "outputSchema": schema}}

    wrong, wanted = result("{}", structuredContent={}), declaring({"required": ["n"]})
    assert broken(wrong, request=wanted) == {"schema.missing_field"}
    assert broken(wrong | {"isError": True}, request=wanted) == {"integrity.tool_error"}
    assert broken(wrong, request=declaring({"$ref": "file:///a.json"})) == {"schema.not_applied"}


def nested(leaf, depth):
    for _ in range(depth):
        leaf = {"next": leaf}
    return leaf


def test_a_recursive_union_does_not_multiply_the_work():
    step = {"type": "object", "properties": {"next": {"$ref": "#"}}, "required": ["next"]}
    schema = {"anyOf": [step | {"title": title} for title in "abc"] + [{"type": "integer"}]}
    request = {"expected_output_schema": schema}
    assert broken(nested("x", 100), request=request) == {"schema.no_variant"}
    assert passes(nested(1, 100), request=request)

    class A(pydantic.BaseModel):
        kind: Literal["a"] = "a"
        next: "A | B | int"

    class B(pydantic.BaseModel):
        next: "A | B | int"

    A.model_rebuild()
    request = {"expected_output_schema": A}
    assert passes(nested(1, 5), request=request)
    assert broken(nested("x", 100), request=request) == {"integrity.check_failed"}


def test_a_violation_that_is_not_listed_still_stops():
    schema = {"items": {"required": ["a"], "properties": {"b": {"type": "string"}}}}
    rows, request = [{}] * 50_000 + [{"a": 1, "b": 2}], {"expected_output_schema": schema}
    assert len(Call(rows, request=request).result().findings) == 100
    lenient = {"severities": {"schema.missing_field": "off"}}
    assert not passes(rows, config=lenient, request=request)
    assert broken([{"a": 1}] * 5000 + rows[-1:], request=request) == {"schema.wrong_type"}
