"""Tells what a file holds from what its reader says about it."""

import re

from correctover_ibex._engine.call import Call
from correctover_ibex._reading.json_text import NOT_JSON
from correctover_ibex._reading.members import MEANINGS
from correctover_ibex._reading.names import bare_name
from correctover_ibex._reading.output import encoded
from correctover_ibex._reading.part import Part
from correctover_ibex._reading.roles import files_named

_MAX_REPLY = 400
_AS_AN_ERROR = (
    rb"\W{0,8}(?:(?i:error|failed|cannot|could not|unable|fatal)\b|\w+(?:Error|Exception)\b"
    rb"|E[A-Z]{4,}: |Errno |tool_use_error|MCP error|Input validation|\d+ validation error)"
)
_FILE_TROUBLE = (
    rb"(?i)\b(?:file|path|directory|resource)\b.{0,200}(?:not found|not exist|too large|is locked)"
    rb"|no such file|(?:permission|access) (?:is )?denied|is a directory|enoent|unauthorized"
)
_OF_JSON = r"(?i)\.(?:\w*json\w?|ipynb|har|map|lock|webmanifest|log)\Z|rc\Z"
_OF_A_LOG = r"(?i)\blogs?\b|\.(?:out|err)\Z|error|crash|trace|stderr"


def is_content(call: Call, part: Part) -> bool:
    """Whether a part is a file's own text, in which only hazards count."""
    if call.role != "reads_files":
        return False
    text, paths = part.text, files_named(call.request.tool_input)
    names = [encoded(re.split(r"[/\\]", path)[-1]) for path in paths]
    opening = text[:_MAX_REPLY]
    is_about_it = any(len(name) > 2 and name in opening for name in names)
    # A file ends with a newline, as a rule, and a tool's message does not.
    is_closed = text.endswith(b"\n")
    if part.data is not NOT_JSON:
        return _is_saved_data(part, paths, is_about_it, is_closed)
    if len(text) <= _MAX_REPLY and text.strip().count(b"\n") < 3:
        is_trouble = re.search(_FILE_TROUBLE, text) or re.match(_AS_AN_ERROR, text)
        if any(re.search(_OF_A_LOG, path[-200:]) for path in paths):
            return not (is_about_it or (is_trouble and not is_closed and b"Error" in text[:5]))
        return is_closed and not is_trouble
    if opening.startswith(b"Traceback"):
        return not any(
            len(name) > 2 and name in text.rstrip().rpartition(b"\n")[2] for name in names
        )
    is_about_it |= encoded(bare_name(call.request.tool_name)) in opening
    is_about_it |= not is_closed and len(text) < 4 * _MAX_REPLY
    return not (is_about_it and re.match(_AS_AN_ERROR, opening))


def _is_saved_data(part: Part, paths: list[str], is_about_it: bool, is_closed: bool) -> bool:
    data = part.data
    if is_closed or not isinstance(data, dict):
        return True
    meanings = {MEANINGS.get(key) for key in data}
    if "stream" in meanings or (is_about_it and not meanings.isdisjoint(("error", "success"))):
        return False
    if None in meanings:
        return True
    is_json_file = any(re.search(_OF_JSON, path) for path in paths)
    return (
        is_json_file
        and ("note" in meanings or b"\n" in part.text)
        and not re.search(_FILE_TROUBLE, part.text[:_MAX_REPLY])
    )
