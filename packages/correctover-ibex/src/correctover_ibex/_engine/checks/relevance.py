"""Is a message an answer to the question that was asked?"""

import re

from correctover_ibex._engine.call import Call, Hit
from correctover_ibex._reading.names import words_of_tool
from correctover_ibex._reading.places import WHOLE
from correctover_ibex._rules.identity import ECHO, OFF_TOPIC

ASKING_KEYS = frozenset(
    {"query", "q", "question", "topic", "search_query", "search_term", "keywords", "prompt"}
)
# These give their input back when there is nothing to change.
_MAY_REPEAT = frozenset({"checker", "correct", "format", "rewrite", "normalize", "spellcheck"})
_CODE = r"(?is)\s*(?:select|insert|update|delete|with)\b.*\b(?:from|set|into)\b|.*[{=|(]"
_COMMON = frozenset(
    b"""an and are as at be best by can did do does find for from get has how in info information is
    it latest me my of on or search show tell that the this to was what when where which who why
    with about you""".split()
)
# Splits a query into its words, in lower case.
_TO_TERMS = bytes(n if bytes([n]).isalnum() else 32 for n in range(256)).lower()
_ENGLISH = rb" (?:the|and|is|are|of|with|for|to) "
_NOTHING_FOUND = rb"(?i)\b(?:no|0|any) (?:\w+ )?(?:result|match|hit|document)|not find"
_QUESTION = r"(?i)\s*(?:who|what|when|where|which|why|how)\b"
_STEM, _MAX_QUERY, _MAX_PROSE, _SENTENCE, _PARAGRAPH = 4, 1000, 20_000, 8, 25


def check(call: Call, text: bytes, path: str | None) -> list[Hit]:
    """For a call that has one of the ASKING_KEYS."""
    key = max(ASKING_KEYS.intersection(call.arguments))  # the same one, whatever their order
    asked = call.arguments[key]
    if not isinstance(asked, str):
        return []
    if (
        len(text) < len(asked) * (1 if asked.isascii() else 4) + 4
        and " " in asked
        and _repeats(text, asked)
        and _MAY_REPEAT.isdisjoint(words_of_tool(call.request.tool_name))
    ):
        return [Hit(ECHO, path or WHOLE)]
    if key != "prompt" and _is_off_topic(call, asked[:_MAX_QUERY], text):
        return [Hit(OFF_TOPIC, path or WHOLE)]
    return []


def _repeats(text: bytes, asked: str) -> bool:
    return text.decode().strip().casefold() == asked.strip().casefold()


def _is_off_topic(call: Call, query: str, text: bytes) -> bool:
    least = call.policy.settings.identity_rules.min_similarity
    if least == 0 or not query.isascii() or len(text) > _MAX_PROSE:
        return False
    terms = query.encode().translate(_TO_TERMS).split()
    lowered = text.lower()
    if least is None:
        for term in terms:
            if len(term) > 2 and term not in _COMMON and lowered.find(term[:_STEM]) >= 0:
                return False
    stems = {term[:_STEM] for term in terms if len(term) > 1 and term not in _COMMON}
    if len(stems) < 2 or re.match(_CODE, query) or call.role == "runs":
        return False
    # A short answer need not repeat a question or a short query: "Who wrote Hamlet?"
    is_telling = least is not None or (len(stems) > 2 and not re.match(_QUESTION, query))
    opening = text[:2000]
    if len(opening.split()) < (_SENTENCE if is_telling else _PARAGRAPH):
        return False
    if not re.search(_ENGLISH, opening) or re.search(_NOTHING_FOUND, opening):
        return False
    shared = sum(
        re.search(rb"%s(?<![a-z0-9]%s)" % (stem, stem), lowered) is not None for stem in stems
    )
    return shared == 0 or shared < (least or 0) * len(stems)
