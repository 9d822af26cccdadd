"""Checks every claim of a text against the sources, with its citations and its links."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from veroq_agentmesh._backends.grounding.inquiry import Inquiry, Outcome, Reader, unverifiable
from veroq_agentmesh._backends.grounding.topics import Topics
from veroq_agentmesh._backends.protocol import CheckError, Evidence, Finding, Findings, Request
from veroq_agentmesh._figures.check import check_figures
from veroq_agentmesh._retrieval.library import Library
from veroq_agentmesh._retrieval.search import evidence_for
from veroq_agentmesh._text.citations import Citation
from veroq_agentmesh._text.claims import LONGEST_CLAIM, Claim, split_claims
from veroq_agentmesh._text.grammar import NEGATION
from veroq_agentmesh._text.words import addresses, terms, words

# A link in a citation is no part of the assertion, and is checked all the same.
_LINK = re.compile(r"\b[a-z]+://[^\s)\]]+(?=[)\]]\W*\Z|\) )")
_ASKS_FOR_MORE = re.compile(
    r"\b(?:how|why|when|where|wh(?:o|at|ich|ether)|if|other|else|more|further|specific\w*|exact\w*"
    r"|details?)\b",
    re.IGNORECASE,
)


class GroundedChecker:
    """A back end that has a `reader` decide each claim."""

    def __init__(self, reader: Reader) -> None:
        self.name, self._reader = reader.name, reader
        self._last: Library | None = None

    def check(self, request: Request) -> Findings:
        library = self._library(request.sources or ())
        asked = set(terms(request.question))
        known = Topics(library, request.question, request.text)
        claims = split_claims(request.text, request.question, request.names, known)
        if len(claims) > (most := self._reader.most_claims):
            raise CheckError(f"the text has more than the limit of {most:,} claims")
        spoken = [set(terms(" ".join([c.assertion, *c.headings]))) for c in claims]
        first = next((at for at, claim in enumerate(claims) if not claim.abstains), 0)
        findings, failed = [], False
        for at, claim in enumerate(claims):
            said = asked.union(*spoken[max(0, at - 1) : at + 2])
            outcome = self._outcome(
                Inquiry(claim, library, None, said, request.question, at == first, failed)
            )
            failed = failed or outcome.verdict in ("unverifiable", "contradicted")
            findings.append(_finding(claim, outcome, request.names))
        return Findings(findings)

    def _library(self, sources: Sequence[str]) -> Library:
        """The index of `sources`, which is kept for a next text with the same ones."""
        last = self._last
        if last is None or last.sources != sources:
            last = self._last = Library(sources)
        return last

    def _outcome(self, inquiry: Inquiry) -> Outcome:
        claim, library = inquiry.claim, inquiry.library
        if max(len(claim.text), len(claim.assertion)) > LONGEST_CLAIM:
            return unverifiable(f"the claim is over the limit of {LONGEST_CLAIM:,} characters")
        marked = claim.citations and claim.assertion != claim.text
        if marked and any(p.text == claim.text for p in library.with_all(words(claim.text))):
            # The brackets are the source's own, and point at none of ours.
            claim = replace(claim, assertion=claim.text, citations=())
            inquiry = replace(inquiry, claim=claim)
        cited = [place for citation in claim.citations for place in citation.sources]
        if None in cited:
            return unverifiable("a citation points at no source")
        linked = addresses(" ".join([claim.assertion, *_LINK.findall(claim.text)]))
        if not all(library.has_address(address) for address in linked):
            return unverifiable("the sources do not have this link, address or identifier")
        if claim.abstains:
            return _abstention(claim, library)
        within = {place for place in cited if place is not None} or None
        outcome = self._reader.read(replace(inquiry, within=within))
        if outcome.verdict != "supported":
            reason = f"{outcome.reason} (in the cited sources)" if within else outcome.reason
            return replace(outcome, reason=reason)
        for citation in claim.citations if len(within or ()) > 1 else ():
            for doubted in _doubted(citation, inquiry, len(claim.citations)):
                if self._reader.read(doubted).verdict != "supported":
                    return unverifiable("a cited source does not support the claim")
        return outcome


def _doubted(citation: Citation, inquiry: Inquiry, parts: int) -> Iterator[Inquiry]:
    """The checks that remain for one citation, of a claim that its sources support together.

    A source must support its part of the sentence, or else give some of it that no other does.
    """
    part = replace(inquiry.claim, assertion=citation.part)
    wanted, held = set(terms(citation.part)), dict[int, set[str]]()
    for place in citation.sources:
        if place is not None:
            evidence = list(evidence_for(citation.part, inquiry.library, {}, {place}))
            held[place] = wanted.intersection(terms(" ".join(p.text for p in evidence)))
            if not held[place] or len(citation.sources) == 1:
                continue
            if check_figures(citation.part, [p.text for p in evidence]).contradiction:
                held[place] = set()
    if parts > 1 and len(held) > 1:
        yield replace(inquiry, claim=part, within=set(held))
    for place, own in held.items():
        others = [terms for other, terms in held.items() if other != place]
        if not (others and own.difference(*others)):
            yield replace(inquiry, claim=part, within={place})


def _abstention(claim: Claim, library: Library) -> Outcome:
    """It is false to say that the sources do not mention what one of their sentences is about."""
    topic = [word for word in words(claim.assertion) if word not in ("any", "information")]
    if topic and not _ASKS_FOR_MORE.search(claim.text):
        for passage in library.with_all(topic):
            if not NEGATION.search(passage.text):
                return unverifiable("the sources do speak of this", passage)
    return Outcome("abstained", 1.0, [])


def _finding(claim: Claim, outcome: Outcome, names: Sequence[str]) -> Finding:
    quoted = [
        Evidence(names[p.source] or f"sources[{p.source}]", p.text, p.start, p.end)
        for p in outcome.evidence
    ]
    quoted += [Evidence("calculation", working.text) for working in outcome.workings]
    return Finding(
        claim.text,
        outcome.verdict,
        outcome.confidence,
        tuple(quoted),
        correction=quoted[0].snippet if quoted and outcome.verdict == "contradicted" else "",
        reason=outcome.reason,
        start=claim.start,
        end=claim.end,
    )
