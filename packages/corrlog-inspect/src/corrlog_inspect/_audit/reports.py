"""What an audit says of each attempt: of those whose logs it was given, and of their rivals."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from .._model.results import Amendment, AttemptReport
from .._model.statements import Edition
from .amendments import described
from .signed import Signed, Trail
from .standing import Standing


def attempt_report(trail: Trail, edition: Edition | None, signed: Signed) -> AttemptReport:
    """An attempt as one edition of it was signed, by default the first."""
    first, end = trail.first, edition or trail.end
    applied = [each.edition for each in trail.chain(edition)] if edition else []
    return AttemptReport(
        task=first.task or "",
        model=first.model,
        eval_id=first.eval_id,
        created=first.eval_created,
        status=end.status if end else "started",
        counts=end.counts if end else None,
        figures=end.figures if end else [],
        plan=trail.start.plan if trail.start else {},
        replayed=bool(trail.end and trail.end.replayed),
        failures=signed.shelf.count(trail.failed),
        amendments=[described(each, signed, each.edition in applied) for each in trail.amendments],
    )


def log_report(standing: Standing, signed: Signed, confirmed: bool) -> AttemptReport:
    scan = standing.scan
    shards = [attempt_report(trail, edition, signed) for trail, edition in standing.shards.items()]
    if standing.comparison:
        report = attempt_report(standing.comparison.trail, standing.comparison.edition, signed)
    else:
        report = replace(
            shards[0],
            eval_id=scan.attempt.eval_id,
            created=scan.attempt.created,
            counts=scan.counts,
            plan={**shards[0].plan, "planned": scan.counts.planned},
            amendments=[amendment for shard in shards for amendment in shard.amendments],
            failures=sum(shard.failures for shard in shards),
        )
    amendments = [*_inherited(standing, signed), *report.amendments]
    for amendment in [a for a in amendments if a.applied and a.change == "amended"][-1:]:
        amendment.changes[:0] = [replace(fault, log=None) for fault in standing.excused]
    return replace(
        report,
        log=scan.name,
        figures=standing.figures,
        amendments=amendments,
        data=scan.data if scan.size else None,
        shards=shards,
        replayed=standing.replayed,
        confirmed=confirmed,
    )


def rival_reports(
    standings: Sequence[Standing], shown: set[Trail], signed: Signed
) -> Iterator[AttemptReport]:
    """The attempts beside those `shown` that have a log's model, and its task's name or data."""
    ends: dict[tuple[str, str], list[Edition]] = {}
    for standing in standings:
        attempt = standing.scan.attempt
        own = [trail.editions[0] for trail in standing.sources if trail in shown]
        for subject in _subjects(attempt.task, attempt.model, own):
            ends.setdefault(subject, []).extend(own)
    for trail in signed.trails.values():
        first = trail.first
        subjects = ends.keys() & _subjects(first.task or "", first.model, trail.editions[:1])
        if subjects and trail not in shown:
            audited = [end for subject in subjects for end in ends[subject]]
            other = signed.other_questions(trail.end, audited) if trail.end and audited else None
            yield replace(attempt_report(trail, None, signed), other_data=other)


def _subjects(task: str, model: str, ends: list[Edition]) -> set[tuple[str, str]]:
    # A task has its package's name only when it is installed.
    return {(task.rpartition("/")[2], model), *((end.data, model) for end in ends if end.data)}


def _inherited(standing: Standing, signed: Signed) -> list[Amendment]:
    chains = (signed.trail_of[name].chain(last) for name, last in standing.inherited.items())
    amendments = {each.edition: each for chain in chains for each in chain[1:]}
    return [described(amendment, signed, applied=True) for amendment in amendments.values()]
