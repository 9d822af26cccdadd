"""The data in a printed Python value, which is how many tools return one."""

import ast
import re
from typing import Any

from correctover_ibex._reading.json_text import MAX_DEPTH, NOT_JSON

_TOKEN = (
    r"""\s*+(?:(?P<text>b?(?:'(?:[^'\\\n]++|\\.)*+'|"(?:[^"\\\n]++|\\.)*+"))"""
    r"|(?P<number>-?\d++(?:\.\d++)?(?:e[+-]?\d++)?)|(?P<name>-?[A-Za-z_][\w.]*+[(=]?)"
    r"|(?P<opaque><(?:[^<>\n]++|<[^<>\n]*+>)*+>|\.\.\.)|(?P<mark>\S))"
)
_NAMES = {"True": True, "False": False, "None": None, "nan": None, "inf": None, "-inf": None}
_CLOSERS = {"{": "}", "[": "]", "(": ")"}


class _Parser:
    """Knows what `repr` writes for containers, and for calls such as `Decimal('1.5')`."""

    def __init__(self, text: str) -> None:
        self._matches = re.finditer(_TOKEN, text)
        self.kind = self.token = ""
        self._advance()

    def _advance(self) -> str:
        taken, match = self.token, next(self._matches, None)
        self.kind = str(match.lastgroup) if match else ""
        self.token = match[self.kind] if match else ""
        return taken

    def value(self, depth: int = 0) -> Any:
        kind, token = self.kind, self._advance()
        if kind == "text":
            if "\\" not in token:
                return token.removeprefix("b")[1:-1]
            text = ast.literal_eval(token)
            return text if isinstance(text, str) else text.decode("utf-8", "backslashreplace")
        if kind == "number":
            return int(token) if token.lstrip("-").isdigit() else float(token)
        if kind == "opaque":  # an enum prints as `<Status.FAILED: 'failed'>`
            member = re.fullmatch(r"<[\w.]+: '([^']*)'>", token)
            return member[1] if member else token
        if token in _NAMES:
            return _NAMES[token]
        if kind == "name" and token[-1] not in "(=" and token not in ("true", "false", "null"):
            return token  # such as `datetime.timezone.utc`
        if depth > MAX_DEPTH:
            raise ValueError
        return self._members(_CLOSERS[token[-1:]], kind == "name", depth + 1)

    def _members(self, closer: str, is_call: bool, depth: int) -> Any:
        items: list[Any] = []
        named: dict[str, Any] = {}
        while self.token != closer:
            if is_call and self.kind == "name" and self.token.endswith("="):
                name = self._advance()[:-1]
                named[name] = self.value(depth)
            else:
                items.append(self.value(depth))
                if closer == "}" and self.token == ":":
                    self._advance()
                    name = str(items.pop())
                    named[name] = self.value(depth)
            is_spaced = is_call and self.token.endswith("=")  # as in pydantic's `str()`
            if self.token != closer and not is_spaced and self._advance() != ",":
                raise ValueError
        self._advance()
        if items and named:
            return [*items, named]
        if is_call and len(items) == 1:
            return items[0]
        return named or items or ({} if closer == "}" else [])


def parse_printed(text: bytes) -> Any:
    """NOT_JSON if the text is no printed value."""
    try:
        source = text.decode().strip()
        parser = _Parser(f"Model({source})" if re.match(r"\w+=", source) else source)
        data = parser.value()
    except (ValueError, KeyError, SyntaxError):
        return NOT_JSON
    return data if not parser.token and isinstance(data, (dict, list)) else NOT_JSON
