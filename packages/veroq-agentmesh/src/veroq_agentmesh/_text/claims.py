"""Splits a text into claims. Whatever might assert something is one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from veroq_agentmesh._text.citations import Citation, without_citations
from veroq_agentmesh._text.framing import (
    Known,
    abstention,
    is_courtesy,
    is_generic,
    is_label,
    reported,
    topics_in,
    unframed,
)
from veroq_agentmesh._text.grammar import (
    NEGATION,
    PREPOSITIONS,
    PRONOUN,
    is_command,
    refers_back,
    subject,
    verb_at,
    with_subject,
)
from veroq_agentmesh._text.layout import Statement, statements
from veroq_agentmesh._text.questions import full_answer, is_fragment, polar_statement
from veroq_agentmesh._text.words import is_foreign, terms

LONGEST_CLAIM = 1500
# Letters, digits, and signs that can say something: ticks, crosses, stars, arrows and warnings.
_MEANINGFUL = re.compile(r"[^\W_]|[✓✔✅✗✘❌⛔🚫☠⚠★⭐↑↓⬆⬇📈📉≠🆓]")
_YES_OR_NO = re.compile(r"(yes|no)(?:[.!]?\Z|[,;:!] | ?[-–—] )", re.IGNORECASE)
_ELLIPSIS = re.compile(r"(?:it|they|you|he|she|there|we) \w+(?: not|['’]t)?[.!]?", re.IGNORECASE)
_SOURCE_LIST = re.compile(r"(?:sources?|references?|citations?):?", re.IGNORECASE)
_UNFINISHED = re.compile(
    r"\b(?:includ\w+|are|is|were|was|be|as|to|of|for|by|with|if|when|that|must|should|can|will|need"
    r"|provides?|offers?|requires?|ha(?:s|ve))\Z"
)
_ADJUNCTS = [[word] for word in PREPOSITIONS]
_SHORT_ITEM = 5


@dataclass(frozen=True)
class Claim:
    """A claim's `text`, which spans `start` to `end`, and the `assertion` that is checked.

    The assertion has no citations or framing, and stands by itself as far as that can be arranged.
    `context` is what it is said of, which helps to find its evidence. A claim that `abstains` only
    says that the sources are silent on its assertion. One that `is_title` joins nouns that they
    have only apart.
    """

    text: str
    start: int
    end: int
    assertion: str
    headings: tuple[str, ...] = ()
    citations: tuple[Citation, ...] = ()
    context: str = ""
    abstains: bool = False
    is_title: bool = False


def split_claims(text: str, question: str, names: Sequence[str], known: Known) -> list[Claim]:
    """The claims of `text` in order. `names` has a name, or "", for each source."""
    reader = _Reader(question, names, known)
    found = list(statements(text))
    for statement, following in zip(found, [*found[1:], None], strict=False):
        reader.read(statement, following)
    return reader.claims


class _Reader:
    """Reads statements in order, since each takes some of its meaning from those before it."""

    def __init__(self, question: str, names: Sequence[str], known: Known) -> None:
        self.claims: list[Claim] = []
        self._question, self._names, self._known = question, names, known
        self._subject = subject(polar_statement(question, affirmed=True))
        self._lists_sources = False

    def read(self, statement: Statement, following: Statement | None) -> None:
        claim = Claim(statement.text, statement.start, statement.end, statement.text)
        if len(statement.text) > LONGEST_CLAIM:
            self.claims.append(claim)
            return
        body, citations = without_citations(statement.text, self._names)
        if _SOURCE_LIST.fullmatch(body):
            self._lists_sources = True
        elif self._lists_sources and not citations and statement.role == "item":
            cited, listed = without_citations(f"[{body}]", self._names)
            body, citations = (cited, listed) if listed else (body, citations)
        is_entry = self._lists_sources and citations and is_label(body, self._known)
        if is_entry or not _MEANINGFUL.search(body):
            self._cite_back(claim, citations)
            return
        claim = replace(claim, headings=statement.headings, citations=citations)
        body = unframed(body)
        if not self.claims and (particle := _YES_OR_NO.match(body)):
            body = unframed(body[particle.end() :])
            body = "" if _ELLIPSIS.fullmatch(body) else body
            self._answer(claim, particle[1], body or (following.text if following else ""))
        if silence := abstention(body, self._known):
            self.claims.append(replace(claim, assertion=silence[0], abstains=True))
            body = unframed(silence[1])
        if topic := reported(body):
            body = "" if is_label(topic, self._known) else topic
        if _MEANINGFUL.search(body) and not self._frames(body, statement, following):
            self._label(claim, body)
            self.claims.append(self._completed(claim, body, statement))

    def _cite_back(self, line: Claim, citations: tuple[Citation, ...]) -> None:
        """A line of citations alone is for the claim before it. Its sources must at least exist."""
        places = tuple(place for citation in citations for place in citation.sources)
        if None in places:
            self.claims.append(replace(line, citations=citations))
        elif places and len(self.claims) == 1 and not self._lists_sources:
            [only] = self.claims
            cited = (*only.citations, Citation(only.assertion, places))
            self.claims[0] = replace(only, citations=cited)

    def _answer(self, claim: Claim, particle: str, reason: str) -> None:
        """A yes or a no is a claim, unless the `reason` that follows says the same in full."""
        affirmed = particle.lower() == "yes"
        meaning = polar_statement(self._question, affirmed=affirmed)
        asked = set(terms(meaning)) - {"not", "can"}
        restated = 3 * len(asked.intersection(terms(reason))) >= 2 * len(asked)
        if meaning and not (restated and affirmed != bool(NEGATION.search(reason))):
            if claim.text.startswith(particle) and " " in claim.text:
                claim = Claim(particle, claim.start, claim.start + len(particle), meaning)
            self.claims.append(replace(claim, assertion=meaning))
        elif not (meaning or reason):
            self.claims.append(claim)

    def _frames(self, body: str, statement: Statement, following: Statement | None) -> bool:
        """Whether `body` is no claim of its own."""
        if is_courtesy(body.replace(self._question.strip(), ""), self._known):
            return True
        if statement.role == "lead-in":
            return not _stands_alone(body) or is_label(body, self._known)
        is_title = statement.role == "heading" or body.endswith((":", "?"))
        if is_title and following:
            return is_label(body, self._known)
        return is_generic(body) and statement.role != "item" and bool(following) and body[-1] != "."

    def _label(self, claim: Claim, body: str) -> None:
        """The label of "CEO fraud: …" is a claim too, which a model would read past."""
        label, colon, rest = body.partition(": ")
        if colon and rest and not _echoes(rest, label) and self._joins_nouns(label):
            self.claims.append(replace(claim, text=label, assertion=label, is_title=True))

    def _joins_nouns(self, phrase: str) -> bool:
        """Whether `phrase` puts together words that the sources have only apart."""
        apart = (topic for topic in topics_in(phrase) if not self._known(topic))
        bare = is_fragment(phrase) and not NEGATION.search(phrase)
        return bare and any(all(self._known([word]) for word in topic) for topic in apart)

    def _completed(self, claim: Claim, body: str, statement: Statement) -> Claim:
        """`claim` with what its lead-ins, its antecedent or the question add to `body`."""
        label, colon, rest = body.partition(": ")
        if colon and (_echoes(rest, label) or is_generic(label) or is_courtesy(label, self._known)):
            body = rest
        context = " ".join(statement.lead_ins)
        if PRONOUN.match(body):
            context += " " + (self.claims[-1].assertion[:300] if self.claims else self._question)
        resolved = with_subject(body, self._subject)
        self._subject = subject(resolved)
        opening = statement.disowner + "".join(self._openings(statement, body))
        topic = next((h for h in reversed(statement.headings) if not is_generic(h)), "")
        if topic and not opening and statement.role != "cell" and _needs_a_subject(resolved):
            opening = f"{topic}: "
        first = not self.claims or (statement.role == "item" and len(body.split()) <= _SHORT_ITEM)
        if self._question and first and not opening and self._is_short_answer(body, statement):
            resolved = full_answer(self._question, body)
        claim = replace(claim, is_title=statement.role == "heading" and self._joins_nouns(body))
        return replace(
            claim, text=opening + claim.text, assertion=opening + resolved, context=context.strip()
        )

    def _is_short_answer(self, body: str, statement: Statement) -> bool:
        steps = statement.role == "item" and (statement.lead_ins or body.endswith("."))
        if steps or statement.role == "cell" or ": " in body or is_command(body):
            return False
        # A sentence whose verb went unseen usually repeats the question.
        echoes = len(set(terms(body)).intersection(terms(self._question))) > 1
        return is_fragment(body) and not (echoes or is_foreign(body) or is_foreign(self._question))

    def _openings(self, statement: Statement, body: str) -> Iterator[str]:
        """Those of its lead-ins that an item cannot be read without."""
        has_figure = any(map(str.isdigit, body))
        short = is_fragment(body) and (has_figure or len(body.split()) <= _SHORT_ITEM)
        short = short and (has_figure or not is_command(body))
        for lead_in in statement.lead_ins:
            lead_in = unframed(without_citations(lead_in, self._names)[0])
            if is_generic(lead_in) or is_courtesy(lead_in, lambda _: False):
                continue
            detached = _stands_alone(lead_in) or is_courtesy(lead_in, self._known)
            if short or not detached or NEGATION.search(lead_in):
                yield lead_in.rstrip(":") + ": "


def _echoes(text: str, label: str) -> bool:
    return set(terms(label)) <= set(terms(text))


def _stands_alone(lead_in: str) -> bool:
    """Whether `lead_in` is a whole sentence, or a purpose, and its items say the rest."""
    tokens = lead_in.rstrip(":").split() or [""]
    verb = verb_at(tokens)
    unfinished = _UNFINISHED.search(lead_in.rstrip(":"))
    if tokens[0] in ("If", "When") or unfinished or verb == len(tokens) - 1:
        return False
    return verb is not None or tokens[0] == "To"


def _needs_a_subject(body: str) -> bool:
    """Whether `body` means little without its heading, as "Safe in pregnancy" does."""
    bare = is_fragment(body) and not is_command(body) and ": " not in body
    return refers_back(body) or (bare and (body[-1] != "." or body.split()[1:2] in _ADJUNCTS))
