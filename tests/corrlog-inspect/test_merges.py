"""A merged log has no record of its own. Its shards' records must answer for all that it states."""

import os

import pytest
from inspect_ai import Epochs
from inspect_ai.log import (
    merge_eval_log_shards,
    read_eval_log,
    recompute_metrics,
    write_eval_log,
)
from inspect_ai.scorer import accuracy, bootstrap_stderr, metric

from corrlog_inspect import amend, audit, backfill
from eval_kit import (
    KEY,
    LEDGER,
    PUBLIC,
    assert_confirmed,
    causes,
    edit,
    faults,
    flip,
    log_files,
    quiz,
    regrade_peru,
    run,
)

MERGED = "logs/merged.eval"
AUDIT = ("audit", MERGED, "--receipts", LEDGER, "--key", PUBLIC)


def run_shards(**options):
    for shard, ids in enumerate((["france", "peru"], ["japan"])):
        run(quiz(**options), sample_id=ids, log_dir=f"logs/merged.shards/{shard}")
    merge_eval_log_shards(MERGED, quiz(**options), sample_count=3)


def run_shards_with_a_random_metric():
    run_shards(metrics=[bootstrap_stderr(), accuracy()])


def run_shards_in_epochs():
    run_shards(epochs=Epochs(2, ["max", "mean"]))


def metrics(log):
    return log.results.scores[0].metrics


def test_a_log_merged_from_shards_passes_with_or_without_them(replay):
    replay(run_shards)

    assert assert_confirmed().samples == 3
    result = assert_confirmed(MERGED)
    headline = result.evals[0].figures[0]
    assert (headline.value, headline.recomputed, result.other_attempts) == (1 / 3, True, [])
    assert causes(result.notes) == ["merged"]
    assert backfill("logs", "backfilled.jsonl", KEY).written == 2
    assert audit(MERGED, "backfilled.jsonl", PUBLIC).ok


def drop_and_recompute(log, sample):
    log.samples.remove(sample)
    recompute_metrics(log)


@pytest.mark.parametrize(
    "change",
    [
        flip,
        drop_and_recompute,
        lambda log, _: setattr(metrics(log)["accuracy"], "value", 0.813),
        lambda log, _: setattr(metrics(log)["stderr"], "name", "accuracy"),
        lambda log, _: metrics(log).pop("stderr"),
        lambda log, _: setattr(log.results.scores[0], "scored_samples", 30),
        lambda log, _: setattr(log.results.scores[0], "unscored_samples", 30),
        lambda log, _: setattr(log.results, "total_samples", 30),
        lambda log, _: setattr(log.results, "logged_samples", 30),
        lambda log, _: setattr(log.results.headline, "metric", "stderr"),
        lambda log, _: setattr(log.reductions[0].samples[1], "value", 1),
        lambda log, _: setattr(log.eval.dataset, "name", "gpqa"),
        lambda log, _: setattr(log.eval.dataset, "sample_ids", ["chile", "japan", "peru"]),
        lambda log, _: setattr(log.eval.scorers[0].metrics[0], "name", "unknown"),
        lambda log, _: setattr(log.plan.config, "temperature", 0),
    ],
)
def test_an_edited_merge_fails(replay, change):
    replay(run_shards)

    edit(change, MERGED)

    assert faults(MERGED, partial=True)


def test_a_merge_with_reducers_passes_until_its_figure_is_edited(replay):
    replay(run_shards_in_epochs)
    assert assert_confirmed(MERGED).samples == 6

    edit(lambda log, _: setattr(metrics(log)["accuracy"], "value", 1), MERGED)

    assert causes(faults(MERGED, partial=True)) == ["figure_changed"]


def test_a_merge_of_the_better_shard_alone_shows_the_other(replay, command):
    replay(run_shards)
    os.remove(MERGED)
    os.rename("logs/merged.shards/1", "hidden")
    merge_eval_log_shards(MERGED, quiz(), sample_count=2)

    result = audit(MERGED, LEDGER, PUBLIC)

    assert (result.ok, [other.figures[0].value for other in result.other_attempts]) == (False, [0])
    assert "2 of the dataset's 3 samples" in command(*AUDIT, "--partial")[1].splitlines()[-1]


def test_a_figure_that_cannot_be_recomputed_passes_only_once_signed_and_beside_its_shards(
    replay, command
):
    replay(run_shards_with_a_random_metric)
    edit(lambda log, _: setattr(metrics(log)["bootstrap_stderr"], "value", 0.001), MERGED)
    assert [command(*AUDIT, *more, "--partial")[0] for more in ([], ["logs"])] == [1, 1]

    backfill(MERGED, LEDGER, KEY)

    code, said = command(*AUDIT)
    assert code == 0
    assert "0.001 over 3 samples, not recomputed; its shards signed 0.3" in said
    assert said.endswith("0.001 (not recomputed); figures signed afterwards from a log\n")


@pytest.mark.parametrize(
    "change",
    [
        lambda log, _: metrics(log).pop("bootstrap_stderr"),
        lambda log, _: setattr(log.results.headline, "metric", "accuracy"),
    ],
)
def test_a_figure_that_cannot_be_recomputed_cannot_be_dropped_or_demoted(replay, change):
    replay(run_shards_with_a_random_metric)

    edit(change, MERGED)

    assert "figure_changed" in causes(faults(MERGED, partial=True))


def test_every_figure_of_a_merge_is_recomputed_however_many(configured):
    @metric(name="many")
    def many():
        return lambda scores: {f"m{n:04}": len(scores) for n in range(2001)}

    run_shards(metrics=[many()])
    assert_confirmed(MERGED)

    edit(lambda log, _: setattr(metrics(log)["m2000"], "value", 0.813), MERGED)

    assert causes(faults(MERGED)) == ["figure_changed"]


def test_one_shard_cannot_lend_its_reducer_to_the_others(configured):
    (first,) = run(quiz(epochs=Epochs(2, "max")), sample_id="japan", log_dir="a")
    (rest,) = run(quiz(epochs=Epochs(2, "mean")), limit=2, log_dir="logs/merged.shards/0")
    merge_eval_log_shards(MERGED, quiz(epochs=Epochs(2, "mean")), sample_count=2)
    merged, log = read_eval_log(MERGED), read_eval_log(first.location)
    log.eval.eval_id, log.eval.shards = "merged", merged.eval.shards
    log.eval.dataset.sample_ids = ["france", "peru", "japan"]
    log.samples += read_eval_log(rest.location).samples
    recompute_metrics(log)
    log.results.total_samples = 6
    write_eval_log(log, "posing.json")

    assert [fault.fields for fault in faults("posing.json")] == [("eval.config.epochs_reducer",)]


def test_backfilling_a_merge_does_not_wash_out_the_amendment_of_a_shard(replay, command):
    replay(run_shards)
    (shard,) = log_files("logs/merged.shards/0")
    edit(regrade_peru, shard)
    amend(shard, LEDGER, KEY, reason="regraded", by="ana")
    os.remove(MERGED)
    merge_eval_log_shards(MERGED, quiz(), sample_count=3)

    for _ in range(2):
        code, said = command(*AUDIT)
        assert (code, said.count("amended by ana: regraded")) == (0, 1)
        assert said.endswith("; amended\n")
        backfill(MERGED, LEDGER, KEY)


def test_shards_can_be_backfilled_after_their_merge(replay):
    replay(run_shards)
    backfill(MERGED, "later.jsonl", KEY)

    backfill("logs", "later.jsonl", KEY)

    assert audit("logs", "later.jsonl", PUBLIC).ok
