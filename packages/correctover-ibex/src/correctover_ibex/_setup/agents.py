"""Our hooks in a coding agent's settings."""

from pathlib import Path
from typing import Any

from correctover_ibex._hooks.hosts import Gemini, Host
from correctover_ibex._launch import hook_line, is_ours, names_our_hook
from correctover_ibex._setup import codex
from correctover_ibex._setup.edits import Edit, text_in
from correctover_ibex._setup.json_file import JsonFile
from counterfoil_core import InputError

_HOST_TIMEOUT = 60
_SWITCHES = {
    "claude-code": (("disableAllHooks",), True),
    "gemini": (("hooksConfig", "enabled"), False),
}
_MANIFEST = '{"name": "counterfoil", "version": "1"}\n'


def edits_for_agent(host: Host, settings: Path | None, options: list[str] | None) -> list[Edit]:
    """Give each event one hook of ours, with these options. With None, take our hooks out."""
    usual = Path(host.folder(), host.settings_names[0]).absolute()
    path, line = settings or usual, options and hook_line(host.name, options)
    file = _read(host, path)
    before = file.get("hooks", kind=dict)
    if line:
        _refuse_if_switched_off(host, path, usual)
    edits = [_edit_of_hooks(host, file, line or None)]
    if line and edits[0].changes:
        edits[0].changes.append(f"  each runs: {line}")
    if host.name == "codex":
        after = file.get("hooks", kind=dict)
        edits.append(codex.edit_of_config(usual.with_name("config.toml"), path, before, after))
    if isinstance(host, Gemini) and path == usual:
        edits += _edits_of_extension(host, usual.parent / host.extension, line or None)
    return edits


def _edit_of_hooks(host: Host, file: JsonFile, line: str | None) -> Edit:
    if line:
        timeout = _HOST_TIMEOUT * (1000 if host.name == "gemini" else 1)
        group = {"hooks": [{"type": "command", "command": line, "timeout": timeout}]}
        changes = [f"+ hooks.{event}" for event in host.stages if _put(file, event, group)]
    else:
        changes = [f"- hooks.{event}" for event in host.stages if _take_out(file, event)]
        if changes and not file.data["hooks"]:
            file.remove("hooks")
    return Edit(file.path, file.text, changes)


def _edits_of_extension(host: Gemini, folder: Path, line: str | None) -> list[Edit]:
    """The same hooks again. Where both copies apply, Gemini CLI runs one."""
    hooks = _edit_of_hooks(host, _read(host, folder / "hooks" / "hooks.json"), line)
    manifest = Edit(folder / "gemini-extension.json", _MANIFEST if line else "")
    if manifest.text != text_in(manifest.path):
        manifest.changes.append(f"{'+' if line else '-'} an extension, for folders not trusted")
    hooks.owns_folder = manifest.owns_folder = True
    return [hooks, manifest]


def _read(host: Host, path: Path) -> JsonFile:
    return JsonFile(path, text_in(path), comments=host.name == "gemini")


def _refuse_if_switched_off(host: Host, *paths: Path) -> None:
    """The first of the files that has the switch decides."""
    if host.name not in _SWITCHES:
        return
    for path in paths:
        if any(map(names_our_hook, _read(host, path).get("hooksConfig", "disabled", kind=list))):
            raise InputError(f"`hooksConfig.disabled` in {path} switches our hook off; remove it")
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
