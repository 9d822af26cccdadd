"""The words in the name of a tool or a field."""

import re
from functools import lru_cache

from correctover_ibex._patterns.lazy import lazy_pattern

_WORD = lazy_pattern(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\x00-\u303f]+")


@lru_cache(maxsize=4096)
def words_of(name: str) -> tuple[str, ...]:
    """The lower-case words of a name in any spelling: `getUserID` has get, user and id."""
    return tuple(word.lower() for word in _WORD.findall(name))


@lru_cache(maxsize=4096)
def bare_name(name: str) -> str:
    """A tool's name without its server's: `mcp__github__get_issue` is `get_issue`.

    A lone verb keeps what stands before it, since `logs.get` says more than `get`.
    """
    if name.startswith("mcp__"):
        return name.split("__", 2)[-1] or name
    last = re.split(r"__|[./:]", name)[-1]
    return last if len(words_of(last)) > 1 else name.removeprefix("mcp_")


@lru_cache(maxsize=4096)
def words_of_tool(name: str) -> tuple[str, ...]:
    return words_of(bare_name(name))
