"""Structure: is the output whole, well formed and legible?"""

import re
from xml.parsers import expat

from correctover_ibex._engine.call import Call
from correctover_ibex._model.rule import Rule, marker, report
from correctover_ibex._reading.output import (
    MAX_OUTPUT_BYTES,
    NOT_JSON,
    parse_first,
    parse_json,
    parse_python,
)
from correctover_ibex._reading.places import WHOLE, line_and_column, member
from correctover_ibex._reading.roles import Role, names_a_file, words_of

RULES = [
    TOO_LARGE := Rule(
        "structure.too_large",
        f"The output is over {MAX_OUTPUT_BYTES >> 20} MiB, and was not scanned.",
        kind="unchecked",
    ),
    UNREADABLE := Rule(
        "structure.unreadable", "The output cannot be turned into text.", kind="unchecked"
    ),
    EMPTY := Rule("structure.empty", "The output is empty.", "warn"),
    JSON_INVALID := Rule("structure.json_invalid", "The output is JSON with a syntax error."),
    JSON_CUT := Rule("structure.json_cut_off", "The output is JSON that ends too early."),
    JSON_TRAILING := Rule(
        "structure.json_trailing_text", "Other text follows the JSON value.", "warn"
    ),
    DUPLICATE_KEY := Rule(
        "structure.json_duplicate_key",
        "A JSON object has one name twice, so parsers will disagree on its value.",
    ),
    NON_FINITE := Rule(
        "structure.json_non_finite", "The JSON holds NaN or Infinity, which JSON lacks.", "warn"
    ),
    TOO_DEEP := Rule(
        "structure.json_too_deep", "The JSON is nested over 200 levels deep.", "escalate"
    ),
    XML_INVALID := Rule("structure.xml_invalid", "The output is XML that is not well formed."),
    XML_CUT := Rule("structure.xml_cut_off", "The output is XML that ends too early."),
    XML_ENTITY := Rule(
        "structure.xml_entity",
        "The XML declares entities, which can read files or exhaust a parser's memory.",
        "escalate",
    ),
    OPEN_FENCE := Rule(
        "structure.open_fence", "A Markdown code fence is never closed.", "escalate"
    ),
    REPETITION := Rule(
        "structure.repetition", "One piece of text repeats over and over.", "escalate"
    ),
    WRONG_FORMAT := Rule("structure.wrong_format", "The output is not in the required `format`."),
    MISSING_KEY := Rule("structure.missing_key", "One of the `required_keys` is missing."),
    TOO_SHORT := Rule("structure.too_short", "The output is shorter than `min_length`."),
    TOO_LONG := Rule("structure.too_long", "The output is longer than `max_length`."),
    marker(
        "structure.mojibake",
        "Text was decoded with the wrong character set.",
        r"(?:(?:[ÃÐÑ][\x{80}-\x{bf}€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]|â€[™œ“”˜¦\x{9d}]"
        r"|[ãäåæçèé][\x{80}-\x{9f}\x{a1}-\x{aa}\x{ac}-\x{bf}–—œ][\x{80}-\x{bf}‡¥])[ -~]*){3}",
        severity="escalate",
    ),
    marker(
        "structure.undecodable",
        "Characters were lost in decoding.",
        r"\x{fffd}{3}|(?:\x{fffd}[^\n\x{fffd}]?){4}|(?:\\udc[89a-f][0-9a-f]){3}",
        severity="escalate",
    ),
    marker(
        "structure.binary",
        "The output holds binary data where text was expected.",
        r"[\x00-\x06\x0e-\x1a]{4}|(?:[ -~]\x00){8}",  # the second is UTF-16
        severity="escalate",
    ),
    report(
        "structure.object_reference",
        "The output is the default name of an object, and not its content.",
        brief=(
            r"\A(?:\[object \w+\],?)+\z|\APromise \{ <pending> \}\z",
            r"\A<(?:coroutine|generator|async_generator) object \S+ at 0x[0-9a-fA-F]+>\z",
            r"\A<[\w.]+ object at 0x[0-9a-fA-F]+>\z",
            r"\ASystem\.(?:Object\[\]|Threading\.Tasks\.Task\S*)\z",
        ),
        kind="quality",
        severity="escalate",
    ),
    marker(
        "structure.truncation_notice",
        "The output says that part of it was left out.",
        r"[\[(<](?:\.\.\. ?)?(?:(?:[Oo]utput|[Rr]esponse|[Cc]ontent) )?"
        r"(?:[Tt]runcated|TRUNCATED|clipped)\b",
        severity="warn",
    ),
]

_OPENING = re.compile(
    rb'(?:\xef\xbb\xbf)?\s*+(?:(?P<object>(?:\[\s*+)*+\{\s*+"|\[\s*+"[^"\n]*+"\s*+,\s*+")'
    rb"|(?P<value>[\[{])|(?P<xml><\?xml\s|<[\w:.-]++[^<>]*?\sxmlns[:=])|(?P<tag><[a-zA-Z])|\Z)"
)
_POSITION = re.compile(r" at line (\d+) column (\d+)$")
_NEXT_RECORD = re.compile(rb"\}\r?\n\{")  # JSON Lines
_NOTICE = re.compile(rb"(?i)truncated|clipped|omitted|elided")
_WINDOW_WORDS = {"limit", "offset", "head", "tail", "lines", "line", "range", "length", "bytes"}
_HTML = re.compile(rb"(?i)\s*<(?:html|head|body|div|p|span|table|ul|a|h\d|script|meta|br|img)\b")
_XML_ENDS_EARLY = {3, 5, 6, 20}  # expat: no element found, unclosed token, character or CDATA
_FENCE = re.compile(rb"(````*+)([^`\n]*+)(`?)")
_TICK = ord("`")
_MIN_RUN, _MIN_REPEATS, _MAX_PERIOD, _PROBE = 400, 20, 1024, 24
_LETTER = re.compile(rb"[A-Za-z\xc3-\xe1\xe3-\xed]")


def _is_excerpt(call: Call) -> bool:
    """Files and parts of files are returned as they are, so their syntax is not the tool's."""
    if call.role is Role.PRINTS:
        return True
    arguments = call.request.tool_input
    return (
        call.role is Role.QUOTES
        and isinstance(arguments, dict)
        and "search" not in words_of(call.request.tool_name)
        and any(_WINDOW_WORDS.intersection(words_of(key)) for key in arguments)
    )


def read(call: Call) -> None:
    """Parse the output, if it looks like JSON or XML, and raise what is wrong with it."""
    text = call.text
    if not (opening := _OPENING.match(text)):
        return
    if opening.lastgroup is None:
        call.flag(EMPTY)
    elif opening.lastgroup in ("xml", "tag"):
        _read_xml(call, declared=opening.lastgroup == "xml")
    else:
        call.data, complaint = parse_json(text)
        if complaint is not None:
            _flag_json(call, complaint, certain=opening.lastgroup == "object")


def _flag_json(call: Call, complaint: str, certain: bool) -> None:
    position = _POSITION.search(complaint)
    where = f"line {position[1]}, column {position[2]}" if position else WHOLE
    if call.data is not NOT_JSON:
        call.flag(DUPLICATE_KEY if complaint.startswith("Detected dup") else NON_FINITE, where)
    elif complaint.startswith("recursion"):
        call.flag(TOO_DEEP, where)
    elif (data := parse_python(call.text)) is not NOT_JSON:
        call.data, call.printed = data, True
    elif _is_excerpt(call) or _NOTICE.search(call.text[-200:]):
        return
    elif complaint.startswith("EOF") and (certain or b"," in call.text):
        call.flag(JSON_CUT, where)
    elif certain and complaint.startswith("trailing char"):
        call.flag(JSON_TRAILING, where)
        if not _NEXT_RECORD.search(call.text):
            call.leading = parse_first(call.text)
    elif certain and not _is_relaxed_json(call, complaint):
        call.flag(JSON_INVALID, where)


def _is_relaxed_json(call: Call, complaint: str) -> bool:
    """JSON with comments is a format, and a file of settings may have trailing commas too."""
    is_file = call.role is Role.QUOTES and names_a_file(call.request.tool_input)
    has_comments = re.search(rb"\s/[/*]", call.text) is not None
    return has_comments or (is_file and complaint.startswith("trailing comma"))


class _EntityDeclared(Exception):
    pass


def _refuse_entity(*_: object) -> None:
    raise _EntityDeclared


def _xml_fault(text: bytes) -> tuple[Rule, str] | None:
    parser = expat.ParserCreate("utf-8")
    parser.EntityDeclHandler = _refuse_entity
    try:
        parser.Parse(text.strip(), True)
    except _EntityDeclared:
        return XML_ENTITY, f"line {parser.CurrentLineNumber}"
    except expat.ExpatError as error:
        rule = XML_CUT if error.code in _XML_ENDS_EARLY else XML_INVALID
        return rule, f"line {error.lineno}, column {error.offset + 1}"
    return None


def _read_xml(call: Call, declared: bool) -> None:
    if _HTML.match(call.text) or not (fault := _xml_fault(call.text)):
        return
    # Without a declaration, tags may be only markers in prose; nested tags are a document.
    nested = re.match(rb"\s*+<[^<>]++>\s*+<[a-zA-Z]", call.text)
    closed = re.match(rb"(?s)\s*<([\w:.-]++)[^<>]*+>.*</\1>", call.text[: 1 << 20])
    broken = declared or (nested and not closed and b"</" in call.text)
    if broken and not _is_excerpt(call):
        call.flag(*fault)


def _open_fence(text: bytes) -> int | None:
    """The offset of a code fence that is still open at the end of the text."""
    opened: re.Match[bytes] | None = None
    for fence in _FENCE.finditer(text):
        before = text[max(fence.start() - 4, 0) : fence.start()].rpartition(b"\n")[2]
        if before.strip() or len(before) > 3 or fence[3]:
            continue
        if opened is None:
            opened = fence
        elif len(fence[1]) >= len(opened[1]) and not fence[2].strip():
            opened = None
    return opened.start() if opened else None


def _repetition(text: bytes, end: int) -> int | None:
    """The offset of a runaway repetition that reaches `end`."""
    probe = text[end - _PROBE : end]
    earlier = text.rfind(probe, max(end - _PROBE - _MAX_PERIOD, 0), end - 1)
    if earlier < 0:
        return None
    period = end - _PROBE - earlier
    start = end - max(period * _MIN_REPEATS, _MIN_RUN)
    if start < 0 or text[start : end - period] != text[start + period : end]:
        return None
    return start if _LETTER.search(text, end - period - 2, end) else None


def check_text(call: Call, text: bytes, path: str | None) -> None:
    offset = _open_fence(text) if _TICK in text else None
    # Search hits and files are cut anywhere, or quote whatever their author wrote.
    if offset is not None and call.role not in (Role.PRINTS, Role.QUOTES):
        call.flag(OPEN_FENCE, path or line_and_column(text, offset))
    if len(text) >= _MIN_RUN:
        for end in (len(text), len(text) * 3 // 4):
            if (offset := _repetition(text, end)) is not None and call.role is not Role.PRINTS:
                call.flag(REPETITION, path or line_and_column(text, offset))
                break


def check_format(call: Call) -> None:
    wanted, text = call.policy.settings.structure_rules, call.text
    if wanted.format == "json" and parse_json(text)[0] is NOT_JSON:
        call.flag(WRONG_FORMAT, detail="JSON")
    if wanted.format == "xml" and _xml_fault(text):
        call.flag(WRONG_FORMAT, detail="XML")
    for key in wanted.required_keys:
        if not (isinstance(call.data, dict) and key in call.data):
            call.flag(MISSING_KEY, member("$", key))
    length = len(text.decode())
    if length < wanted.min_length:
        call.flag(TOO_SHORT, detail=f"{length:,} of {wanted.min_length:,} characters")
    if wanted.max_length is not None and length > wanted.max_length:
        call.flag(TOO_LONG, detail=f"{length:,} of {wanted.max_length:,} characters")
