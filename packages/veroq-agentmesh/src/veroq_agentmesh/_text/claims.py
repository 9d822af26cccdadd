"""Splits a text into claims. Whatever might assert something is one."""

import re

from veroq_agentmesh._text.layout import statements

_TITLE = (
    r"(?:(?:a|the|your|key|main|short|brief|quick|executive) )*"
    r"(?:summary|overview|introduction|conclusions?|background|details|findings|results|highlights"
    r"|points|takeaways|facts|figures|answer|notes?)"
)
# Courtesies and bare headings, which assert nothing. The list is closed on purpose.
_FRAMING = (
    rf"(?:sure[,!]? )?(?:here(?:['’]s| is| are) (?:what i found|{_TITLE})|(?:in )?{_TITLE})"
    r"|hi|hello|sure|thanks|thank you|(?:good|great) question|(?:i )?hope (?:this|that) helps"
    r"|would you like (?:more details?|to know more)|(?:is there )?anything else i can help with"
    r"|(?:please )?let me know if you (?:have (?:any )?(?:other |more |further )?questions"
    r"|need (?:anything else|more details?))"
)
_ONLY_FRAMING = re.compile(rf"(?:{_FRAMING})[.!?:]?", re.IGNORECASE)
_FRAMING_FIRST = re.compile(rf"\A(?:{_FRAMING})[:,] ", re.IGNORECASE)
_ALPHANUMERIC = re.compile(r"[^\W_]")


def split_claims(text: str) -> list[tuple[str, tuple[str, ...]]]:
    """The claims of `text` in order, each with the headings that it stands under."""
    return [
        (_FRAMING_FIRST.sub("", statement), headings)
        for statement, *_, headings in statements(text)
        if _ALPHANUMERIC.search(statement) and not _ONLY_FRAMING.fullmatch(statement)
    ]
