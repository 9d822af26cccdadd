"""Valid shell that the grammar cannot take, spelled in a way that it can."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node

_OPENING = rb"""(?<!<)<<(-?)[ \t]*(?:(['"])(\w+)\2|(\w+))(?=[\s;&|<>)]|$)"""

# Each has a stand-in of its own length, which starts the same programs on the same files.
_STAND_INS = {
    rb"<>": b">>",  # exec 3<>file
    rb"(?<=\d)#(?=\$)": b"+",  # $((10#$day))
    rb"(?<![&|<>])&(?=[ \t]*\n)": b" ",  # cat <<EOF &
}
_LONGEST_ERROR = len("64#")


def with_stand_ins(source: bytes, root: "Node") -> bytes:
    """The text is changed only where the parser has stumbled, and so never inside a string."""
    text, pending = bytearray(source), [root]
    for node in pending:
        start, end = node.start_byte, node.end_byte
        if not node.is_error:
            pending += [child for child in node.children if child.has_error]
        elif end - start <= _LONGEST_ERROR:
            for pattern, stand_in in _STAND_INS.items():
                found = re.compile(pattern).search(source, max(start - 1, 0), end + 80)
                if found and found.start() < end and found.end() > start:
                    text[found.start() : found.end()] = stand_in
    return bytes(text)


def with_here_strings(source: bytes) -> tuple[bytes, list[int]] | None:
    """The grammar cannot take much after a here-document on its line.

    Gives the new text, and where each `<<<` is. Only a parser can confirm that each one is real.
    None if a document does not end, or would run a command while it is read.
    """
    lines, text, places = iter(source.split(b"\n")), bytearray(), []
    for line in lines:
        done = 0
        for opening in re.finditer(_OPENING, line):
            strips, quote, tag = opening[1], opening[2], opening[3] or opening[4]
            body = []
            for inner in lines:
                if (inner.lstrip(b"\t") if strips else inner) == tag:
                    break
                body.append(inner)
            else:
                return None
            content = b"\n".join(body)
            if not quote and re.search(rb"\$\(|`|\\$|\\\n", content):
                return None
            text += line[done : opening.start()]
            places.append(len(text))
            text += b"<<<'%s'" % content.replace(b"'", b"'\"'\"'")
            done = opening.end()
        if done and (line.endswith(b"\\") or line.count(b'"') % 2 or line.count(b"'") % 2):
            return None  # the line goes on, so the document does not start on the next one
        text += line[done:] + b"\n"
    return bytes(text), places
