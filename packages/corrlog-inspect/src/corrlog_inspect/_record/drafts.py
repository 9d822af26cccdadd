"""The records of an eval, drafted alike by the hook and by the commands that sign afterwards."""

import secrets
from collections.abc import Iterable, Iterator
from dataclasses import asdict

import msgspec
from inspect_ai.log import EvalSample

from counterfoil_core import lossless
from counterfoil_core.wording import counted

from .._logs.scan import Scan
from .._model.attempt import Attempt
from .._model.figures import MAX_FIGURES, Counts, Figure
from .._model.header import header_parts, plan_of, salted
from .._model.questions import Tagger
from .._model.receipt_digests import digest_sample, has_own_salt
from .._model.records import END, SAMPLE, SAMPLES, SCORES, START, Draft, Origin
from .._model.rows import Row, turned
from .._model.rules import Rules
from .._model.values import Json

_BATCH_BYTES = 200_000


def new_salt() -> str:
    return secrets.token_hex(16)


def start_draft(header: Json, salt: str, rules: Rules, replayed: bool = False) -> Draft:
    attempt, plan = Attempt.of(header["eval"]), plan_of(header)
    members = {
        "plan": plan,
        "header": salted(header_parts({name: header.get(name) for name in ("eval", "plan")}), salt),
        "failure_rules": rules.texts,
        "summary": f"{attempt.task} started on {attempt.model}, with {plan['planned']:,} planned.",
    }
    return Draft(attempt, START, members, replayed)


def receipt_draft(
    attempt: Attempt, row: Row, failures: Json, sample: EvalSample, rules: Rules, made_from: Origin
) -> Draft:
    members = {
        "severity": "incorrect",
        "failing_scorers": lossless(failures),
        "rules": sorted(failures),
        "failure_rules": rules.texts,
        "sample_id": row.uuid,
        "dataset_sample_id": row.id,
        "epoch": row.epoch,
        "subject_ref": f"inspect:{attempt.eval_id}/{row.uuid}",
        "errored": row.errored,
        "made_from": made_from,
        "summary": f"Sample {row.id}, epoch {row.epoch}, of {attempt.task} failed "
        f"{', '.join(sorted(failures))}.",
    }
    if has_own_salt(sample):
        members["digests"] = vars(digest_sample(sample))
    return Draft(attempt, SAMPLE, members, made_from == "log")


def batch_drafts(
    attempt: Attempt, rows: Iterable[Row], edition: str | None = None, replayed: bool = False
) -> Iterator[Draft]:
    def draft() -> Draft:
        what = "content" if edition else "scores"
        summary = f"Digests of the {what} of {counted(len(batch), 'sample')} of {attempt.task}."
        members = {"rows": batch, "edition": edition, "summary": summary}
        return Draft(attempt, SAMPLES if edition else SCORES, members, replayed)

    batch: list[Json] = []
    size = 0
    for row in rows:
        batch.append(msgspec.to_builtins(row))
        size += 500 + sum(map(len, row.marks)) + sum(map(len, row.marks.values()))
        if size > _BATCH_BYTES:
            yield draft()
            batch, size = [], 0
    if batch:
        yield draft()


def locked_rows(scan: Scan, salt: str, tag: Tagger | None = None) -> Iterator[Row]:
    """The rows of a log as they are signed. Without a `tag`, they say nothing of the dataset."""
    for row, key, *_ in scan.samples():
        row.lock = turned(salt, key, scan.attempt.eval_id)
        row.question = tag(row.question) if tag and row.question else None
        yield row


def end_drafts(
    scan: Scan, salt: str, tag: Tagger | None, replayed: bool, kept: int = 0
) -> Iterator[Draft]:
    members = {"kept": kept, "data": tag(scan.data) if tag and scan.size else None}
    return edition_drafts(scan, salt, locked_rows(scan, salt, tag), END, members, replayed)


def edition_drafts(
    scan: Scan, salt: str, rows: Iterable[Row], kind: str, members: Json, replayed: bool
) -> Iterator[Draft]:
    """The rows of a log, and then the record that closes them. An amendment needs only new rows."""
    members = {
        **_outcome(scan.attempt, scan.status, scan.counts, scan.figures),
        "samples": scan.size,
        "root": scan.root,
        "header": scan.digests(salt),
        "layout": scan.layout(salt),
        **members,
    }
    yield from batch_drafts(scan.attempt, rows, members["edition"], replayed)
    yield Draft(scan.attempt, kind, members, replayed)


def bare_end_draft(attempt: Attempt, status: str, counts: Counts, figures: list[Figure]) -> Draft:
    """The end of an eval whose log could not be read."""
    return Draft(attempt, END, _outcome(attempt, status, counts, figures[:MAX_FIGURES]))


def stated(figures: list[Figure]) -> list[Json]:
    return [{"name": f.name, "value": f.value, "samples": f.samples} for f in figures]


def _outcome(attempt: Attempt, status: str, counts: Counts, figures: list[Figure]) -> Json:
    headline = f" and {figures[0]}" if figures else ""
    return {
        "edition": secrets.token_hex(8),
        "status": status,
        "counts": asdict(counts),
        "figures": stated(figures),
        "summary": f"{attempt.task} ended with the status {status}{headline} ({counts}).",
    }
