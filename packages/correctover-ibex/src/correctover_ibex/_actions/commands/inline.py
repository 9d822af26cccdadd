"""Code that is given to an interpreter: the commands that it spells out in a literal."""

import re
from collections.abc import Iterator
from itertools import pairwise

from correctover_ibex._patterns.lazy import lazy_pattern

_INTERPRETER = lazy_pattern(
    r"(?:python|pypy|perl|ruby|php|lua)[\d.]*|node|deno|bun|pwsh|powershell"
)
_LITERAL = r"""(?:"([^"\n]{0,4096})"|'([^'\n]{0,4096})')"""
_STARTS = r"\b(?:system|popen|Popen|run|call|check_call|check_output|execSync|shell_exec)\(\s*"
_COMMAND = lazy_pattern(_STARTS + _LITERAL)
_WORDS = lazy_pattern(_STARTS + r"\[([^\]\n]{0,4096})\]")
_REMOVAL = lazy_pattern(
    r"\b(?:rmtree|rmSync|rmdirSync|rm_rf|remove_tree)\(\s*(?:[\w.]+\()?" + _LITERAL + r"\)?\s*[,)]"
)
_DOWNLOAD = lazy_pattern(
    r"\b(?:exec|eval)\([^\n]{0,200}?\b(?:urlopen|(?:requests|httpx)\.get|fetch)\("
)


def is_interpreter(program: str) -> bool:
    return _INTERPRETER.fullmatch(program) is not None


def code_of(arguments: list[str], stdin: str | None) -> str:
    given = pairwise(arguments)
    code = (word for option, word in given if re.fullmatch(r"-[a-zA-Z]?[ceEr]|--eval", option))
    return next(code, stdin or "")


def commands_in(code: str) -> Iterator[list[str]]:
    for double, single in _COMMAND.findall(code):
        yield ["sh", "-c", double or single]
    for words in _WORDS.findall(code):
        yield [double or single for double, single in re.findall(_LITERAL, words)]
    for double, single in _REMOVAL.findall(code):
        yield ["rm", "-r", double or single]


def runs_a_download(code: str) -> bool:
    return _DOWNLOAD.search(code) is not None
