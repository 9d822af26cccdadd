"""Asking the person about a held call, through the host's elicitation."""

import json
import os
from typing import Any, Final

from correctover_ibex._proxy.messages import Object, member
from correctover_ibex.integrations._call import Call
from counterfoil_core.wording import printable

OURS: Final = "counterfoil-"
"""Starts each ID and request state of the proxy's own."""
ELICIT: Final = "elicitation/create"
BY: Final = "the host's user"
_LONGEST_VALUE = 2000
# A field that must be ticked, since a host may accept an empty form without asking anyone.
_FORM = {
    "type": "object",
    "properties": {"approve": {"type": "boolean", "title": "Run this call", "default": False}},
    "required": ["approve"],
}


def new_token() -> str:
    return OURS + os.urandom(16).hex()


def is_ours(value: object) -> bool:
    return isinstance(value, str) and value.startswith(OURS)


def can_ask(capabilities: Object) -> bool:
    modes = capabilities.get("elicitation")
    return isinstance(modes, dict) and (not modes or "form" in modes)


def question(call: Call) -> Object:
    """The parameters of the elicitation. Each argument is JSON on one line, so it stays a value."""
    assert call.permit is not None
    lines = [call.permit.question, ""]
    for name, value in call.permit.proposal.action.arguments.items():
        text = json.dumps({name: value}, ensure_ascii=False)[1:-1]
        shown = printable(text[:_LONGEST_VALUE])
        more = len(text) - _LONGEST_VALUE
        lines.append(shown + (f"… and {more:,} more characters" if more > 0 else ""))
    return {"message": "\n".join(lines), "requestedSchema": _FORM}


def approves(answer: Any) -> bool:
    return member(answer, "content").get("approve") is True and answer.get("action") == "accept"
