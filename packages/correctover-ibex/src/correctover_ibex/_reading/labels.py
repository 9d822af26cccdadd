"""The labelled values of a record that is written as text: YAML, Markdown, XML or a `repr()`."""

import re

_REACH = 2000
_VALUE = r"""["'`]?#?([A-Za-z0-9](?:[\w.-]*\w)?)"""
# An indented line belongs to something inside the record.
_FIELD = (
    r"(?m)(?:\A- |^(?:- )?\*\*|^|\A\w+\(|\A(?:<\?xml.*?>\s*)?<\w+(?:>\s*<| ))"
    rf"(\w[\w ]{{0,30}}+)(?:\*\*)?[:：=>](?:\*\*)? ?{_VALUE}"
)
_SPACING = r"[\s_*]+"
_HEADING = rf"\W{{0,4}}([A-Za-z]+) {_VALUE}"
_ONE_ROW_TABLE = r"\s*\|(.*)\|\n\|[-:| ]+\n\|(.*)\|\s*"


def labelled_values(text: bytes) -> list[tuple[str, str]]:
    """Each label near the start of a text, in lower case and unspaced, with its value.

    A text that opens with `Order 7` has the label `order#`.
    """
    opening = text[:_REACH].decode(errors="ignore")
    pairs = re.findall(_FIELD, opening)
    if heading := re.match(_HEADING, opening):
        pairs.append((heading[1] + "#", heading[2]))
    if table := re.fullmatch(_ONE_ROW_TABLE, opening):
        pairs += zip(table[1].split("|"), table[2].split("|"), strict=False)
    return [(re.sub(_SPACING, "", label).lower(), value.strip()) for label, value in pairs]
