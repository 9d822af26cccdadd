"""Python's own patterns, compiled on first use: a process that checks one call needs few."""

import re
from typing import Any, AnyStr, cast


class _Lazy:
    def __init__(self, pattern: Any, flags: int) -> None:
        self._given = pattern, flags

    def __getattr__(self, name: str) -> Any:
        vars(self)[name] = member = getattr(re.compile(*self._given), name)
        return member


def lazy_pattern(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """It has a pattern's methods, but cannot be given to the functions of `re`."""
    return cast(re.Pattern[AnyStr], _Lazy(pattern, flags))
