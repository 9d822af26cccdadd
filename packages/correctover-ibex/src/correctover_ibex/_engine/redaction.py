"""A value with a typed placeholder in the place of each find."""

import copy
import dataclasses
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any

import orjson

from correctover_ibex._engine.hazards import Find, Scanner
from correctover_ibex._model.rule import Rule
from correctover_ibex._patterns.single import compiled
from correctover_ibex._policy.tables import Settings
from correctover_ibex._policy.tool import ToolPolicy
from correctover_ibex._reading import spellings
from correctover_ibex._reading.output import encoded
from correctover_ibex._reading.part import Part, part_of
from correctover_ibex._reading.places import ROOT
from correctover_ibex._reading.reader import read
from counterfoil_core import CounterfoilError

PLACEHOLDER = r"\[REDACTED:[a-z0-9_]+\]"
_BATCH, _HEAD, _MIN_COPY = 500, 64, 8


class NotRedactable(CounterfoilError):
    """A find would be left in the value, so all of it must be withheld."""


def redacted(value: Any, policy: ToolPolicy) -> Any:
    """A copy of the same shape, without what the policy redacts. Raises NotRedactable."""
    scanner = Scanner(policy, policy.patterns)
    try:
        # A find that an encoding hides is replaced once its text is spelled plainly.
        for is_respelled in (False, True):
            if not (found := _found(scanner, value)):
                return value
            replacer = _Replacer(scanner, found, is_respelled)
            changed = _mapped(value, replacer.replaced)
            if replacer.has_met_all() and not _found(scanner, changed):
                return changed
    except (RecursionError, TypeError, AttributeError, ValueError):
        pass
    raise NotRedactable("a find could not be replaced")


def masked(text: str) -> str:
    """A text without its credentials, whatever a policy says. At worst, only a placeholder."""
    try:
        return str(redacted(text, _masking()))
    except NotRedactable:
        return "[REDACTED:text]"


@lru_cache(maxsize=1)
def _masking() -> ToolPolicy:
    return ToolPolicy(Settings(), [{"kind:secret": "redact"}])


def _placeholder(rule: Rule) -> bytes:
    return b"[REDACTED:%s]" % rule.id.partition(".")[2].removeprefix("secret_").encode()


def _finds(scanner: Scanner, part: Part) -> Iterator[Find]:
    for find in scanner.finds(part, every=True):
        if find.rule.kind == "unchecked":
            raise NotRedactable("the value could not be scanned to its end")
        if scanner.policy.severity_of(find.rule) == "redact" and find.end > find.start:
            yield find


def _found(scanner: Scanner, value: Any) -> dict[bytes, Rule]:
    """The text of each find."""
    reading = read(value)
    if reading.unread or reading.is_too_large:
        raise NotRedactable("the value could not be read")
    parts = [*reading.parts, *scanner.beside(reading, reading.printed)]
    parts = [part for part in parts if not part.path.endswith(".blob")]  # replaced as base64
    found: dict[bytes, Rule] = {}
    for find in (find for part in parts for find in _finds(scanner, part)):
        found.setdefault(find.text[find.start : find.end], find.rule)
    return found


def _quotings(text: bytes) -> Iterator[bytes]:
    """A text as it is, and as JSON quotes and unquotes it."""
    yield text
    yield orjson.dumps(text.decode("utf-8", "replace"))[1:-1]
    while b"\\" in text and (plainer := spellings.unquoted(text)) != text:
        yield (text := plainer)


class _Replacer:
    """Replaces each found text wherever it stands, so that no bare copy of it is left."""

    def __init__(self, scanner: Scanner, found: dict[bytes, Rule], is_respelled: bool) -> None:
        self._scanner, self._found, self._is_respelled = scanner, found, is_respelled
        self._met: set[bytes] = set()
        self._by_head: dict[bytes, list[bytes]] = {}
        forms = {form for text in found for form in _quotings(text) if form}
        self._rules = {form: found[text] for text in found for form in _quotings(text)}
        for form in sorted(forms, key=len, reverse=True):
            self._by_head.setdefault(form.decode("utf-8", "ignore")[:_HEAD].encode(), []).append(
                form
            )
        heads = sorted(self._by_head, key=len, reverse=True)
        spelled = ["".join(f"\\x{{{ord(c):x}}}" for c in head.decode()) for head in heads]
        self._patterns = ["|".join(spelled[n : n + _BATCH]) for n in range(0, len(heads), _BATCH)]

    def replaced(self, string: str) -> str:
        text = given = encoded(string)
        if self._is_respelled and any(_finds(self._scanner, part := part_of(ROOT, text))):
            text = spellings.unescaped(Part(ROOT, part.text))
            views = [
                v for v in spellings.as_displayed(text) if any(_finds(self._scanner, Part(ROOT, v)))
            ]
            text = views[0] if views else text
        pieces, done = [], 0
        for start, form in sorted(self._spans(text), key=lambda span: (span[0], -len(span[1]))):
            self._met.add(form)
            if start >= done:
                pieces += [text[done:start], _placeholder(self._rules[form])]
            done = max(done, start + len(form))
        text = b"".join([*pieces, text[done:]])
        return string if text == given else text.decode()

    def _spans(self, text: bytes) -> Iterator[tuple[int, bytes]]:
        for pattern in self._patterns:
            for match in compiled(pattern).finditer(text):
                start, end = match.span()
                form = next((f for f in self._by_head[match[0]] if text.startswith(f, start)), None)
                # A short find may be a part of any longer word.
                is_inside = (
                    text[max(start - 1, 0) : start].isalnum() or text[end : end + 1].isalnum()
                )
                if form and (
                    len(form) >= _MIN_COPY or not is_inside or self._rules[form].kind != "secret"
                ):
                    yield start, form

    def has_met_all(self) -> bool:
        """False if a find lies across two strings, or was seen only in another spelling."""
        met = b"\0".join(self._met)
        return all(
            any(form in self._met or form in met for form in _quotings(text))
            for text in self._found
        )


def _mapped(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of a value in which each string is changed."""
    if isinstance(value, str):
        return value if (text := change(value)) == value else text
    if isinstance(value, bytes | bytearray):
        given = value.decode("utf-8", "backslashreplace")
        return value if (text := change(given)) == given else text.encode()
    if isinstance(value, Mapping):
        mapped = {_mapped(key, change): _mapped(item, change) for key, item in value.items()}
        if len(mapped) < len(value):
            raise NotRedactable("two names would become one")
        return mapped
    if isinstance(value, list | tuple | set | frozenset):
        items = [_mapped(item, change) for item in value]
        return getattr(value, "_make", type(value))(items)
    if hasattr(value, "model_copy"):
        return value.model_copy(update={name: _mapped(item, change) for name, item in value})
    is_process = type(value).__name__ == "CompletedProcess"
    if is_process or (dataclasses.is_dataclass(value) and not isinstance(value, type)):
        names = vars(value) if is_process else [field.name for field in dataclasses.fields(value)]
        value, original = copy.copy(value), value
        for name in names:
            object.__setattr__(value, name, _mapped(getattr(original, name), change))
    return value
