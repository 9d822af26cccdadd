"""A gate around any function."""

import functools
import re
import sys
from collections.abc import AsyncIterator, Callable, Collection, Generator
from contextlib import aclosing
from typing import Any, Literal, TypeVar, Unpack, overload

from correctover_ibex._verifier import CorrectoverIbexVerifier
from correctover_ibex.integrations._gate import Gate, GateOptions
from correctover_ibex.integrations._invocation import Invocation
from counterfoil_core import InputError

_T = TypeVar("_T")
_TakesACall = Callable[[tuple[Any, ...], dict[str, Any]], _T]
_F = TypeVar("_F", bound=Callable[..., Any])
# What frameworks pass to a tool beside the model's arguments. Matched in an annotation's text.
_CONTEXT = re.compile(
    r"\b(?:RunContext(?:Wrapper)?|ToolContext|ToolRuntime|RunnableConfig)\b"
    r"|\b(?:google\.adk|mcp|fastmcp)\.[\w.]*Context\b"
)


@overload
def verified(function: _F, /) -> _F: ...
@overload
def verified(
    verifier: CorrectoverIbexVerifier | None = None,
    /,
    *,
    name: str | None = None,
    ignore: Collection[str] = (),
    on_stop: Literal["raise", "return"] = "raise",
    **options: Unpack[GateOptions],
) -> Callable[[_F], _F]: ...
def verified(
    verifier: Any = None,
    /,
    *,
    name: str | None = None,
    ignore: Collection[str] = (),
    on_stop: Literal["raise", "return"] = "raise",
    **options: Unpack[GateOptions],
) -> Any:
    """Authorize and check each call of a function, which keeps its signature.

    A stopped call or result raises ToolCallStopped or, with `on_stop="return"`, becomes the notice
    for the model. `name` is the tool's name in the policy and in receipts. `ignore` lists
    parameters that are no part of the action, such as a connection.
    """
    if on_stop not in ("raise", "return"):
        raise InputError('on_stop must be "raise" or "return"')
    is_bare = callable(verifier)
    gate = Gate(None if is_bare else verifier, **options)

    def decorate(function: Callable[..., Any]) -> Any:
        tool_name = name or getattr(function, "__name__", type(function).__name__)
        wrapper = _wrapper(
            function, gate, tool_name, _binder(function, ignore), on_stop == "return"
        )
        return functools.wraps(function)(wrapper)

    return decorate(verifier) if is_bare else decorate


def _binder(function: Callable[..., Any], ignore: Collection[str]) -> _TakesACall[dict[str, Any]]:
    """Names a call's arguments, so that passing one by position gives the same action."""
    import inspect  # slow to import, and a hook decorates nothing

    parameters = inspect.signature(function).parameters.values()
    if unknown := set(ignore) - {parameter.name for parameter in parameters}:
        raise InputError(f"ignore: the function has no parameter {min(unknown)!r}")
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    ignored = {*ignore, *{"self", "cls"}.intersection(names[:1])}
    ignored |= {p.name for p in parameters if _is_context(function, p.annotation)}
    ignored |= {"tool_context"}.intersection(p.name for p in parameters)  # ADK goes by the name

    def arguments_of(args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        if not args and not ignored:
            return kwargs
        arguments = dict(zip(names, args, strict=False), **kwargs)
        if len(args) > len(names):
            arguments["*"] = list(args[len(names) :])
        for key in ignored:
            arguments.pop(key, None)
        return arguments

    return arguments_of


def _is_context(function: Callable[..., Any], annotation: object) -> bool:
    """An annotation may be text, and then a bare `Context` may be anyone's class."""
    name = re.split(r"\W", annotation)[0] if isinstance(annotation, str) else ""
    meant = getattr(function, "__globals__", {}).get(name)
    return bool(_CONTEXT.search(f"{annotation} {meant if isinstance(meant, type) else ''}"))


def _as_mcp_error(notice: str) -> dict[str, Any]:
    return {"content": [{"type": "text", "text": notice}], "is_error": True}


def _wrapper(
    function: Callable[..., Any],
    gate: Gate,
    name: str,
    arguments_of: _TakesACall[dict[str, Any]],
    returns_notice: bool,
) -> Callable[..., Any]:
    """A function of the same kind, since frameworks choose how to call a tool by its kind."""
    import inspect

    as_text = str if returns_notice else None

    def begin(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Invocation:
        return Invocation(gate, gate.begin(name, arguments_of(args, kwargs)), as_text)

    async def abegin(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Invocation:
        # The Claude Agent SDK gives a tool its arguments as one dict, and takes only MCP's result.
        if "claude_agent_sdk" in sys.modules and not kwargs and [*map(type, args)] == [dict]:
            call = await gate.abegin(name, args[0])
            return Invocation(gate, call, _as_mcp_error if returns_notice else None)
        return Invocation(gate, await gate.abegin(name, arguments_of(args, kwargs)), as_text)

    def plain(*args: Any, **kwargs: Any) -> Any:
        one = begin(args, kwargs)
        return one.refusal() if one.is_stopped else one.call(function, args, kwargs)

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        one = await abegin(args, kwargs)
        return one.refusal() if one.is_stopped else await one.wait(function, *args, **kwargs)

    def generator(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        one = begin(args, kwargs)
        if one.is_stopped:
            yield one.refusal()
            return None
        return (yield from one.iterate(function(*args, **kwargs)))

    async def async_generator(*args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        one = await abegin(args, kwargs)
        if one.is_stopped:
            yield one.refusal()
            return
        async with aclosing(one.aiterate(function(*args, **kwargs))) as items:
            async for item in items:
                yield item

    for is_kind, wrapper in (
        (inspect.iscoroutinefunction, coroutine),
        (inspect.isgeneratorfunction, generator),
        (inspect.isasyncgenfunction, async_generator),
    ):
        if is_kind(function) or is_kind(type(function).__call__):
            return wrapper
    return plain
