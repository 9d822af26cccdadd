"""What a short answer says, once it is read with its question."""

import re

from veroq_agentmesh._text.grammar import AUXILIARIES, DETERMINERS, NEGATION, PREPOSITIONS, verb_at
from veroq_agentmesh._text.sentences import sentence_spans

_BE = ("is", "are", "was", "were")
_DO = ("do", "does", "did")
_PERSONS = {"i": "you", "my": "your", "me": "you", "am": "are"}
_ASKS = ("who", "whom", "what", "which", "when", "where", "why", "how")
_LONGEST_FRAGMENT = 12


def is_fragment(answer: str) -> bool:
    """Whether `answer` has no verb of its own, as "14 days" has none."""
    tokens = answer.rstrip(".!").split()
    return len(tokens) <= _LONGEST_FRAGMENT and verb_at(tokens) is None


def polar_statement(question: str, *, affirmed: bool) -> str:
    """ "Is shipping free?" as "shipping is free.", or "" if yes and no do not answer it."""
    verb, *rest = _tokens(question) or [""]
    verb = verb.lower()
    if verb not in AUXILIARIES or len(rest) < 2 or NEGATION.search(verb):
        return ""
    end = _subject_end(rest, verb)
    middle = [verb, "not"] if not affirmed else [] if verb in _DO else [verb]
    return " ".join([*rest[:end], *middle, *rest[end:]]) + "."


def full_answer(question: str, answer: str) -> str:
    """ "How long do refunds take?" and "14 days" as "refunds take 14 days."."""
    tokens, answer = _tokens(question), answer.rstrip(".!")
    lowered = [token.lower() for token in tokens]
    if len(tokens) < 2 or not set(lowered[:2]).intersection(_ASKS):
        return f"{' '.join(tokens)}: {answer}."
    at = verb_at(lowered) or 1
    verb, rest = lowered[at], tokens[at + 1 :]
    said = answer.lower().split() or [""]
    counted = [word for word in lowered[2:at] if lowered[1] == "many" and word not in said]
    if verb not in AUXILIARIES or not rest or rest[0].endswith("ed") or rest[0] in PREPOSITIONS:
        return " ".join([answer, *counted, *tokens[at:]]) + "."
    if lowered[0] in ("when", "where") and said[0] not in PREPOSITIONS:
        answer = f"in {answer}"
    if verb not in _DO:
        participle = verb in _BE and re.search(r"(?:ed|wn|orn|ilt|ade|ten|eld)\Z", rest[-1])
        end = len(rest) - bool(participle) if verb in _BE else _subject_end(rest, verb)
        rest = [*rest[:end], verb, *rest[end:]]
    return " ".join([*rest, answer, *counted]) + "."


def _tokens(question: str) -> list[str]:
    """The words of the last sentence that asks, in the person in which an answer would put them."""
    sentences = [question[start:end] for start, end in sentence_spans(question)] or [""]
    asked = ([s for s in sentences if s.endswith("?")] or sentences)[-1]
    asked = re.sub(r"(?i)\A(what|who|where|when|how)['’]s", r"\1 is", asked)
    return [_PERSONS.get(word.lower(), word) for word in asked.rstrip("?. ").split()]


def _subject_end(tokens: list[str], verb: str) -> int:
    """How many of `tokens`, which follow the question's `verb`, are its subject."""
    if tokens[0].lower() in ("you", "we", "it", "he", "she", "they", "there"):
        return 1
    first = 2 if tokens[0].lower() in DETERMINERS else 1
    for at in range(first, len(tokens)):
        if tokens[at] in DETERMINERS and tokens[at - 1] not in PREPOSITIONS:
            return at if verb in _BE else max(first, at - 1)
        if tokens[at] in PREPOSITIONS and tokens[at] != "of":
            return max(first, at - 1)
    if verb in _BE:
        return len(tokens) - 1
    return verb_at(tokens) or max(first, len(tokens) - 2)
