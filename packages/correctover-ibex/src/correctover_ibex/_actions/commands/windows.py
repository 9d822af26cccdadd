"""PowerShell and `cmd`, respelled as Bash. What that cannot say is held as unreadable."""

import binascii
import re
from itertools import pairwise

from correctover_ibex._actions.commands.powershell import UNREADABLE, as_bash

SHELLS = frozenset({"pwsh", "powershell", "cmd"})
REMOVERS = frozenset({"remove-item", "ri", "rd", "rmdir", "del", "erase"})
_MAX_LENGTH = 1 << 20
_TAKES_A_VALUE = r"(?i)[-/](?:ex|ep|w|o|inp|if|v|conf|settings)"
# What may stand before one of cmd's commands.
_CONDITION = r'if +(?:not +)?(?:exist|defined|errorlevel) +(?:"[^"\n]*"|[^\s&|(]+) +'
_LEADING = rf"(?im)(^|[&|(]) *(?:@|call +|{_CONDITION})+"


def script_of(program: str, arguments: list[str], stdin: str | None) -> str | None:
    """What such a shell is given to run, with paths as Bash spells them. None for a file."""
    script = _given(arguments)
    script = stdin if script in ("", "-") else script
    if not script or len(script) > _MAX_LENGTH:
        return script and UNREADABLE
    if program != "cmd":
        return as_bash(script)
    script = re.sub(r"(?i)%userprofile%", "$HOME", script).replace("\\", "/").replace("^", "")
    return re.sub(_LEADING, r"\1 ", script)


def _given(words: list[str]) -> str | None:
    """An option may be cut short, as `-c` is."""
    for index, (before, word) in enumerate(pairwise(["", *words])):
        option, rest = word.lower().lstrip("-/"), words[index + 1 :]
        if option == word.lower():
            if not re.match(_TAKES_A_VALUE, before):
                return None if option.endswith(".ps1") else " ".join([word, *rest])
        elif "command".startswith(option) or option in ("k", "cwa", "commandwithargs"):
            return " ".join(rest)
        elif "file".startswith(option):
            return None
        elif "encodedcommand".startswith(option) or option == "ec":
            return _decoded("".join(rest[:1]))
    return ""


def _decoded(text: str) -> str:
    try:
        return binascii.a2b_base64(text, strict_mode=True).decode("utf-16-le")
    except ValueError:
        return UNREADABLE
