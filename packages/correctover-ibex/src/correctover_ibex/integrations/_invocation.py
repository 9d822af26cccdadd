"""One call of a decorated function: plain, awaited or iterated."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from contextlib import aclosing, closing
from types import AsyncGeneratorType, CoroutineType, GeneratorType
from typing import Any

from correctover_ibex.integrations._call import Call
from correctover_ibex.integrations._delegation import Running
from correctover_ibex.integrations._gate import Gate, Reader
from correctover_ibex.integrations._reading import (
    Reading,
    Uncheckable,
    read_plainly,
)
from correctover_ibex.integrations._stop import Stop, ToolCallStopped

_MAX_ITEMS, _MAX_TEXT = 1_000_000, 32 << 20


class Invocation:
    """Holds what the function gave until it is checked.

    Nothing of it is in a local variable, which error trackers print, and the check runs outside
    any `except` block, so that no later exception is chained to the function's own.
    """

    _value: Any = None
    _error: BaseException | None = None
    _item: Any
    _items: list[Any]
    _text_held = 0

    def __init__(
        self,
        gate: Gate,
        call: Call,
        as_result: Callable[[str], Any] | None,
        turn: object = None,
        read: Reader | None = None,
    ) -> None:
        """`as_result` makes a return value of a notice. Without it, a stop raises."""
        self._gate, self._call, self._as_result = gate, call, as_result
        self._read = read
        self._body = Running(call.run, turn)
        self.is_stopped = call.stop is not None

    def refusal(self) -> Any:
        """What a call that may not run gives, or raises."""
        return self._deliver(self._call.stop)

    def call(
        self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        try:
            with self._body:
                self._value = function(*args, **kwargs)
        except BaseException as error:
            self._keep(error)
        if later := _LATER.get(type(self._value)):
            return later(self, self._value)
        return self._deliver(self._gate.finish(self._call, self._outcome(), self._read))

    async def wait(
        self, function: Callable[..., Awaitable[Any]], /, *args: Any, **kwargs: Any
    ) -> Any:
        try:
            with self._body:
                self._value = await function(*args, **kwargs)
        except BaseException as error:
            self._keep(error)
        if later := _LATER.get(type(self._value)):
            return later(self, self._value)
        return self._deliver(await self._gate.afinish(self._call, self._outcome(), self._read))

    def iterate(self, source: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        """Yield nothing until all is checked; when only observing, yield as the source does."""
        self._value, self._items = None, []
        try:
            with closing(self._returning(source)) as items:
                for self._item in items:
                    if not self._hold():
                        break
                    if self._gate.observe_only:
                        yield self._item
        except BaseException as error:
            self._keep(error)
        yield from self._held(self._gate.finish(self._call, self._whole(), self._read_items))
        return self._value

    async def aiterate(self, source: AsyncGenerator[Any, Any]) -> AsyncGenerator[Any, Any]:
        self._value, self._items = None, []
        try:
            async with aclosing(source):
                async for self._item in source:
                    if not self._hold():
                        break
                    if self._gate.observe_only:
                        yield self._item
        except BaseException as error:
            self._keep(error)
        for item in self._held(
            await self._gate.afinish(self._call, self._whole(), self._read_items)
        ):
            yield item

    def _returning(self, source: Generator[Any, Any, Any]) -> Generator[Any, Any, None]:
        self._value = yield from source

    def _hold(self) -> bool:
        """Keep the latest item, and say whether to go on."""
        if self._is_full():
            return self._gate.observe_only
        self._items.append(self._item)
        if isinstance(self._item, str | bytes):
            self._text_held += len(self._item)
        return True

    def _is_full(self) -> bool:
        return len(self._items) > _MAX_ITEMS or self._text_held > _MAX_TEXT

    def _whole(self) -> Any:
        # A credential may be split between two pieces.
        for empty in ("", b""):
            if self._items and all(isinstance(item, type(empty)) for item in self._items):
                return empty.join(self._items)
        return self._items

    def _read_items(self, whole: Any) -> Reading:
        if self._is_full():
            limits = f"{_MAX_ITEMS:,} items or {_MAX_TEXT >> 20} MiB"
            raise Uncheckable(f"the tool yielded more than {limits}")
        if self._error is not None:
            reading = read_plainly(self._error)
            return Reading(reading.output, True, (*reading.attached, whole))
        return Reading(whole, attached=() if self._value is None else (self._value,))

    def _held(self, stop: Stop | None) -> list[Any]:
        if stop is not None:
            self._value = None
            return [self._deliver(stop)]
        self._deliver(None)
        if self._call.is_redacted:
            return self._call.output if isinstance(self._call.output, list) else [self._call.output]
        return [] if self._gate.observe_only else self._items

    def _keep(self, error: BaseException) -> None:
        self._value, self._error = None, self._gate.failure(self._call, error)

    def _outcome(self) -> Any:
        return self._value if self._error is None else self._error

    def _deliver(self, stop: Stop | None) -> Any:
        if stop is not None and self._as_result is not None:
            return self._as_result(stop.notice)
        if self._error is not None and (stop is None or stop.harmless):
            raise self._error
        if stop is not None:
            raise ToolCallStopped(stop.notice, stop.result, stop.permit)
        return self._call.output if self._call.is_redacted else self._value


# What a function may return in place of its result, and how to get at the result.
_LATER: dict[type, Callable[[Invocation, Any], Any]] = {
    CoroutineType: lambda invocation, pending: invocation.wait(lambda: pending),
    GeneratorType: Invocation.iterate,
    AsyncGeneratorType: Invocation.aiterate,
}
