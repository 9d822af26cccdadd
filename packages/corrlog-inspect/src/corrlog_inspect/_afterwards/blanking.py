"""Taking text out of a log in memory. Nothing here reads or writes."""

import dataclasses
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from secrets import token_urlsafe
from typing import Any, Literal, get_origin

from inspect_ai.log import EvalLog, EvalSample
from inspect_ai.scorer import Score, ScoreEdit
from pydantic import BaseModel

from counterfoil_core import InputError

from .._model.receipt_digests import has_own_salt
from .._model.values import escaped

MARKER = "[REDACTED]"

# Inspect's own IDs and times, in which a short text may turn up by chance.
_MACHINE_MADE = re.compile(r"(.*_)?(id|uuid)|(started|completed)_at|created|version")
_BULK = ("samples", "reductions")


@dataclass
class Blanked:
    """`samples` names the fields that had any of the texts, by each sample's uuid."""

    log: EvalLog
    samples: dict[str, list[str]]
    in_header: bool


def blanked(log: EvalLog, texts: Sequence[str], old_receipts: bool) -> Blanked:
    """A copy without the texts, and without the secrets that salted their digests."""
    pattern = re.compile("|".join(map(re.escape, sorted(texts, key=len, reverse=True))))
    blank = _Rewriter(lambda text: pattern.sub(MARKER, text), _MACHINE_MADE.fullmatch)
    header = {name: blank(value) for name, value in log if name not in (*_BULK, "location")}
    samples, touched = [], {}
    for sample in log.samples or ():
        if pattern.search(str(sample.id)):
            raise InputError(f"the text is in the ID of sample {sample.id}, which the ledger holds")
        samples.append(clean := blank.fresh()(sample))
        if fields := [name for name, value in sample if getattr(clean, name) is not value]:
            touched[escaped(sample.uuid or "")] = fields
    reductions = blank.fresh()(log.reductions)
    in_header = any(value is not getattr(log, name) for name, value in header.items())
    in_header |= reductions is not log.reductions and not touched
    if not (touched or in_header):
        raise InputError("nothing to redact: the log holds none of the texts")
    # Any sample opens the header's salt, so a text in the header takes the secrets of all.
    spent = [s for s in samples if in_header or escaped(s.uuid or "") in touched]
    renamed = {
        secret: token_urlsafe(16) for sample in spent for secret in _secrets(sample, old_receipts)
    }
    rename = _Rewriter(lambda text: renamed.get(text, text), lambda _: False)
    update = {**header, "samples": [rename.fresh()(s) for s in samples], "reductions": reductions}
    return Blanked(log.model_copy(update=update), touched, in_header)


def _secrets(sample: EvalSample, old_receipts: bool) -> list[str]:
    first, second = [*(event.uuid for event in sample.events[:2]), None, None][:2]
    if not (first and second and sample.uuid):
        raise InputError(f"sample {sample.id} is from a version of Inspect too old to redact")
    salting = sample.messages[:1] if old_receipts or has_own_salt(sample) else []
    return [first, *(message.id for message in salting if message.id)]


class _Rewriter:
    """Changes every text in a value. What has no change comes back as the same object."""

    def __init__(self, change: Callable[[str], str], skips: Callable[[str], object]) -> None:
        self._change = change
        self._skips = skips
        # Each model call of a sample shares its messages with the calls before it.
        self._done: dict[int, Any] = {}

    def fresh(self) -> "_Rewriter":
        return _Rewriter(self._change, self._skips)

    def __call__(self, value: Any) -> Any:
        if isinstance(value, str):
            return value if (text := self._change(value)) == value else text
        if id(value) not in self._done:
            self._done[id(value)] = value, self._rewritten(value)
        return self._done[id(value)][1]

    def _rewritten(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            items = [self._item(item) for item in value]
            return value if all(a is b for a, b in zip(items, value, strict=True)) else items
        if isinstance(value, dict):
            keys, items = self(before := list(value)), self(held := list(value.values()))
            if len(set(keys)) < len(keys):
                raise InputError("two keys of one table would become the same; choose other text")
            return (
                value if keys is before and items is held else dict(zip(keys, items, strict=True))
            )
        if isinstance(value, BaseModel):
            kinds = {name: field.annotation for name, field in type(value).model_fields.items()}
            update = self._fields(value, kinds)
            if "value" in update and isinstance(value, Score | ScoreEdit):
                raise InputError("the text is in the value of a score, which cannot be hidden")
            return value.model_copy(update=update) if update else value
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            update = self._fields(value, {f.name: f.type for f in dataclasses.fields(value)})
            return dataclasses.replace(value, **update) if update else value
        return value

    def _item(self, value: Any) -> Any:
        """A PIN or an account among a tool's arguments, or in metadata, may be a number."""
        if type(value) in (int, float) and self._change(str(value).removesuffix(".0")) == MARKER:
            return MARKER
        return self(value)

    def _fields(self, value: object, kinds: dict[str, Any]) -> dict[str, Any]:
        free = [n for n, kind in kinds.items() if not (self._skips(n) or _is_choice(kind))]
        pairs = ((name, getattr(value, name)) for name in free)
        return {name: new for name, old in pairs if (new := self(old)) is not old}


def _is_choice(kind: Any) -> bool:
    """One of Inspect's fixed words, such as a message's role."""
    choices = [arm for arm in getattr(kind, "__args__", ()) if arm is not type(None)]
    return get_origin(kind) is Literal or (len(choices) == 1 and _is_choice(choices[0]))
