"""The proxy in front of each MCP server that a host's settings start."""

import os
import sys
from pathlib import Path

from correctover_ibex._launch import is_launch, launch, our_commands, unwrapped
from correctover_ibex._setup import remote
from correctover_ibex._setup.edits import Edit, text_in
from correctover_ibex._setup.json_file import JsonFile
from counterfoil_core import InputError

MCP_HOSTS = ("claude-desktop", "cursor", "mcp")
_LISTS = ("mcpServers", "servers")


def edits_for_servers(host: str, settings: Path | None, options: list[str] | None) -> list[Edit]:
    """Reach each server through the proxy, with these options. With None, directly again."""
    path = settings or _usual_settings(host)
    file = JsonFile(path, text_in(path), comments=True, last_commas=True)
    servers = [(group, name) for group in _LISTS for name in file.get(group, kind=dict)]
    if options and not servers:
        raise InputError(f"{path} names no MCP server; add one, or give the file with --settings")
    edit, unguarded = Edit(path, file.text), []
    for group, name in servers:
        now = file.get(group, name, kind=dict)
        words = [
            file.get(group, name, "command", kind=str),
            *file.get(group, name, "args", kind=list),
        ]
        wanted = own = _without_proxy(now, words)
        # Its options are the user's, and may be stricter than ours.
        if "proxy" in our_commands(_words_of(own)):
            edit.warnings.append(f"{name} has a proxy that setup did not add, and is left alone")
        elif options:
            proxy = launch("proxy", *options, "--run", host, "--name", name)
            if own.get("command"):
                wanted = _starting(own, [*proxy, "--", *_words_of(own)])
            elif why := remote.obstacle(own):
                unguarded.append(f"{name} is reached by URL, and is not guarded: {why}")
            else:
                wanted = remote.through(proxy, own)
        if wanted != now:
            for key in [key for key, value in wanted.items() if now.get(key) != value]:
                file.set(group, name, key, to=wanted[key])
            for key in now.keys() - wanted.keys():
                file.remove(group, name, key)
            how = "through the proxy" if options else "directly"
            edit.changes.append(f"~ {group}.{name} starts {how}")
    if unguarded and len(unguarded) == len(servers):
        raise InputError(f"{'; '.join(unguarded)}; see `proxy --url`")
    edit.text, edit.warnings = file.text, edit.warnings + unguarded
    return [edit]


def _without_proxy(entry: remote.Entry, words: list[str]) -> remote.Entry:
    if (own := unwrapped("proxy", words)) != words:
        return _starting(entry, own)
    return remote.direct(entry) if is_launch("proxy", words) and "--url" in words else entry


def _words_of(entry: remote.Entry) -> list[str]:
    return [entry.get("command", ""), *entry.get("args", ())]


def _starting(entry: remote.Entry, words: list[str]) -> remote.Entry:
    started = entry | {"command": words[0], "args": words[1:]}
    return {key: value for key, value in started.items() if value or key != "args"}


def _usual_settings(host: str) -> Path:
    if host == "cursor":
        return Path.home() / ".cursor" / "mcp.json"
    if host == "mcp":
        raise InputError("`setup mcp` needs --settings FILE, the file that lists the servers")
    folders = {"darwin": "~/Library/Application Support", "win32": os.environ.get("APPDATA", "~")}
    folder = Path(folders.get(sys.platform, "~/.config")).expanduser()
    return folder / "Claude" / "claude_desktop_config.json"
