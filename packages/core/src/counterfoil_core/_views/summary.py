"""What every view says about a record. Its metadata may have any shape."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import msgspec

from .._format.shape import Kind, kind_of
from .sentences import composed
from .steps import FLAGGED, OF_A_CALL, Outcome, came_out, step_of
from .text import name, names


class Summary(msgspec.Struct, frozen=True, gc=False):
    """A member that the record lacks is empty.

    An unknown's subject and note are its `target` and `reason`. `sentence` holds no content, and
    `answers` is the ID of the receipt that an approval or an override is about. `time` is
    when it was signed, and `happened` the time that a replayed transcript gives.
    """

    id: str
    time: datetime
    kind: Kind
    source: str
    agent: str
    principal: str
    tool: str
    rules: tuple[str, ...]
    type: str
    target: str
    reason: str
    run: str
    step: str
    outcome: Outcome
    label: str
    sentence: str
    call: str
    from_call: str
    answers: str
    by: str
    replayed: bool
    happened: str

    @property
    def detail(self) -> str:
        """What happened, in the best words that the record has."""
        if self.sentence:
            by = "" if self.by in self.sentence else f" By {self.by}."
            when = self.happened and f" The transcript's time: {self.happened}."
            return self.sentence + by + when
        if self.step == "sample" and self.reason:
            return self.reason.removesuffix(".") + "."
        # A tool's identity is a digest where its name has a space or another script.
        hashed = self.tool and "sha256:" in self.target
        what = f"{self.type} {self.tool if hashed else self.target}".strip()
        return f"{what}: {self.reason}" if self.reason else what


def summarize(record: dict[str, Any]) -> Summary:
    """The summary of a well-formed record."""
    metadata = record.get("metadata", {})
    if action := record.get("action"):
        type, target, reason = action["type"], action.get("target", ""), record["reason"]
    else:
        type, target, reason = "", record["subject"], record.get("note", "")
    kind, step = kind_of(record), step_of(type, metadata)
    unfinished = step == "end" and metadata.get("status") not in (None, "success")
    outcome, label = came_out(step, "unknown" if unfinished else kind, chained="ledger" in record)
    severities = metadata.get("severities")
    if outcome is Outcome.PASSED and isinstance(severities, dict):
        label = FLAGGED if "redact" in severities.values() else label
    # Receipts of the published corrlog-inspect name their scorers in `failing_scorers` alone.
    rules = names(metadata.get("rules") or metadata.get("failing_scorers"))
    call = answers = ""
    if step in OF_A_CALL:
        answers = name(metadata.get("receipt"))
        # In release 0.3.0 a call is one receipt, and whatever answers it.
        call = name(metadata.get("call")) or answers
        # What a proxy withholds may be of no call, such as a tool's definition or a resource.
        if not call and metadata.get("step") not in ("withheld", "override"):
            call = record["correctionId"]
    return Summary(
        id=record["correctionId"],
        time=_moment(record["timestamp"]),
        kind=kind,
        source=name(metadata.get("source")),
        agent=record["agent"]["id"],
        principal=record["principal"]["id"],
        tool=name(metadata.get("tool")),
        rules=rules,
        type=type,
        target=target,
        reason=reason,
        run=name(metadata.get("run_id")),
        step=step,
        outcome=outcome,
        label=label,
        sentence=(step and name(metadata.get("summary"))) or composed(step, label, rules, metadata),
        call=call,
        from_call=name(metadata.get("from_call")),
        answers=answers,
        by=step and name(metadata.get("by")),
        replayed=metadata.get("replayed") is True or metadata.get("made_from") == "log",
        happened=name(metadata.get("time")) if metadata.get("replayed") is True else "",
    )


def _moment(timestamp: str) -> datetime:
    moment = msgspec.convert(timestamp, datetime)
    # On the first and last day of the calendar, an offset can leave no date in UTC.
    with suppress(OverflowError):
        return moment.astimezone(UTC)
    return moment
