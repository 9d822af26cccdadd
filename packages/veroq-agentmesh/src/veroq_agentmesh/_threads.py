"""The async forms run the blocking ones on a worker thread, so that each is written once."""

from collections.abc import Callable
from functools import partial
from typing import ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


async def in_thread(
    function: Callable[_Arguments, _Result], *args: _Arguments.args, **kwargs: _Arguments.kwargs
) -> _Result:
    """Await `function` under asyncio or trio. If the caller is cancelled, the call runs on."""
    from anyio import to_thread

    return await to_thread.run_sync(partial(function, *args, **kwargs), abandon_on_cancel=True)
