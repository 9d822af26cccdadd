"""Checking the copies that an `.eval` file keeps of its samples and its header.

Inspect's viewer lists samples from their summaries. Saving a log writes these again, so unless
they are byte for byte as signed, each is compared with what Inspect would make of its sample.
"""

import json
from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

from inspect_ai.log import EvalSampleSummary

from .._logs.files import (
    JOURNAL_SUMMARIES,
    START,
    SUMMARIES,
    member_name,
    open_archive,
    open_member,
    read_member,
    sample_members,
)
from .._logs.finding import reading
from .._logs.json_stream import JsonStream
from .._logs.scan import Scan
from .._model.header import header_parts, unequal
from .._model.remark import Remark
from .._model.values import Json, as_logged, present, spelled

# Older versions of Inspect wrote fewer members, but these were always there.
_ALWAYS = ("scores", "error", "limit", "target")


def summary_faults(scan: Scan, journal: bool) -> Iterator[Remark]:
    """The `journal` of a log that was never saved again may also tell of samples now replaced."""
    if scan.contents.layout is None:
        return
    with reading(scan.name), open_archive(scan.name) as archive:
        if SUMMARIES not in archive.NameToInfo:
            yield scan.remark("summary_edited", "the summaries were removed", None, "summaries")
            return
        unlisted = set(sample_members(archive))
        for summary in _summaries(archive, SUMMARIES):
            unlisted.discard(member_name(summary))
            yield from _differences(scan, archive, summary, "its summary")
        for name in sorted(unlisted):
            yield scan.remark("summary_edited", f"{name} has no summary", None, "summaries")
        if journal:
            yield from _journal_faults(scan, archive)


def _journal_faults(scan: Scan, archive: ZipFile) -> Iterator[Remark]:
    for name in archive.NameToInfo:
        if name.startswith(JOURNAL_SUMMARIES):
            for summary in _summaries(archive, name):
                yield from _differences(scan, archive, summary, "its summary in the journal")
    if START in archive.NameToInfo:
        header = {name: scan.header.get(name) for name in ("version", "eval", "plan")}
        for name in unequal(_finite(read_member(archive, START)), _finite(header)):
            yield scan.remark("summary_edited", f"{name} differs in the journal", None, name)


def _finite(header: Json) -> dict[str, str]:
    """Inspect writes NaN as null in the journal."""
    return header_parts(json.loads(spelled(header), parse_constant=lambda _: None))


def _summaries(archive: ZipFile, name: str) -> Iterator[Json]:
    with open_member(archive, name) as source:
        yield from JsonStream(source).values()


def _differences(scan: Scan, archive: ZipFile, summary: Json, what: str) -> Iterator[Remark]:
    place = (scan.name, summary["id"], summary["epoch"])
    if member_name(summary) not in archive.NameToInfo:
        yield Remark("summary_edited", f"{what} has no sample", *place, ("summaries",))
        return
    expected, stored = _summary_of(read_member(archive, member_name(summary))), present(summary)
    names = dict.fromkeys([*stored, *_ALWAYS])
    if changed := [n for n in names if spelled(stored.get(n)) != spelled(expected.get(n))]:
        message = f"{what} differs from the sample in {', '.join(changed)}"
        yield Remark("summary_edited", message, *place, tuple(changed))


def _summary_of(sample: Json) -> Json:
    limit, retries = sample.get("limit") or {}, sample.get("error_retries")
    members: dict[str, Any] = {
        **{name: sample[name] for name in EvalSampleSummary.model_fields if name in sample},
        "error": (sample.get("error") or {}).get("message"),
        "limit": limit.get("type"),
        "limit_reason": limit.get("reason"),
        "retries": None if retries is None else len(retries),
        "completed": True,
        "message_count": len(sample.get("messages") or ()),
    }
    summary = EvalSampleSummary.model_validate(members, context={"deserializing": True})
    return present(as_logged(summary))
