"""One honest command after another must not wash out what the first one marked or refused."""

import json
from pathlib import Path

import pytest
from inspect_ai import eval_retry
from inspect_ai.log import read_eval_log, write_eval_log
from inspect_ai.scorer import bootstrap_stderr

from corrlog_inspect import amend, backfill, prove_sample, redact, verify_sample
from counterfoil_core import EvidenceError
from eval_kit import (
    KEY,
    LEDGER,
    PUBLIC,
    QUIET,
    assert_confirmed,
    causes,
    edit,
    faults,
    forget_the_ledger,
    log_files,
    quiz,
    regrade_peru,
    run,
    run_until_it_errors,
)
from view_samples import run as counterfoil


def retry():
    eval_retry(log_files()[-1], log_dir="retried", **QUIET)


def regrade():
    edit(regrade_peru)
    amend("logs", LEDGER, KEY, reason="regraded", by="ana")


def proved(log, command):
    with open("proof", "w") as proof:
        proof.write(prove_sample(log, LEDGER, PUBLIC, "france"))
    return command("verify", "proof", "--key", PUBLIC)[1]


def pose_as_a_merge(log, **members):
    write_eval_log(log, "posing.json")
    posing = json.loads(Path("posing.json").read_text())
    posing["eval"].update(eval_id="merged", shards={}, **members)
    Path("posing.json").write_text(json.dumps(posing))


def evals():
    listed = counterfoil("runs", LEDGER, "--key", PUBLIC, "--json").stdout
    return [each for line in listed.splitlines() for each in json.loads(line)["evals"]]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda log, peru: log.samples.remove(peru), "sample_replaced"),
        (lambda log, _: setattr(log.eval, "model", "mockllm/other"), "settings_changed"),
    ],
)
def test_a_retry_under_a_new_task_id_still_answers_for_the_run_its_samples_came_from(
    replay, configured, change, cause
):
    replay(run_until_it_errors)
    edit(change)
    edit(lambda log, _: setattr(log.eval, "task_id", "another"))

    retry()

    assert causes(faults("retried", partial=True)) == [cause]


def test_a_copy_of_another_run_that_poses_as_a_merge_is_no_retry_of_an_errored_one(
    replay, configured
):
    replay(run_until_it_errors)
    errored = read_eval_log(log_files()[0])
    (other,) = run(log_dir="other")
    pose_as_a_merge(read_eval_log(other.location), task_id=errored.eval.task_id)

    assert causes(faults(["logs", "posing.json"])) == ["unfinished"]


def test_posing_as_a_merge_does_not_free_a_figure_that_cannot_be_recomputed(configured):
    run(quiz(metrics=[bootstrap_stderr()]))
    log = read_eval_log(log_files()[0])
    log.results.scores[0].metrics["bootstrap_stderr"].value = 0.001
    pose_as_a_merge(log)

    assert causes(faults("posing.json", partial=True)) == ["figure_changed"]
    with pytest.raises(EvidenceError, match="in its only shard"):
        backfill("posing.json", LEDGER, KEY)


def test_a_proof_and_the_views_say_that_a_retry_kept_samples(replay, configured, command):
    replay(run_until_it_errors)
    retry()
    redact("retried", LEDGER, KEY, texts="Peru", output="public.eval")

    for log in ("retried", "public.eval"):
        assert "a retry that kept 2 samples, which only an audit" in proved(log, command)
    assert evals()[-1]["cautions"] == ["a retry that kept 2 samples"]


def test_a_proof_from_a_redacted_copy_still_says_that_the_log_was_amended(recorded, command):
    regrade()
    redact("logs", LEDGER, KEY, texts="Peru", output="once.eval")
    redact("once.eval", LEDGER, KEY, texts="Japan", output="twice.eval")

    assert "from a log, amended, redacted\n" in proved("twice.eval", command)
    assert_confirmed("twice.eval")


@pytest.mark.parametrize("backfilled", [False, True])
def test_a_proof_from_a_redacted_copy_says_whether_the_run_signed_it(recorded, backfilled):
    if backfilled:
        forget_the_ledger()
        backfill("logs", LEDGER, KEY)
    redact("logs", LEDGER, KEY, texts="Peru", output="public.eval")

    proven = verify_sample(prove_sample("public.eval", LEDGER, PUBLIC, "france"), PUBLIC)

    assert (proven.replayed, proven.changes) == (backfilled, ["redacted"])


def test_redacting_the_original_does_not_take_an_amendment_back_in_the_views(recorded):
    original = read_eval_log(log_files()[0])
    write_eval_log(original, "original.eval")
    regrade()
    redact("original.eval", LEDGER, KEY, texts="Peru", output="public.eval", by="bo")

    (shown,) = evals()
    assert shown["figures"][0] == {"name": "match/accuracy", "value": 2 / 3}
    told = counterfoil("show", LEDGER, "--run", original.eval.run_id).stdout
    assert "A copy was redacted by bo: no figure changed." in told
