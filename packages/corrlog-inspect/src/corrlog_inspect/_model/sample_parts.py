"""A logged sample as named parts, spelled alike however Inspect stored it.

Inspect moves long texts to `attachments`, and the messages of model calls to the pools in
`events_data`. A converted log may have either in place again.
"""

import re
from hashlib import sha256
from typing import Any

from .values import Json, encoded, escaped, part_name, present

# A whole text that is a value: not the end of a longer one, and not a name.
_REFERENCE = re.compile(rb'"attachment://(?<!\\"attachment://)(\w+)"(?=[,\]}]|$)')
_MAY_HOLD_REFERENCES = ("error_retries", "timelines")


class SampleParts:
    """`fields` has one text for each part. `lists` has one for each message and each event."""

    def __init__(self, sample: Json) -> None:
        members = present(sample)
        self._attachments: dict[str, str] = members.pop("attachments", {})
        self._used: dict[bytes, bytes] = {}
        pools = members.pop("events_data", {})
        self._message_pool = [self._mark(message) for message in pools.get("messages", ())]
        self._call_pool = [self._mark(message) for message in pools.get("calls", ())]
        self.lists = {
            "messages": [self.text(present(message)) for message in members.pop("messages", ())],
            "events": [self.text(self._event(event)) for event in members.pop("events", ())],
        }
        self.fields = {
            f"scores.{escaped(scorer)}.{part_name(name)}": encoded(value)
            for scorer, score in members.pop("scores", {}).items()
            for name, value in present(score).items()
        }
        if "output" in members:
            members["output"] = _output(members["output"])
        for name, value in members.items():
            refers = name in _MAY_HOLD_REFERENCES or (name == "input" and isinstance(value, list))
            self.fields[part_name(name)] = self.text(value) if refers else encoded(value)
        if strays := self._stray_attachments():
            self.fields["attachments"] = encoded(strays)

    @property
    def used_attachments(self) -> set[str]:
        return {key.decode() for key in self._used}

    def text(self, value: object) -> bytes:
        """A value of the sample, spelled with its attachments in place."""
        text = encoded(value)
        if text.find(b'"attachment://') < 0:
            return text
        pieces = _REFERENCE.split(text)
        pieces[1::2] = [self._used.get(key) or self._attached(key) for key in pieces[1::2]]
        return b"".join(pieces)

    def _attached(self, key: bytes) -> bytes:
        if key.decode() not in self._attachments:
            return b'"attachment://%s"' % key
        self._used[key] = encoded(self._attachments[key.decode()])
        return self._used[key]

    def _mark(self, message: Any) -> str:
        """Each call repeats all the messages before it, so they are spelled once and hashed."""
        text = self.text(present(message) if isinstance(message, dict) else message)
        return sha256(text).hexdigest()

    def _event(self, event: Json) -> Json:
        if event.get("event") != "model":
            return event if all(event.values()) else present(event)
        event = present(event)
        event["output"] = _output(event.get("output", {}))
        event["input"] = [self._mark(message) for message in event.get("input", ())]
        if pooled := _from_pool(event.get("input_refs"), self._message_pool):
            # Inspect ignores messages in place beside references. A digest must not.
            event["ignored"], event["input"] = event["input"], pooled
            del event["input_refs"]
        if "call" in event:
            event["call"] = self._call(present(event["call"]))
        return present(event)

    def _call(self, call: Json) -> Json:
        call["request"] = request = {
            name: [self._mark(item) for item in value] if isinstance(value, list) else value
            for name, value in call.get("request", {}).items()
        }
        if pooled := _from_pool(call.get("call_refs"), self._call_pool):
            name = call.pop("call_key", "messages")
            call["ignored"], request[name] = request.get(name), pooled
            del call["call_refs"]
        return present(call)

    def _stray_attachments(self) -> Json:
        """Inspect may drop one that nothing refers to, so it counts only if it was edited."""
        used = self.used_attachments
        return {
            key: text
            for key, text in self._attachments.items()
            if key not in used
            and not sha256(text.encode(errors="surrogatepass")).hexdigest().startswith(key)
        }


def _from_pool(spans: list[list[int]] | None, pool: list[str]) -> list[str]:
    if not spans or not all(0 <= start < end <= len(pool) for start, end in spans):
        return []
    if sum(end - start for start, end in spans) > 1_000_000:
        raise ValueError("a model call has more than 1,000,000 messages")
    return [mark for start, end in spans for mark in pool[start:end]]


def _output(output: Json) -> Json:
    """Inspect fills an empty completion from the first choice when it reads a log."""
    output = present(output)
    if output.get("completion") or "choices" not in output:
        return output
    content = output["choices"][0]["message"]["content"]
    if isinstance(content, list):
        content = "\n".join(part["text"] for part in content if part.get("type") == "text")
    return {**output, "completion": content}
