"""One thing that a tool said, as text and as the data that the text spells."""

import re
from typing import Any

from msgspec import Struct

from correctover_ibex._patterns.keywords import candidates_in
from correctover_ibex._patterns.lazy import lazy_pattern
from correctover_ibex._patterns.sets import LONG
from correctover_ibex._reading.json_text import NOT_JSON, Fault, Flaw, parse_json, thinned
from correctover_ibex._reading.output import encoded, json_text
from correctover_ibex._reading.places import ROOT, WHOLE, line_and_column

_OPENING = lazy_pattern(
    rb'(?:\xef\xbb\xbf|)\s*+(?=[\[{<"(]|\w{1,64}+[(=]|\Z)'  # which spares most texts the rest
    rb'(?:(?P<object>(?:\[\s*+)*+\{\s*+"|\[\s*+"[^"\n]*+"\s*+,\s*+")'
    rb"|(?P<value>[\[{])|(?P<xml><\?xml\s|<[\w:.-]++[^<>]*?\sxmlns[:=])|(?P<tag><[a-zA-Z])"
    rb'|(?P<quoted>"\[?\{\\")|(?P<call>(?:CompletedProcess|CallToolResult|ToolMessage|TextContent'
    rb"|OrderedDict|defaultdict)\(|\((?:\{|\d++, )'|(?:\w{1,64}+=None )?content=\[)"
    rb"|(?P<empty>\Z))"
)
_PRINTED = rb"\s*+(?:[\[(]*+(?:\{[\d'\"]|[\w.]++\()|\[[\[(]|\(\d|\w++=)"


class Part(Struct):
    """`path` leads from the output to the part."""

    path: str
    text: bytes
    data: Any = NOT_JSON
    form: str | None = None
    """What the text opens like: object, value, xml, tag or empty; or printed, for Python."""
    flaw: Flaw | None = None
    is_whole: bool = False
    """The data holds all that the text does."""
    _candidates: int | None = None

    def candidates(self) -> int | None:
        """The patterns whose keywords a short text has, which one pass finds for every check."""
        if self._candidates is None and len(self.text) <= LONG:
            self._candidates = candidates_in(self.text)
        return self._candidates

    @property
    def value(self) -> Any:
        """The data, or else the text."""
        return self.text.decode() if self.data is NOT_JSON else self.data

    def place(self, offset: int | None = None) -> str:
        if self.path != ROOT:
            return self.path
        return WHOLE if offset is None else line_and_column(self.text, offset)


def part_of(path: str, value: Any, thin: bool = False) -> Part:
    """A part from text, UTF-8 bytes or data. With `thin`, a long list may lose its middle."""
    if isinstance(value, (dict, list)):
        return Part(path, json_text(value), value, "object", None, True)
    if type(value) is not bytes:
        value = encoded(value) if isinstance(value, str) else json_text(value)
    if not (opening := _OPENING.match(value)):
        return Part(path, value)
    form = opening.lastgroup
    if form in ("xml", "tag", "empty"):
        return Part(path, value, NOT_JSON, form)
    if thin and (short := thinned(value)) is not value:
        data, flaw = parse_json(short)
        if flaw is None:
            return Part(path, value, data, form)
    data, flaw = parse_json(value)
    if form == "quoted":
        return part_of(path, data, thin) if isinstance(data, str) else Part(path, value)
    if flaw and data is NOT_JSON and flaw.fault is not Fault.TOO_DEEP and _may_be_printed(value):
        from correctover_ibex._reading.printed import parse_printed

        if (data := parse_printed(value)) is not NOT_JSON:
            return Part(path, value, data, "printed")
    return Part(path, value, data, form, flaw, flaw is None)


def _may_be_printed(text: bytes) -> bool:
    return (b"'" in text or b"(" in text[:2]) and re.match(_PRINTED, text) is not None
