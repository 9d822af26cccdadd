"""JSON Schemas and pydantic models, as functions that list what a value violates."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any

import orjson

from correctover_ibex._reading.output import Unread, json_text
from counterfoil_core import InputError, lossless

MAX_LISTED = 100
MORE = "more"
"""The cause that stands for violations which are not listed."""
_MAX_NODES, _MAX_PATHS = 500, 1_000_000
_KEYWORD = (
    r"type|enum|const|required|properties|items|contains|pattern|format|not|if|propertyNames"
    r"|dependen\w+|\$\w*[rR]ef|\w+(?:Of|Properties|Items|Length|Contains)|\w*[mM](?:in|ax)imum"
)

Violation = tuple[str, list[Any]]
"""A keyword or pydantic's type of error, and the steps to the value."""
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


def contract_of(schema: Any, formats: bool = True) -> Contract:
    """Raises InputError for what is no schema. A contract may raise Unread."""
    if is_model(schema):
        return _ModelContract(schema)
    if not isinstance(schema, Mapping | bool):
        raise InputError("a schema must be a JSON Schema object or a pydantic model class")
    return _compiled(json_text(schema), formats)


@lru_cache(maxsize=256)
def _compiled(text: bytes, formats: bool) -> Contract:
    schema = orjson.loads(text)
    if isinstance(schema, dict) and schema and not any(re.fullmatch(_KEYWORD, k) for k in schema):
        raise InputError("the schema has no keyword such as type or properties: all would pass")
    return _SchemaContract(schema, formats)


def _never_fetch(uri: str) -> Any:
    raise ValueError("a remote $ref is never fetched; put it under $defs")


def _validator(schema: Any, formats: bool) -> Any:
    import jsonschema_rs

    try:
        return jsonschema_rs.validator_for(schema, validate_formats=formats, retriever=_never_fetch)
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        raise InputError(f"bad JSON Schema: {str(error).splitlines()[0]}") from None


def _without_variant_reports(schema: Any) -> Any:
    """The same schema, but a failed `anyOf` is not explained for each variant, level by level."""
    if isinstance(schema, list):
        return [_without_variant_reports(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    values = ("const", "enum")
    quiet = {k: v if k in values else _without_variant_reports(v) for k, v in schema.items()}
    for keyword in ("anyOf", "oneOf"):
        if isinstance(quiet.get(keyword), list):
            test = {"if": {keyword: quiet.pop(keyword)}, "else": {"not": {}}}
            quiet["allOf"] = [*quiet.get("allOf", ()), test]
    return quiet


class _Sample:
    """The first nodes of a value, since a validator holds all its errors in memory at once."""

    def __init__(self, data: Any) -> None:
        self._left = _MAX_NODES
        self.cut: set[tuple[Any, ...]] = set()
        """The path of each container that lost something."""
        self.data = self._taken(data, ())

    def _taken(self, value: Any, path: tuple[Any, ...]) -> Any:
        self._left -= 1
        if not isinstance(value, dict | list):
            return value
        kept = {}
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            if self._left <= 0:
                self.cut.update(path[:n] for n in range(len(path) + 1))
                break
            kept[step] = self._taken(item, (*path, step))
        return kept if isinstance(value, dict) else list(kept.values())


class _SchemaContract:
    def __init__(self, schema: Any, formats: bool) -> None:
        self._source = schema, formats
        self._judge = _validator(schema, formats)
        self._explainer: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return contract_of, self._source

    def __call__(self, data: Any) -> Iterator[Violation]:
        if self._judge.is_valid(data):
            return
        schema, formats = self._source
        try:
            self._explainer = self._explainer or _validator(
                _without_variant_reports(schema), formats
            )
        except InputError:  # a $ref points into a variant
            yield MORE, []
            return
        sample = _Sample(data)
        errors = self._explainer.iter_errors(sample.data)
        sound = [error for error in errors if tuple(error.instance_path) not in sample.cut]
        if not sound:
            try:
                self._explainer.validate(data)
            except ValueError as first:
                sound = [first]
        for error in sound:
            yield from _violations(error)
        if sample.cut or not sound:
            yield MORE, []


def _violations(error: Any) -> Iterator[Violation]:
    keyword = str(error.schema_path[-1]) if error.schema_path else ""
    keyword = "anyOf" if error.schema_path[-2:] == ["else", "not"] else keyword
    names = getattr(error.kind, "unexpected", None) if keyword.endswith("Properties") else None
    if keyword in ("required", "dependentRequired"):
        names = [error.kind.property]
    for step in [[name] for name in names] if names else [[]]:
        yield keyword, [*error.instance_path, *step]


class _ModelContract:
    def __init__(self, model: Any) -> None:
        self._model = model

    def __call__(self, data: Any) -> Iterator[Violation]:
        from pydantic import ValidationError

        if (ways := _ways(self._model)) > 1 and ways ** _depth(data) > _MAX_PATHS:
            raise Unread("pydantic would try each variant at each level: add a discriminator")
        try:
            self._model.model_validate_json(json_text(data))
        except ValidationError as error:
            if error.error_count() > _MAX_NODES:
                yield from contract_of(described(self._model))(data)
                yield MORE, []
                return
            for cause in error.errors(include_input=False, include_url=False):
                yield cause["type"], list(cause["loc"])


@lru_cache(maxsize=256)
def _ways(model: Any) -> int:
    """How many variants of one union lead back to the union, if it has no discriminator."""
    definitions = described(model).get("$defs", {})
    texts = {name: json_text(body).decode() for name, body in definitions.items()}
    reach = {name: set(re.findall(r'"#/\$defs/([^"]+)"', text)) for name, text in texts.items()}
    for through in reach:
        for reached in reach.values():
            reached |= reach[through] if through in reached else set()
    unions = (
        (name, re.findall(r'"#/\$defs/([^"]+)"', union))
        for name, text in texts.items()
        for union in re.findall(r'"anyOf":\[([^\]]*)', text)
    )
    return max((sum(name in reach[v] for v in variants) for name, variants in unions), default=0)


def _depth(data: Any) -> int:
    """How deeply objects are nested."""
    if isinstance(data, dict):
        return 1 + max(map(_depth, data.values()), default=0)
    return max(map(_depth, data), default=0) if isinstance(data, list) else 0
