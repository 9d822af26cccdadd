"""What a coding agent may not change: our policy, key, ledger, state, code and hook settings."""

import os
import re
from argparse import Namespace
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

import correctover_ibex
import counterfoil_core
from correctover_ibex._actions.action import Action, finding
from correctover_ibex._actions.commands.shell import Step
from correctover_ibex._hooks.hosts import HOSTS
from correctover_ibex._hooks.touches import Touch, only_reads, touched_by_script, touched_by_tool
from correctover_ibex._launch import our_commands
from correctover_ibex._model.verdict import Finding
from correctover_ibex._rules.calls import PROTECTED_PATH
from correctover_ibex._state_folder import default_state_folder

KEY, SETTINGS = "signing key", "hook settings"
_SYSTEM_SETTINGS = ("/etc/claude-code", "/etc/codex", "/etc/gemini-cli")
_LEDGER_FILES = ("", ".checkpoint", ".witnessed", ".tree", ".lock")
_WILDCARD = r"[*?\[]"
_LONGEST_NAME = 255
_OWN_FOLDER = ".counterfoil"
# `hook` would let the agent forge a prompt, and `accept` takes a changed tool on trust.
_COMMANDS_FOR_PEOPLE = ("setup", "hook", "accept")

_Parts = tuple[str, ...]


class _Kept(NamedTuple):
    what: str
    parts: _Parts
    """A file, or a folder with all that is in it."""


def own_paths(options: Namespace) -> dict[str, str]:
    """The files and folders that a command's options name, with the words for what each is."""
    paths = {
        str(default_state_folder()): "state",
        options.state: "state",
        options.keep_content: "kept content",
        options.policy: "policy",
        options.key_file: KEY,
    }
    if options.ledger and "://" not in options.ledger:
        paths |= {options.ledger + end: "ledger" for end in _LEDGER_FILES}
    return {path: what for path, what in paths.items() if path}


def own_secrets(key_file: str | None) -> list[str]:
    """The signing key as a pattern, if it is a bare seed: that looks like any digest to a rule."""
    secret = os.environ.get("COUNTERFOIL_SIGNING_KEY", "")
    if key_file and os.path.isfile(key_file):
        with open(key_file, encoding="utf-8-sig") as file:
            secret = file.read()
    return re.findall(r"\A\s*([\w-]{43,64})=?\s*\Z", secret)


class Protection:
    """`paths` gives each file or folder of ours, with the words for what it is."""

    def __init__(self, paths: Mapping[str, str], cwd: str) -> None:
        self._cwd = cwd
        self._settings = {host.folder_name: host.settings_names for host in HOSTS.values()}
        kept = dict.fromkeys(_SYSTEM_SETTINGS, SETTINGS)
        kept |= {package.__path__[0]: "code" for package in (correctover_ibex, counterfoil_core)}
        paths = {os.path.expanduser(f"~/{_OWN_FOLDER}/signing.key"): KEY, **paths}
        for host in HOSTS.values():
            for name in host.settings_names:
                kept[os.path.join(host.folder(), name)] = SETTINGS
                if os.path.islink(local := os.path.join(cwd, host.folder_name, name)):
                    kept[local] = SETTINGS
        self._kept = [
            _Kept(what, parts) for path, what in (kept | paths).items() for parts in _of(path)
        ]
        # To name a folder that is ours alone is to name what is in it. A project's is not.
        projects = _of(cwd) | _of(os.path.expanduser("~"))
        self._folders = [
            _Kept(what, parts)
            for path, what in paths.items()
            for parts in _of(os.path.dirname(os.path.abspath(path)))
            if what in (KEY, "policy", "ledger")
            and not any(parts == other[: len(parts)] for other in projects)
        ]

    def against(self, tool: str, arguments: Any) -> list[Finding]:
        """A finding if the call would change something of ours, or give the key away."""
        what = self._reached_by(Action(tool, arguments))
        return [finding(PROTECTED_PATH, detail=f"It reaches the {what}.")] if what else []

    def _reached_by(self, action: Action) -> str | None:
        scripts = action.scripts
        if any(map(_is_for_people, action.steps())):
            return SETTINGS
        touches: set[Touch] = set()
        if scripts:
            text = "\n".join(str(value) for _, _, value in action.leaves)
            touches = {touch for script in scripts for touch in touched_by_script(script, text)}
        if not action.traits.is_shell:  # an editor's `command` may be `create`, beside a path
            touches.update(touched_by_tool(action))
        return min((what for touch in touches for what in self._reached(touch)), default=None)

    def _reached(self, touch: Touch) -> Iterator[str]:
        path = os.path.expanduser(os.path.expandvars(touch.path.replace("\0", "")))
        if len(path) > _LONGEST_NAME and os.sep not in path:
            return
        for parts in _of(os.path.join(self._cwd, path)):
            for what, kept in self._kept:
                if (touch.how != "read" or what == KEY) and _meets(parts, kept, touch.how):
                    yield what
            for what, folder in self._folders:
                if parts == folder and (touch.how != "read" or what == KEY):
                    yield what
            # A wildcard reaches only what is there.
            is_settings = touch.how != "read" and self._is_settings(parts)
            if is_settings and (not re.search(_WILDCARD, path) or self._finds_settings(path)):
                yield SETTINGS

    def _finds_settings(self, pattern: str) -> bool:
        from glob import iglob

        found = iglob(pattern, root_dir=self._cwd)
        return any(self._is_settings(p) for one in found for p in _of(os.path.join(self._cwd, one)))

    def _is_settings(self, parts: _Parts) -> bool:
        """A host reads these in any project, and they can switch the user's hooks off."""
        parent, last = ("", "", *parts)[-2:]
        return _OWN_FOLDER in parts or any(
            _fits(last, folder) or (_fits(parent, folder) and any(_fits(last, n) for n in names))
            for folder, names in self._settings.items()
        )


def _of(path: str) -> set[_Parts]:
    """A path as written and with links followed, in one case: many file systems ignore it."""
    forms = os.path.abspath(path), os.path.realpath(path)
    return {tuple(filter(None, form.casefold().split(os.sep))) for form in forms}


def _meets(parts: _Parts, kept: _Parts, how: str) -> bool:
    if "**" in parts:
        start = parts.index("**")
        above = all(map(_fits, parts[:start], kept))
        return above and (start >= len(kept) or _fits(parts[-1], kept[-1]))
    return all(map(_fits, parts, kept)) and (len(parts) >= len(kept) or how == "clear")


def _fits(pattern: str, name: str) -> bool:
    if pattern == name or not re.search(_WILDCARD, pattern):
        return pattern == name
    return fnmatchcase(name, pattern) and (pattern[0] == "." or name[0] != ".")


def _is_for_people(step: Step) -> bool:
    if only_reads(step) or {"--help", "-h", "--dry-run"} & {*step.arguments[-1:]}:
        return False
    return not our_commands([step.program, *step.arguments]).isdisjoint(_COMMANDS_FOR_PEOPLE)
