"""The proxy in front of each MCP server that a host's settings start."""

import os
import sys
from itertools import pairwise
from pathlib import Path

from correctover_ibex._setup.edits import Edit, text_in
from correctover_ibex._setup.json_file import JsonFile
from counterfoil_core import InputError

MCP_HOSTS = ("claude-desktop", "cursor", "mcp")
LAUNCH = ("-E", "-P", "-m", "correctover_ibex")
"""Without -E and -P, a file in the agent's project could stand in for one of our modules."""
_LISTS = ("mcpServers", "servers")


def edits_for_servers(host: str, settings: Path | None, command: list[str] | None) -> list[Edit]:
    """Start each server through `command`. With None, start each directly again."""
    path = settings or _usual_settings(host)
    file = JsonFile(path, text_in(path), comments=True, last_commas=True)
    servers = [(group, name) for group in _LISTS for name in file.get(group, kind=dict)]
    if command and not servers:
        raise InputError(f"{path} names no MCP server; add one, or give the file with --settings")
    if command and not any(file.get(*server, "command", kind=str) for server in servers):
        raise InputError(f"each server in {path} is reached by URL; see `proxy --url` for those")
    edit = Edit(path, file.text)
    for group, name in servers:
        program = file.get(group, name, "command", kind=str)
        if not program:
            edit.warnings += [f"{name} is reached by URL, and is not guarded"] if command else []
            continue
        now = [program, *file.get(group, name, "args", kind=list)]
        own = _unwrapped(now)
        if _is_proxy(own):  # its options are the user's, and may be stricter than ours
            edit.warnings.append(f"{name} has a proxy that setup did not add, and is left alone")
            continue
        wanted = [*command, "--name", name, "--", *own] if command else own
        if wanted != now:
            file.set(group, name, "command", to=wanted[0])
            if wanted[1:]:
                file.set(group, name, "args", to=wanted[1:])
            else:
                file.remove(group, name, "args")
            how = "through the proxy" if command else "directly"
            edit.changes.append(f"~ {group}.{name} starts {how}")
    edit.text = file.text
    return [edit]


def _is_proxy(words: list[str]) -> bool:
    return any(
        str(word).endswith(("correctover-ibex", "correctover_ibex")) and following == "proxy"
        for word, following in pairwise(words)
    )


def _unwrapped(words: list[str]) -> list[str]:
    end = words.index("--") if "--" in words[:-1] else 0
    is_ours = words[1 : len(LAUNCH) + 2] == [*LAUNCH, "proxy"]
    return words[end + 1 :] if end and is_ours else words


def _usual_settings(host: str) -> Path:
    if host == "cursor":
        return Path.home() / ".cursor" / "mcp.json"
    if host == "mcp":
        raise InputError("`setup mcp` needs --settings FILE, the file that lists the servers")
    folders = {"darwin": "~/Library/Application Support", "win32": os.environ.get("APPDATA", "~")}
    folder = Path(folders.get(sys.platform, "~/.config")).expanduser()
    return folder / "Claude" / "claude_desktop_config.json"
