"""Our hooks in a coding agent's settings."""

import re
import shlex
from pathlib import Path
from typing import Any

from correctover_ibex._hooks.hosts import Host
from correctover_ibex._setup import codex
from correctover_ibex._setup.edits import Edit, text_in
from correctover_ibex._setup.json_file import JsonFile
from counterfoil_core import InputError

_HOST_TIMEOUT = 60
_OURS = re.compile(r"""correctover[-_]ibex['"]? hook """)
# Hosts run the call when a hook cannot start or is killed. They stop it on status 2 with a reason.
_OR_DENY = " || sh -c 'echo Stopped by the Counterfoil hook. >&2; exit 2'"
_SWITCHES = {
    "claude-code": (("disableAllHooks",), True),
    "gemini": (("hooksConfig", "enabled"), False),
}


def edits_for_agent(host: Host, settings: Path | None, command: list[str] | None) -> list[Edit]:
    """Make `command` the one hook of ours on each event. With None, take our hooks out."""
    usual = Path(host.folder(), host.settings_names[0]).absolute()
    path = settings or usual
    file = _read(host, path)
    before = file.get("hooks", kind=dict)
    changes = []
    if command:
        _refuse_if_switched_off(host, path, usual)
        line = shlex.join(command) + (" || true" if "--observe-only" in command else _OR_DENY)
        timeout = _HOST_TIMEOUT * (1000 if host.name == "gemini" else 1)
        group = {"hooks": [{"type": "command", "command": line, "timeout": timeout}]}
        changes = [f"+ hooks.{event}" for event in host.stages if _put(file, event, group)]
        changes += [f"  each runs: {line}"] if changes else []
    else:
        changes = [f"- hooks.{event}" for event in host.stages if _take_out(file, event)]
        if changes and not file.data["hooks"]:
            file.remove("hooks")
    edits = [Edit(path, file.text, changes)]
    if host.name == "codex":
        after = file.get("hooks", kind=dict)
        config = Path(host.folder(), "config.toml").absolute()
        edits.append(codex.edit_for_trust(config, path, before, after, is_ours))
    return edits


def is_ours(hook: object) -> bool:
    return isinstance(hook, dict) and bool(_OURS.search(str(hook.get("command"))))


def _read(host: Host, path: Path) -> JsonFile:
    return JsonFile(path, text_in(path), comments=host.name == "gemini")


def _refuse_if_switched_off(host: Host, *paths: Path) -> None:
    """The first of the files that has the switch decides."""
    if host.name not in _SWITCHES:
        return
    place, off = _SWITCHES[host.name]
    for path in paths:
        switch = _read(host, path).get(*place[:-1], kind=dict).get(place[-1])
        if switch is off:
            raise InputError(f"`{'.'.join(place)}` in {path} switches all hooks off; remove it")
        if switch is not None:
            return


def _places(file: JsonFile, event: str) -> list[tuple[int, int]]:
    return [
        (group, index)
        for group in range(len(file.get("hooks", event, kind=list)))
        for index, hook in enumerate(file.get("hooks", event, group, "hooks", kind=list))
        if is_ours(hook)
    ]


def _put(file: JsonFile, event: str, group: dict[str, Any]) -> bool:
    places, groups = _places(file, event), file.get("hooks", event, kind=list)
    if len(places) == 1 and groups[places[0][0]] == group:
        return False
    if len(places) == 1 and len(groups[places[0][0]]["hooks"]) == 1:
        file.set("hooks", event, places[0][0], to=group)
        return True
    _take_out(file, event)
    if "hooks" not in file.data:
        file.set("hooks", to={})
    if event not in file.data["hooks"]:
        file.set("hooks", event, to=[])
    file.set("hooks", event, len(file.data["hooks"][event]), to=group)
    return True


def _take_out(file: JsonFile, event: str) -> bool:
    places = _places(file, event)
    for group, index in reversed(places):
        file.remove("hooks", event, group, "hooks", index)
        if not file.data["hooks"][event][group]["hooks"]:
            file.remove("hooks", event, group)
    if places and not file.data["hooks"][event]:
        file.remove("hooks", event)
    return bool(places)
