"""A server's entry with a URL, as one that starts the proxy, and back again."""

import re
from itertools import pairwise
from typing import Any

from counterfoil_core.network import is_local

Entry = dict[str, Any]

_CREDENTIAL = re.compile(r"(?i)authorization|key|token")


def obstacle(entry: Entry) -> str | None:
    """Why the server might stop working behind the proxy."""
    url, headers = entry.get("url"), entry.get("headers", {})
    is_known = isinstance(headers, dict) and isinstance(entry.get("env", {}), dict)
    if not (isinstance(url, str) and is_known) or "args" in entry:
        return "its entry is of an unknown kind"
    if entry.get("type", "http") != "http" or url.rstrip("/").endswith("/sse"):
        return "it does not speak Streamable HTTP"
    if "?" in url or "@" in url:
        return "its URL may hold a secret, which must not be on a command line"
    has_credential = any(map(_CREDENTIAL.search, headers))
    if entry.keys() & {"auth", "oauth"} or not (has_credential or is_local(url)):
        return "the host may have to log in to it, and the proxy can only send a header"
    return None


def through(command: list[str], entry: Entry) -> Entry:
    """The headers' values go by the environment, since they are secrets."""
    rest = dict(entry)
    words, variables = [*command, "--url", rest.pop("url")], dict(rest.get("env", {}))
    for number, (name, value) in enumerate(rest.pop("headers", {}).items(), 1):
        variables[variable := f"COUNTERFOIL_HEADER_{number}"] = value
        words += ["--header-from", f"{name}={variable}"]
    rest |= {"type": "stdio"} if "type" in rest else {}
    return (
        rest | {"command": words[0], "args": words[1:]} | ({"env": variables} if variables else {})
    )


def direct(entry: Entry) -> Entry:
    """The entry that `through` was given."""
    rest = {name: value for name, value in entry.items() if name not in ("command", "args")}
    variables = dict(rest.pop("env", {}))
    for option, value in pairwise(entry["args"]):
        if option == "--url":
            rest["url"] = value
        elif option == "--header-from":
            name, _, variable = value.partition("=")
            rest.setdefault("headers", {})[name] = variables.pop(variable, f"${{env:{variable}}}")
    rest |= {"type": "http"} if "type" in rest else {}
    return rest | ({"env": variables} if variables else {})
