"""Is a part whole, well formed and legible?"""

import re

from correctover_ibex._engine.call import Call, Hit
from correctover_ibex._model.rule import Rule
from correctover_ibex._patterns.single import holds
from correctover_ibex._reading.json_text import NOT_JSON, Fault, Flaw, parse_json
from correctover_ibex._reading.names import words_of, words_of_tool
from correctover_ibex._reading.part import Part
from correctover_ibex._reading.places import ROOT, line_and_column, member
from correctover_ibex._reading.roles import files_named
from correctover_ibex._rules import structure as rules

_ALWAYS = {
    Fault.DUPLICATE_KEY: rules.DUPLICATE_KEY,
    Fault.NON_FINITE: rules.NON_FINITE,
    Fault.TOO_DEEP: rules.TOO_DEEP,
}
_NOTICE = rb"(?i)truncated|clipped|omitted|elided"
_WINDOW_WORDS = {"limit", "offset", "head", "tail", "lines", "line", "range", "length", "bytes"}
_HTML = rb"(?i)\s*<(?:html|head|body|div|p|span|table|ul|a|h\d|script|meta|br|img)\b"
_XML_ENDS_EARLY = {3, 5, 6, 20}  # expat: no element found, unclosed token, character or CDATA
_FENCE = rb"(````*+)([^`\n]*+)(`?)"
_MIN_RUN, _MIN_REPEATS, _MAX_PERIOD, _PROBE = 400, 20, 1024, 24
_LETTER = rb"[A-Za-z\xc3-\xe1\xe3-\xed]"
# A data URL, or the start of a PNG, JPEG, GIF, BMP, RIFF, PDF or ZIP file.
_PICTURE = r"base64,|(?:\A|[^\w+/])(?:iVBORw0K|/9j/|R0lGOD|Qk[0-3]|UklGR|JVBERi|UEsDB)"


def _is_excerpt(call: Call) -> bool:
    """Parts of files are returned as they are, so their syntax is not the tool's."""
    if call.role == "prints":
        return True
    return (
        call.role in ("searches", "reads_files")
        and "search" not in words_of_tool(call.request.tool_name)
        and any(_WINDOW_WORDS.intersection(words_of(key)) for key in call.arguments)
    )


def check_syntax(call: Call, part: Part, is_file: bool = False) -> list[Hit]:
    """What is wrong with a part that looks like JSON or XML."""
    if part.flaw:
        rule, where = _json_fault(call, part, part.flaw), part.place(part.flaw.offset)
    elif part.form in ("xml", "tag") and (fault := _broken_xml(call, part)):
        rule, where = fault[0], fault[1] if part.path == ROOT else part.path
    else:
        return []
    # Whatever else is wrong with a file is its author's doing.
    is_cut = rule in (rules.JSON_CUT, rules.XML_CUT) and not part.text.endswith(b"\n")
    return [Hit(rule, where)] if rule and (is_cut or not is_file) else []


def _json_fault(call: Call, part: Part, flaw: Flaw) -> Rule | None:
    text, is_certain = part.text, part.form == "object"
    if flaw.fault in _ALWAYS:
        return _ALWAYS[flaw.fault]
    if _is_excerpt(call) or re.search(_NOTICE, text[-200:]):
        return None
    if flaw.fault is Fault.CUT_OFF:
        return rules.JSON_CUT if is_certain or (part.form == "value" and b"," in text) else None
    if flaw.fault is Fault.TRAILING_TEXT:
        return rules.JSON_TRAILING if is_certain else None
    # JSON with comments is a format, and a file of settings may have trailing commas too.
    is_file = call.role in ("searches", "reads_files") and files_named(call.request.tool_input)
    is_relaxed = re.search(rb"\s/[/*]", text) or (is_file and flaw.fault is Fault.TRAILING_COMMA)
    return rules.JSON_INVALID if is_certain and not is_relaxed else None


class _EntityDeclared(Exception):
    pass


def _refuse_entity(*_: object) -> None:
    raise _EntityDeclared


def _xml_fault(text: bytes) -> tuple[Rule, str] | None:
    from xml.parsers import expat

    parser = expat.ParserCreate("utf-8")
    parser.EntityDeclHandler = _refuse_entity
    try:
        parser.Parse(text.strip(), True)
    except _EntityDeclared:
        return rules.XML_ENTITY, f"line {parser.CurrentLineNumber}"
    except expat.ExpatError as error:
        rule = rules.XML_CUT if error.code in _XML_ENDS_EARLY else rules.XML_INVALID
        return rule, f"line {error.lineno}, column {error.offset + 1}"
    return None


def _broken_xml(call: Call, part: Part) -> tuple[Rule, str] | None:
    text = part.text
    if re.match(_HTML, text) or not (fault := _xml_fault(text)):
        return None
    # Without a declaration, tags may be only markers in prose; nested tags are a document.
    nested = re.match(rb"\s*+<[^<>]++>\s*+<[a-zA-Z]", text)
    closed = re.match(rb"(?s)\s*<([\w:.-]++)[^<>]*+>.*</\1>", text[: 1 << 20])
    is_broken = part.form == "xml" or (nested and not closed and b"</" in text)
    return fault if is_broken and not _is_excerpt(call) else None


def check_fence(call: Call, text: bytes, path: str | None) -> list[Hit]:
    # Search hits and files are cut anywhere, or quote whatever their author wrote.
    if call.role in ("prints", "searches", "reads_files"):
        return []
    opened: re.Match[bytes] | None = None
    for fence in re.finditer(_FENCE, text):
        before = text[max(fence.start() - 4, 0) : fence.start()].rpartition(b"\n")[2]
        if before.strip() or len(before) > 3 or fence[3]:
            continue
        if opened is None:
            opened = fence
        elif len(fence[1]) >= len(opened[1]) and not fence[2].strip():
            opened = None
    return [Hit(rules.OPEN_FENCE, path or line_and_column(text, opened.start()))] if opened else []


def check_repetition(call: Call, text: bytes, path: str | None) -> list[Hit]:
    if len(text) >= _MIN_RUN:
        for end in (len(text), len(text) * 3 // 4):
            if (start := _repetition(text, end)) is not None and not _is_picture(text, start):
                hit = Hit(rules.REPETITION, path or line_and_column(text, start))
                return [] if call.role == "prints" else [hit]
    return []


def _repetition(text: bytes, end: int) -> int | None:
    """The offset of a runaway repetition that reaches `end`."""
    probe = text[end - _PROBE : end]
    longest = _MAX_PERIOD if end > _MAX_PERIOD * _MIN_REPEATS else end // _MIN_REPEATS
    earlier = text.rfind(probe, end - _PROBE - longest, end - 1)
    if earlier < 0:
        return None
    period = end - _PROBE - earlier
    start = end - max(period * _MIN_REPEATS, _MIN_RUN)
    if start < 0 or text[start : end - period] != text[start + period : end]:
        return None
    return start if re.compile(_LETTER).search(text, end - period - 2, end) else None


def _is_picture(text: bytes, offset: int) -> bool:
    """A blank picture repeats itself, and so does its base64."""
    word = max(text.rfind(b" ", 0, offset), 0)
    return holds(_PICTURE, text[word:offset])


def check_format(call: Call, part: Part) -> list[Hit]:
    wanted, text, where = call.policy.settings.structure_rules, part.text, part.place()
    hits = []
    if wanted.format == "json" and parse_json(text)[0] is NOT_JSON:
        hits.append(Hit(rules.WRONG_FORMAT, where, "JSON"))
    if wanted.format == "xml" and _xml_fault(text):
        hits.append(Hit(rules.WRONG_FORMAT, where, "XML"))
    for key in wanted.required_keys:
        if not (isinstance(part.data, dict) and key in part.data):
            hits.append(Hit(rules.MISSING_KEY, member(part.path, key)))
    length = len(text.decode())
    if length < wanted.min_length:
        hits.append(Hit(rules.TOO_SHORT, where, f"{length:,} of {wanted.min_length:,} characters"))
    if wanted.max_length is not None and length > wanted.max_length:
        hits.append(Hit(rules.TOO_LONG, where, f"{length:,} of {wanted.max_length:,} characters"))
    return hits
