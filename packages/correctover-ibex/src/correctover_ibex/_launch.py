"""The command lines that start this program, and how they are known again."""

import re
import shlex
import sys
from collections.abc import Iterable
from itertools import pairwise

# Without -E and -P, a file in the agent's project could stand in for one of our modules.
_FLAGS = ["-E", "-P", "-m", "correctover_ibex"]
_HOOK = re.compile(r"""correctover[-_]ibex['"]? hook """)
# Hosts run the call when a hook cannot start or is killed. They stop it on status 2 with a reason.
_OR_DENY = " || sh -c 'echo Stopped by the Counterfoil hook. >&2; exit 2'"


def launch(*arguments: str) -> list[str]:
    return [sys.executable, *_FLAGS, *arguments]


def hook_line(host: str, options: list[str]) -> str:
    ending = " || true" if "--observe-only" in options else _OR_DENY
    return shlex.join(launch("hook", host, *options)) + ending


def names_our_hook(text: object) -> bool:
    return bool(_HOOK.search(str(text)))


def is_ours(hook: object) -> bool:
    return isinstance(hook, dict) and names_our_hook(hook.get("command"))


def our_commands(words: Iterable[object]) -> set[str]:
    """Each word that follows our program's name in a command line, however it is started."""
    ours = ("correctover-ibex", "correctover_ibex")
    return {str(after) for word, after in pairwise(words) if str(word).endswith(ours)}


def is_launch(command: str, words: list[str]) -> bool:
    """Whether `launch(command, ...)` made these words, in whichever Python."""
    return words[1 : len(_FLAGS) + 2] == [*_FLAGS, command]


def unwrapped(command: str, words: list[str]) -> list[str]:
    """A server's own command line, if one of ours stands in front of it."""
    is_wrapped = is_launch(command, words) and "--" in words[:-1]
    return words[words.index("--") + 1 :] if is_wrapped else words
