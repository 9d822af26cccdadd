"""A gate around any function."""

import functools
import inspect
import re
from collections.abc import AsyncIterator, Callable, Collection, Generator
from contextlib import aclosing
from typing import Any, Literal, TypeVar, Unpack, overload

from correctover_ibex import CorrectoverIbexVerifier
from correctover_ibex.integrations._gate import Gate, GateOptions
from correctover_ibex.integrations._run import Run
from counterfoil_core import InputError

_T = TypeVar("_T")
_TakesACall = Callable[[tuple[Any, ...], dict[str, Any]], _T]
_F = TypeVar("_F", bound=Callable[..., Any])
# What frameworks pass to a tool beside the model's arguments. Matched in an annotation's text.
_CONTEXT = re.compile(r"\b(?:RunContextWrapper|ToolContext|ToolRuntime|RunnableConfig)\b")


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
    """Check each call of a function, which keeps its signature: `@verified(verifier)`.

    A stopped result raises ToolCallStopped or, with `on_stop="return"`, becomes the notice for
    the model. `name` is the tool's name in the policy and in receipts. `ignore` lists parameters
    that are no part of the action, such as a connection.
    """
    if on_stop not in ("raise", "return"):
        raise InputError('on_stop must be "raise" or "return"')
    is_bare = callable(verifier)
    gate = Gate(None if is_bare else verifier, **options)

    def decorate(function: Callable[..., Any]) -> Any:
        tool_name = name or getattr(function, "__name__", type(function).__name__)
        arguments_of = _binder(function, ignore)

        def begin(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Run:
            call = gate.begin(tool_name, arguments_of(args, kwargs))
            return Run(gate, call, on_stop == "return")

        return functools.wraps(function)(_of_the_same_kind(function, begin))

    return decorate(verifier) if is_bare else decorate


def _binder(function: Callable[..., Any], ignore: Collection[str]) -> _TakesACall[dict[str, Any]]:
    """Names a call's arguments, so that passing one by position gives the same action."""
    parameters = inspect.signature(function).parameters.values()
    if unknown := set(ignore) - {parameter.name for parameter in parameters}:
        raise InputError(f"ignore: the function has no parameter {min(unknown)!r}")
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    ignored = {*ignore, *{"self", "cls"}.intersection(names[:1])}
    ignored |= {p.name for p in parameters if _CONTEXT.search(str(p.annotation))}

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


def _of_the_same_kind(function: Callable[..., Any], begin: _TakesACall[Run]) -> Callable[..., Any]:
    """Frameworks choose how to call a tool by the kind of its function."""

    def plain(*args: Any, **kwargs: Any) -> Any:
        return begin(args, kwargs).call(function, args, kwargs)

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        return await begin(args, kwargs).wait(function(*args, **kwargs))

    def generator(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        return (yield from begin(args, kwargs).iterate(function(*args, **kwargs)))

    async def async_generator(*args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        async with aclosing(begin(args, kwargs).aiterate(function(*args, **kwargs))) as items:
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
