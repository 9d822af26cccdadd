"""Credentials, instructions and the user's patterns, wherever they stand and however spelled."""

from collections.abc import Iterator, Sequence
from hashlib import sha256
from itertools import islice
from typing import Any

from msgspec import Struct

from correctover_ibex._engine.call import Hit
from correctover_ibex._engine.findings import findings_of, unchecked, unread_hits
from correctover_ibex._model.rule import HAZARDS, REDACTABLE, Rule, Scope
from correctover_ibex._model.verdict import Finding
from correctover_ibex._patterns.sets import PatternSet
from correctover_ibex._patterns.single import TooManyMatches, holds, matches
from correctover_ibex._policy.tool import ToolPolicy
from correctover_ibex._reading import spellings
from correctover_ibex._reading.json_text import NOT_JSON
from correctover_ibex._reading.output import json_text
from correctover_ibex._reading.part import Part, part_of
from correctover_ibex._reading.places import ROOT, line_and_column, path_at
from correctover_ibex._reading.reader import Reading, read
from correctover_ibex._rules.custom import CHECK_FAILED
from correctover_ibex._rules.instructions import SOURCE_FILE
from correctover_ibex._rules.structure import BINARY

_UNSAFE = HAZARDS | {"unchecked"}
_MARKERS = PatternSet(Scope.ANYWHERE)
_NEAR = 80


class Find(Struct, frozen=True):
    """A match that counts, in one spelling of a text."""

    rule: Rule
    text: bytes
    start: int
    end: int
    is_encoded: bool = False
    """The span is base64, and the match is inside it."""


class Scanner(Struct, frozen=True):
    policy: ToolPolicy
    patterns: Sequence[tuple[Rule, str]]
    """The user's own."""
    arguments: Any = None
    is_file: bool = False
    """A file's escapes are its author's, and nobody undoes them on the way to the model."""

    def finds(self, part: Part, every: bool = False) -> Iterator[Find]:
        """The first find of each pattern in each spelling of a part, or `every` one."""
        text = spellings.unescaped(part)
        views = spellings.as_displayed(text, excerpt=True)
        for view in (text, *views):
            for rule, pattern in _MARKERS.scan(
                view, part.candidates() if view is part.text else None
            ):
                if rule.as_written and view is not text:
                    continue
                for exact in self._as_written(part) if rule.as_written else (view,):
                    yield from self._matching(rule, pattern.text, exact, every)
        if self.patterns:
            quoted = json_text(part.data) if part.form == "printed" else text
            for view in dict.fromkeys((part.text, text, *views, *spellings.quoted_strings(quoted))):
                for rule, own in self.patterns:
                    yield from self._matching(rule, own, view, every)
        yield from self._encoded(text)

    def _as_written(self, part: Part) -> Iterator[bytes]:
        yield part.text
        if part.data is not NOT_JSON and not self.is_file:
            whole = part if part.is_whole else part_of(ROOT, part.text)
            yield b"\n".join(spellings.strings_in(whole.data))

    def _encoded(self, text: bytes) -> Iterator[Find]:
        for start, end, content in spellings.base64_in(text):
            inside = self.finds(Part(ROOT, content))
            for rule in {find.rule.id: find.rule for find in inside}.values():
                if rule.kind in REDACTABLE or rule is CHECK_FAILED:
                    yield Find(rule, text, start, end, True)

    def _matching(self, rule: Rule, pattern: str, text: bytes, every: bool) -> Iterator[Find]:
        if self.policy.severity_of(rule) == "off" or (self.is_file and rule is BINARY):
            return
        if rule.unless_asked and holds(rule.unless_asked, json_text(self.arguments)):
            return
        try:
            yield from islice(self._unexcused(rule, pattern, text), None if every else 1)
        except TooManyMatches:
            yield Find(CHECK_FAILED, text, 0, 0)

    def _unexcused(self, rule: Rule, pattern: str, text: bytes) -> Iterator[Find]:
        is_secret = rule.kind == "secret"
        for match in matches(pattern, text, is_secret):
            start, end = span = match.span()
            if holds(rule.unless, text[start:end]):
                continue
            if rule.unless_near and holds(
                rule.unless_near, text[max(start - _NEAR, 0) : end + _NEAR]
            ):
                continue
            if rule.kind == "instruction" and self._is_a_literal(rule, text, start):
                continue
            if is_secret and not (span := self._credential(rule, text, start, match.span(1))):
                continue
            yield Find(rule, text, *span)

    def _in_source(self) -> bool:
        return self.is_file and holds(SOURCE_FILE, json_text(self.arguments))

    def _is_a_literal(self, rule: Rule, text: bytes, start: int) -> bool:
        """Code that tests for a phrase, or looks for one, opens a string with it."""
        quotes = text[max(start - 2, 0) : start]
        opens = quotes[-1:] in (b'"', b"'") and quotes[:1] != quotes[1:]
        return opens and not rule.as_written and self._in_source()

    def _credential(
        self, rule: Rule, text: bytes, match: int, group: tuple[int, int]
    ) -> tuple[int, int] | None:
        from correctover_ibex._engine.lookalikes import credential_at

        span = credential_at(rule, text, match, group, self._in_source())
        allowed = self.policy.settings.integrity_rules.allowed_secrets
        if span and allowed and f"sha256:{sha256(text[slice(*span)]).hexdigest()}" in allowed:
            return None
        return span

    def hits(self, reading: Reading, attached: Sequence[str] = ()) -> list[Hit]:
        """One for each rule in each part, and one more for a rule that is broken only beside."""
        hits = []
        for part in reading.parts:
            hits += self._placed(part)
        if attached or (reading.wrapping and reading.wrapping.has_more()):
            known = {hit.rule.id for hit in hits}
            for part in self.beside(reading, attached):
                for hit in self._placed(part):
                    if hit.rule.kind in _UNSAFE and hit.rule.id not in known:
                        known.add(hit.rule.id)
                        hits.append(hit)
        return hits

    def beside(self, reading: Reading, attached: Sequence[str] = ()) -> Iterator[Part]:
        """All that may reach the model with an output's parts."""
        if inside := reading.wrapping:
            yield from inside.outer
            yield from (part_of(path, rest) for path, rest in inside.rests)
            if len(inside.pieces) > 1:
                yield from (Part(ROOT, gap.join(inside.pieces)) for gap in (b"", b"\n"))
        for text in attached:
            other = read(text)
            for part in [*other.parts, *self.beside(other)] or [part_of(ROOT, text)]:
                yield Part("attached", part.text, part.data, part.form, None, part.is_whole)

    def _placed(self, part: Part) -> list[Hit]:
        if not self.patterns and _is_clean(part):
            return []
        hits: dict[str, Hit] = {}
        for find in self.finds(part):
            if find.rule is CHECK_FAILED:
                hits[find.rule.id] = unchecked(TooManyMatches())
            elif find.rule.id not in hits:
                hits[find.rule.id] = Hit(find.rule, _place(part, find))
        return list(hits.values())


def _is_clean(part: Part) -> bool:
    """True if it is quickly seen that a part, taken alone, matches no built-in marker."""
    if (candidates := part.candidates()) is None or not spellings.is_plain(part.text):
        return False
    return not (candidates & _MARKERS.members and _MARKERS.scan(part.text, candidates))


def _place(part: Part, find: Find) -> str:
    if part.data is not NOT_JSON and part.path[0] == ROOT:
        return path_at(part.path, find.text, find.end) or part.place()
    if part.path != ROOT:
        return part.path
    decoded = "" if find.text is part.text else " of the decoded text"
    return line_and_column(find.text, find.start) + decoded


def hazards_in(value: Any, policy: ToolPolicy) -> tuple[Finding, ...]:
    """The hazards in any value, such as a notice or a tool's description, worst first.

    A value that cannot be scanned to its end has a finding of the kind `unchecked`.
    """
    reading = read(value)
    try:
        hits = Scanner(policy, policy.patterns).hits(reading, reading.printed)
        hits = unread_hits(reading) + [hit for hit in hits if hit.rule.kind in _UNSAFE]
    except Exception as error:
        hits = [unchecked(error)]
    return findings_of(hits, policy) if hits else ()
