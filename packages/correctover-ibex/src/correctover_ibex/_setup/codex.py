"""Codex skips a hook until `config.toml` holds its digest, under a key that counts its position."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from correctover_ibex._setup.edits import Edit, text_in
from counterfoil_core import InputError, content_id

# What the model types into a terminal that it has opened reaches no hook.
_TERMINALS = "unified_exec_tty"
_MARK = f"# correctover-ibex setup switched features.{_TERMINALS} off."

Hooks = dict[str, Any]


def edit_for_trust(
    path: Path, hooks_path: Path, before: Hooks, after: Hooks, is_ours: Callable[[object], bool]
) -> Edit:
    """Trust our hooks as they stand in `after`, and keep what was decided about the others."""
    old, new = dict(_keyed(hooks_path, before)), dict(_keyed(hooks_path, after))
    ours = {key: hook for key, hook in new.items() if is_ours(hook)}
    edit = Edit(path, text_in(path))
    try:
        config = tomlkit.parse(edit.text)
        state = config.unwrap().get("hooks", {}).get("state", {})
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
        text = _without_terminals(config, edit) if ours else _with_terminals(config, edit)
    except (TOMLKitError, AttributeError, TypeError) as error:
        raise InputError(f"{path} is not Codex's TOML: {error}; nothing was changed") from None
    if edit.changes:
        newline = "\r\n" if "\r\n" in edit.text else "\n"
        edit.text = re.sub(r"\r?\n", newline, text.rstrip() + "\n")
    return edit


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
