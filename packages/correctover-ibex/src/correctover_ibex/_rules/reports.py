"""Tells an error that a tool reports from one that it only quotes."""

import re
from functools import cached_property
from itertools import islice

from correctover_ibex._output import json_text
from correctover_ibex._rules.call import Call
from correctover_ibex._rules.markers import MAX_EXCUSES
from correctover_ibex._rules.patterns import Pattern, holds, spans
from correctover_ibex._rules.places import line_and_column
from correctover_ibex._rules.roles import Role, command_of, words_of
from correctover_ibex._rules.rule import Rule, Scope
from correctover_ibex._rules.structure import open_fence

MAX_BRIEF_BYTES = 400
_MAX_PAGE_BYTES = 16_000
_REACH = 400
_ESCAPE, _RETURN = 0x1B, 0x0D
_STYLING = re.compile(rb"\x1b\[[0-9;]{0,30}[mK]|\r(?=\n)")
# A search hit, a numbered line, a diff, a quotation, a comment or a statement of code.
_QUOTATION = re.compile(
    rb"\s*\d+(?:\t|[:|] {2}|\xe2\x86\x92)|\d+[:-]\s*\D|[\w./-]+\.\w+[:-]\d+[:-](?:\t| {2}|[^\s\d])"
    rb"|[+>] |[+-](?:\t| {2})|\s*(?:#|//|\*) "
    rb"|\s*(?:raise|throw|return|def|if|assert|except|catch|echo|print\w*|log\w*\.\w+)[ (]"
)
_HARMLESS = re.compile(
    rb"(?i)\b(?:warn(?:ing)?\b|deprecat|retrying|falling back|skipping|ignor(?:ed|ing)\b"
    rb"|as expected|expected (?:error|exception|failure)|correctly|non-?fatal)"
)
_SUCCESS = re.compile(
    rb"(?i)(?:^|[^n] |\n)succe(?:ssfully|eded)|\A\W*(?:success|ok\b|pass|done|created|sent|saved"
    rb"|updated|added|fixed|resolved|closed|no (?:\w+ ){0,2}(?:results?|match|errors?|issues?))"
    rb"|\b(?:no|0|zero|without) (?:errors?|failures?|failed)"
)
_PROGRAM = re.compile(rb"(?:\S*/)?([\w.+-]+): ")


def without_styling(text: bytes) -> bytes:
    """The text without colours and carriage returns; the same object if it has neither."""
    return _STYLING.sub(b"", text) if _ESCAPE in text or _RETURN in text else text


class _Message:
    def __init__(self, call: Call, text: bytes) -> None:
        self.call = call
        self.text = text
        self.role = call.role
        self.short = len(text) <= MAX_BRIEF_BYTES and text.strip().count(b"\n") < 3

    @cached_property
    def asked(self) -> bytes:
        return json_text(self.call.request.tool_input)

    @cached_property
    def indent(self) -> int:
        return len(self.text) - len(self.text.lstrip())

    def admits(self, scope: Scope) -> bool:
        """Whether a match in this scope could count at all."""
        if scope is Scope.BRIEF:
            return self.short and self.role is not Role.PRINTS and not _SUCCESS.search(self.text)
        if scope is Scope.PAGE:
            if self.role is Role.QUOTES:
                return b"http" in self.asked and "search" not in words_of(
                    self.call.request.tool_name
                )
            return self.role is not Role.PRINTS
        if scope is Scope.LINE and self.role is Role.PRINTS:
            # `cat` cannot say "Error:", but the code behind a tool that reads logs can.
            return self.short and command_of(self.call.request.tool_input) is None
        return scope is not Scope.ANYWHERE

    def counts(self, rule: Rule, scope: Scope, start: int, end: int) -> bool:
        text = self.text
        before = text[max(start - _REACH, 0) : start].rpartition(b"\n")[2]
        line = before + text[start : start + _REACH].partition(b"\n")[0]
        line_start = start - len(before)
        if holds(rule.unless, line):
            return False
        if scope is Scope.PAGE:
            return len(text) <= _MAX_PAGE_BYTES or b"<title" in text[start:end].lower()
        if _QUOTATION.match(line) or self._was_asked_for(line):
            return False
        if scope is Scope.BRIEF:
            return not _HARMLESS.search(line)
        if scope is Scope.PROGRAM:
            return self._is_running(line) and not _HARMLESS.search(line)
        if _HARMLESS.search(before):
            return False
        return self._is_own(scope, line_start, line)

    def _was_asked_for(self, line: bytes) -> bool:
        return len(line) > 8 and line.strip() in self.asked

    def _is_running(self, line: bytes) -> bool:
        program = _PROGRAM.match(line)
        ran = self.role is Role.RUNS or command_of(self.call.request.tool_input) is not None
        return ran and program is not None and program[1] in self.asked

    def _is_own(self, scope: Scope, start: int, line: bytes) -> bool:
        """Whether the tool itself wrote this line, to judge by its role and the line's place."""
        opens = start <= self.indent
        if self.role is Role.RUNS:
            return True
        if self.role is Role.ACTS:
            return opens or open_fence(self.text[max(start - 20_000, 0) : start]) is None
        if self.role is Role.PRINTS:
            if scope is Scope.SHELL:
                return opens or len(self.text) - start - len(line) < 3
            return opens and line.lstrip().startswith((b"Error", b"Failed"))
        return opens or (self.short and self.role is Role.FETCHES)


def check(call: Call, text: bytes, path: str | None, hits: list[Pattern]) -> None:
    """Raise each rule that has a match which counts."""
    message = _Message(call, text)
    raised = None
    for rule, scope, pattern in hits:
        if rule is raised or not message.admits(scope):
            continue
        shift = message.indent if scope is Scope.BRIEF else 0
        searched = text.strip() if scope is Scope.BRIEF else text
        for start, end in islice(spans(pattern, searched), MAX_EXCUSES):
            if message.counts(rule, scope, start + shift, end + shift):
                call.flag(rule, path or line_and_column(text, start + shift))
                raised = rule
                break
