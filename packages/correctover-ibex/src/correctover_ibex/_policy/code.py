"""Python code in a policy, as a name and a digest, so that the policy's digest binds it."""

import ast
import linecache
import re
from collections.abc import Iterator, Mapping, Set
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from counterfoil_core import lossless_id

_MAX_DEPTH = 8


def named_code(function: Any) -> str:
    """Its name, `@`, and a digest of its source and of the values and functions that it uses."""
    name = getattr(function, "__qualname__", type(function).__qualname__)
    return f"{name}@{lossless_id(_described(function, ()))}"


def validators_of(model: Any) -> list[str]:
    """The functions in a pydantic model, which its JSON Schema does not show."""
    return [named_code(found) for found in _functions(model.__pydantic_core_schema__)]


def _functions(schema: Any) -> Iterator[Any]:
    for key, value in schema.items() if isinstance(schema, dict) else enumerate(schema):
        if key == "function" and callable(value):
            yield from [] if str(value.__module__).startswith("pydantic") else [value]
        elif isinstance(value, dict | list | tuple) and key not in ("metadata", "serialization"):
            yield from _functions(value)


def _described(value: Any, within: tuple[int, ...], home: str | None = None) -> Any:
    if value is None or isinstance(value, str | bytes | int | float):
        return value
    if isinstance(value, ModuleType | type):
        return value.__name__
    if id(value) in within or len(within) > _MAX_DEPTH:
        return None
    inner = partial(_described, within=(*within, id(value)), home=home)
    if isinstance(value, FunctionType):
        if home not in (None, value.__module__) and "<" not in value.__qualname__:
            return value.__qualname__  # a library's function, which changes with its version
        return [_source(value.__code__), inner(_used_by(value), home=value.__module__)]
    if isinstance(value, MethodType):
        return inner([value.__func__, value.__self__])
    if isinstance(value, partial):
        return inner([value.func, value.args, value.keywords])
    if isinstance(value, re.Pattern):
        return [value.pattern, value.flags]
    if isinstance(value, Mapping):
        return {str(key): inner(member) for key, member in value.items()}
    if isinstance(value, Set):
        return sorted(lossless_id(inner(item)) for item in value)
    if isinstance(value, list | tuple):
        return [inner(item) for item in value]
    kind = type(value)
    if kind.__module__ in ("decimal", "datetime", "pathlib", "uuid", "fractions", "operator"):
        return repr(value)
    if kind.__module__ == "builtins":  # such as the method of a compiled pattern
        return [getattr(value, "__qualname__", None), inner(getattr(value, "__self__", None))]
    # A client or a logger has state that is no part of the rule.
    is_own = home in (None, kind.__module__)
    state = [kind.__call__ if callable(value) else None, getattr(value, "__dict__", None)]
    return [kind.__qualname__, inner(state) if is_own else None]


def _used_by(function: FunctionType) -> list[Any]:
    names = sorted(set(_names(function.__code__)) & function.__globals__.keys())
    cells = []
    for cell in function.__closure__ or ():
        try:
            cells.append(cell.cell_contents)
        except ValueError:  # not set yet
            cells.append(None)
    outside = {name: function.__globals__[name] for name in names}
    return [function.__defaults__, function.__kwdefaults__, cells, outside]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        yield from _names(constant) if isinstance(constant, CodeType) else ()


def _source(code: CodeType) -> Any:
    """The function's text, which is the same in every Python; else its byte code."""
    try:
        tree = ast.parse("".join(linecache.getlines(code.co_filename)))
    except SyntaxError:
        return _compiled(code)
    found = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Lambda | ast.FunctionDef)
        and getattr(node, "name", "<lambda>") == code.co_name
        and min(n.lineno for n in [node, *getattr(node, "decorator_list", ())])
        == code.co_firstlineno
    ]
    return ast.unparse(found[0]) if len(found) == 1 else _compiled(code)


def _compiled(code: CodeType) -> Any:
    constants = [_compiled(c) if isinstance(c, CodeType) else c for c in code.co_consts]
    return [code.co_code, code.co_names, _described(constants, ())]
