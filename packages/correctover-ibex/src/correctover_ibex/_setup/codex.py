"""Codex's `config.toml`: the trust in our hooks, and the ways by which it passes them by.

It skips a hook until the file holds its digest, under a key that counts its position.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from correctover_ibex._launch import is_ours, launch, names_our_hook, unwrapped
from correctover_ibex._setup.edits import Edit, text_in
from counterfoil_core import InputError, content_id

# What the model types into a terminal that it has opened reaches no hook.
_TERMINALS = "unified_exec_tty"
_MARK = f"# correctover-ibex setup switched features.{_TERMINALS} off."
# Codex takes `unified_exec = false` from this file alone, and only root can write it.
_REQUIREMENTS = Path("/etc/codex/requirements.toml")

Hooks = dict[str, Any]


def edit_of_config(path: Path, hooks_path: Path, before: Hooks, after: Hooks) -> Edit:
    """`before` and `after` are the hooks in the file at `hooks_path`."""
    old, new = dict(_keyed(hooks_path, before)), dict(_keyed(hooks_path, after))
    edit = Edit(path, text_in(path))
    try:
        config = tomlkit.parse(edit.text)
        others = _state(config).keys() - old.keys()
        _renew_trust(config, edit, old, new)
        is_guarded = any(map(is_ours, new.values())) or _has_hooks_elsewhere(others)
        _relay_servers(config, edit, is_guarded)
        text = _without_terminals(config, edit) if is_guarded else _with_terminals(config, edit)
    except (TOMLKitError, AttributeError, TypeError) as error:
        raise InputError(f"{path} is not Codex's TOML: {error}; nothing was changed") from None
    if is_guarded and not re.search(r"(?m)^[^#]*\bunified_exec *= *false", _requirements()):
        edit.warnings.append(
            "Codex shows no hook what a command prints while it is still running; to make it wait "
            f"for each command, put `features.unified_exec = false` in {_REQUIREMENTS}"
        )
    if edit.changes:
        newline = "\r\n" if "\r\n" in edit.text else "\n"
        edit.text = re.sub(r"\r?\n", newline, text.rstrip() + "\n")
    return edit


def _state(config: Any) -> dict[str, Any]:
    return dict(config.unwrap().get("hooks", {}).get("state", {}))


def _renew_trust(config: Any, edit: Edit, old: Hooks, new: Hooks) -> None:
    """Trust our hooks as they stand in `new`, and keep what was decided about the others."""
    state, ours = _state(config), {key: hook for key, hook in new.items() if is_ours(hook)}
    others = zip(
        (key for key, hook in old.items() if not is_ours(hook)),
        (key for key in new if key not in ours),
        strict=True,
    )
    wanted = {now: state[then] for then, now in others if then in state}
    wanted |= {key: {"trusted_hash": _digest(key, hook)} for key, hook in ours.items()}
    for key in old | new:
        if state.get(key) != wanted.get(key):
            _set_trust(config, key, wanted.get(key))
            edit.changes.append(f'{"+" if key in wanted else "-"} hooks.state."{key}"')


def _has_hooks_elsewhere(keys: set[str]) -> bool:
    """As when a project's hooks are taken out, and the user's stay."""
    files = {Path(key.rsplit(":", 3)[0]) for key in keys}
    return any(names_our_hook(text_in(f)) for f in files if f.suffix == ".json" and f.is_file())


def _requirements() -> str:
    try:
        return text_in(_REQUIREMENTS)
    except OSError:
        return ""


def _relay_servers(config: Any, edit: Edit, is_guarded: bool) -> None:
    for name, server in config.get("mcp_servers", {}).items():
        entry = server.unwrap()
        if "command" not in entry or entry.keys() & {"environment_id", "experimental_environment"}:
            if is_guarded:
                edit.warnings.append(f"{name} runs elsewhere, so its failures reach no hook")
            continue
        now = [entry["command"], *entry.get("args", ())]
        own = unwrapped("relay", now)
        if (wanted := launch("relay", "--", *own) if is_guarded else own) != now:
            server["command"] = wanted[0]
            if wanted[1:]:
                server["args"] = wanted[1:]
            else:
                del server["args"]
            how = "through a relay that shows the hooks its failures" if is_guarded else "directly"
            edit.changes.append(f"~ mcp_servers.{name} starts {how}")


def _keyed(path: Path, hooks: Hooks) -> Iterator[tuple[str, Any]]:
    for event in ("UserPromptSubmit", "PreToolUse", "PostToolUse"):
        name = re.sub(r"\B(?=[A-Z])", "_", event).lower()
        for position, group in enumerate(hooks.get(event, ())):
            for index, hook in enumerate(group.get("hooks", ())):
                # Codex follows links in its folder's path only where CODEX_HOME names it.
                for file in dict.fromkeys((path, path.parent.resolve() / path.name)):
                    yield f"{file}:{name}:{position}:{index}", hook


def _digest(key: str, hook: dict[str, Any]) -> str:
    return content_id({"event_name": key.rsplit(":", 3)[1], "hooks": [{**hook, "async": False}]})


def _set_trust(config: Any, key: str, trust: dict[str, Any] | None) -> None:
    if "hooks" not in config:
        config["hooks"] = tomlkit.table(is_super_table=True)
    if "state" not in config["hooks"]:
        config["hooks"]["state"] = {}
    if trust is not None:
        config["hooks"]["state"][key] = trust
        return
    del config["hooks"]["state"][key]
    if not config["hooks"].get("state"):
        config["hooks"].pop("state", None)
    if not config.get("hooks"):
        config.pop("hooks", None)


def _without_terminals(config: Any, edit: Edit) -> str:
    features = config.get("features", {})
    if features.get("hooks") is False:
        raise InputError(f"`features.hooks` in {edit.path} switches all hooks off; remove it")
    if features.get(_TERMINALS):
        edit.warnings.append(f"with features.{_TERMINALS}, typed commands are not checked")
    elif _TERMINALS not in features:
        if "features" not in config:
            config["features"] = {}
        config["features"][_TERMINALS] = False
        edit.changes.append(f"+ features.{_TERMINALS} = false")
        return f"{_MARK}\n{tomlkit.dumps(config)}"
    return tomlkit.dumps(config)


def _with_terminals(config: Any, edit: Edit) -> str:
    if _MARK in edit.text and _TERMINALS in config.get("features", ()):
        del config["features"][_TERMINALS]
        if not config.get("features"):
            config.pop("features", None)
        edit.changes.append(f"- features.{_TERMINALS}")
    return re.sub(rf"{re.escape(_MARK)}\r?\n", "", tomlkit.dumps(config))
