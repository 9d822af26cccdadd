"""Here-documents as here-strings, since the grammar cannot take much after one on its line."""

import re

_OPENING = rb"""(?<!<)<<(-?)[ \t]*(?:(['"])(\w+)\2|(\w+))(?=[\s;&|<>)]|$)"""


def as_strings(source: bytes) -> tuple[bytes, list[int]] | None:
    """The new text, and where each `<<<` is. Only a parser can confirm that each one is real.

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
