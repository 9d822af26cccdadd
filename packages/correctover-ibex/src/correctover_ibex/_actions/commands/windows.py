"""PowerShell and `cmd`, whose plain commands read as Bash. The rest is held as unreadable."""

import binascii
import re
from itertools import pairwise

SHELLS = frozenset({"pwsh", "powershell", "cmd"})
REMOVERS = frozenset({"remove-item", "ri", "rd", "rmdir", "del", "erase"})
_UNREADABLE = "'"
_TAKES_A_VALUE = r"(?i)[-/](?:ex|ep|w|o|inp|if|v|conf|settings)"
_HOME = r"(?i)\$env:(?:userprofile|home)\b|%userprofile%|\$home\b"


def script_of(arguments: list[str], stdin: str | None) -> str | None:
    """What such a shell is given to run, with paths as Bash spells them. None for a file."""
    script = _given(arguments)
    script = stdin if script in ("", "-") else script
    return script and re.sub(_HOME, "$HOME", script).replace("\\", "/")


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
        return _UNREADABLE
