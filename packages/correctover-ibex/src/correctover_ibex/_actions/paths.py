"""Paths that an argument gives in another form: as a `file:` URL, or inside a patch."""

import re

from correctover_ibex._actions.words import unquoted
from correctover_ibex._patterns.lazy import lazy_pattern

_PATCHED = lazy_pattern(r"(?m)^[ \t]*(?:\*\*\* (?:\w+ File|Move to): |\+\+\+ (?:b/)?)([^\t\r\n]+)")


def path_in_url(text: str) -> str | None:
    return unquoted(re.sub(r"^//[^/]*", "", text[5:])) if text[:5].lower() == "file:" else None


def paths_in_patch(text: str) -> list[str]:
    """The files that a unified diff, or a patch in Codex's form, writes."""
    paths = (path.strip() for path in _PATCHED.findall(text))
    return [path for path in paths if path != "/dev/null"]
