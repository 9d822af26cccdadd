"""PowerShell as Bash that starts the same programs: each bracket becomes a substitution."""

import re
import shlex

from correctover_ibex._patterns.lazy import lazy_pattern

UNREADABLE = "'"
"""A line that no shell can parse."""
_MAX_NESTING = 20
_EXPRESSION = r"\$\((?:[^()]|\([^()]*+\))*+\)"
_TOKEN = lazy_pattern(
    rf"""(?sx) (?P<blank> [ \t\r,]+ | `\r?\n | <\#.*?(?:\#>|\Z) | \#[^\n]* )
    | @'\r?\n (?P<here> .*? ) (?:\n'@|\Z) | ' (?P<literal> (?:[^']|'')*+ ) '
    | @"\r?\n (?P<document> .*? ) (?:\n"@|\Z) | " (?P<text> (?:{_EXPRESSION}|[^"`]|`.|"")*+ ) "
    | (?P<open> [$@]?\( | @?\{{ ) | (?P<close> [)}}] )
    | (?P<end> (?:&&|\|\|?)\s* | [;\n] ) | (?P<redirect> [\d*]?>>?(?:&\d)? ) | (?P<call> & )
    | (?P<word> (?: `[^\r\n] | \$\{{[\w:]+\}} | (?![$@]\()[^\s'"(){{}};|&,>`] )++ )"""
)
_ASSIGNMENT = lazy_pattern(
    r"(?i)(?:\[[\w.\[\]]{1,80}\])?\$?([\w:.\[\]-]{1,80})\s*[-+*/]?=\s*|\$(\w+) +in\s+|return\s"
)
_IN_TEXT = lazy_pattern(rf"(?s)(`.|{_EXPRESSION}|\$\(|\$\{{[\w:]+\}}|\$(?:\w+:)?\w+)")
_OPENS_A_VALUE = lazy_pattern(
    r"""(?i)[$'"(\[@{!-]|(?:if|else|elseif|foreach|for|while|switch|try|catch|finally)\b(?!-)"""
)
# Any other method of .NET may touch a file, download or run something.
_HARMLESS = lazy_pattern(
    r"(?i).*(?:\.|::)(?:(?:to|is|trim|pad|index|join|combine|parse|match|contains)\w*|split"
    r"|get(?!response|stream|\w*async)\w*|(?:starts|ends)with|substring|round|exists)"
    r"|.*\.(?:replace|add(?:days|hours|minutes|seconds)?)"
)
# Typographic quotes and dashes, which are syntax too, and code or a name that is worked out.
_UNREAD = lazy_pattern(
    r"(?i)[\u2018-\u201e]|\s[\u2013-\u2015]\w|(?<![\w-])(?:iex\b|invoke-expression|(?<!&)& *\()"
)
_VARIABLES = {"home": "$HOME", "env:home": "$HOME", "env:userprofile": "$HOME", "pwd": "$PWD"}
_VARIABLES |= {"env:windir": "C:/Windows", "env:systemroot": "C:/Windows", "null": "/dev/null"}
_ALIASES = dict.fromkeys(["set-location", "sl", "chdir", "push-location"], "cd")
_ALIASES |= dict.fromkeys(["get-content", "gc", "type"], "cat")
_ALIASES |= dict.fromkeys(["start-process", "saps", "start"], "command")
_ALIASES |= dict.fromkeys(["get-childitem", "gci", "dir"], "ls") | {"write-output": "echo"}


def as_bash(script: str) -> str:
    """With a last line that cannot be parsed, if a part was not understood."""
    reader = _Reader(script.replace("\\", "/"), 0)
    bash = reader.statements("")
    return bash if reader.is_whole else f"{bash}\n{UNREADABLE}"


class _Reader:
    def __init__(self, script: str, depth: int) -> None:
        self._script, self._at, self._depth = script, 0, depth
        self.is_whole = not _UNREAD.search(script)

    def statements(self, closer: str) -> str:
        """Up to the bracket that closes them, which is taken too."""
        lines, joint = [], ""
        self._depth += 1
        while self._depth <= _MAX_NESTING:
            line, last = self._statement()
            lines += [joint, line] if line else []
            if last is None or last.lastgroup == "close":
                self.is_whole &= (last[0] if last else "") == closer
                break
            if line:
                joint = last[0].strip() or ";"
        else:
            self.is_whole, self._at = False, len(self._script)
        self._depth -= 1
        return " ".join(lines) or ":"

    def _statement(self) -> tuple[str, re.Match[str] | None]:
        """One command, and the token that ends it."""
        line, said, is_called = "", "", False
        while token := _TOKEN.match(self._script, self._at):
            kind = token.lastgroup
            if not line and (assigned := _ASSIGNMENT.match(self._script, self._at)):
                return self._assignment(assigned)
            self._at = token.end()
            if kind in ("end", "close"):
                return line, token
            if kind == "blank":
                line += " " if line else ""
                said = ""
            elif kind == "call" or (not line and token[0] == "."):
                is_called = True
            elif not line and token[0].lower() in _ALIASES:
                line = _ALIASES[token[0].lower()]
            else:
                is_value = not is_called or token[0] == "{"
                if not line and is_value and _OPENS_A_VALUE.match(token[0]):
                    line = "echo "
                line += self._piece(token, said)
                said = (said + token[0])[-200:]
        self.is_whole &= self._at == len(self._script)
        self._at = len(self._script)
        return line, None

    def _assignment(self, assigned: re.Match[str]) -> tuple[str, re.Match[str] | None]:
        self._at, self._depth = assigned.end(), self._depth + 1
        self.is_whole &= self._depth <= _MAX_NESTING
        lines, last = [], None
        while self._depth <= _MAX_NESTING:
            line, last = self._statement()
            lines.append(line or ":")
            if last is None or last[0].strip() != "|":
                break
        self._depth -= 1
        return f"{_name_of(assigned[1] or assigned[2] or '')}=$( {' | '.join(lines)} )", last

    def _piece(self, token: re.Match[str], before: str) -> str:
        kind = str(token.lastgroup)
        if kind in ("literal", "here"):
            return shlex.quote(token[kind].replace("''", "'"))
        if kind == "redirect":
            return f" {token[0].lstrip('*')} "
        if kind != "open":
            return "".join(map(self._expanded, filter(None, _IN_TEXT.split(token[kind])))) or "''"
        if token[0].endswith("{"):  # a block runs, and is no argument
            return f' <<<"$( {self.statements("}")} )" '
        is_method = token[0] == "(" and re.search(r"\.|::", before)
        self.is_whole &= not is_method or bool(_HARMLESS.fullmatch(before))
        return f'{"" if is_method or token[0] == "$(" else " "}"$( {self.statements(")")} )"'

    def _expanded(self, piece: str) -> str:
        if piece.startswith("$("):
            inner = _Reader(piece[2:], self._depth)
            bash = inner.statements(")")
            self.is_whole &= inner.is_whole
            return f'"$( {bash} )"'
        if piece[0] == "$" and _IN_TEXT.fullmatch(piece):
            name = piece.strip("${}").lower()
            return f'"{_VARIABLES.get(name) or f"${{{_name_of(name)}}}"}"'
        text = {"`n": "\n", "`t": "\t"}.get(piece, piece.removeprefix("`"))
        return "'{}'".format(text.replace("'", "'\"'\"'"))


def _name_of(variable: str) -> str:
    return "v_" + re.sub(r"[^a-z0-9]", "_", variable.lower())
