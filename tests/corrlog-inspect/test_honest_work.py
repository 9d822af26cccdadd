"""What people really do with evals raises no alarm."""

import math
import os
import signal
import subprocess
from pathlib import Path

import inspect_ai
import pytest
from inspect_ai import task
from inspect_ai.dataset import Sample
from inspect_ai.log import convert_eval_logs
from inspect_ai.model import get_model
from inspect_ai.scorer import accuracy, bootstrap_stderr, grouped, mean, stderr, value_to_float
from inspect_ai.solver import generate

import agent_kit
import eval_kit
from agent_kit import run_agent_in_epochs
from corrlog_inspect import Counts
from eval_kit import (
    QUIET,
    assert_confirmed,
    causes,
    delete,
    edit,
    failed,
    faults,
    flaky,
    given,
    log_files,
    quiz,
    raising_once,
    run,
    run_set,
    scored,
    steps,
)
from places import installed
from processes import heed_ctrl_c


def figures(result):
    return {figure.name: (figure.value, figure.recomputed) for figure in result.evals[0].figures}


def test_a_graded_react_agent_in_a_sandbox_passes_with_epochs_and_reducers(replay):
    replay(run_agent_in_epochs)

    result = assert_confirmed()

    assert result.evals[0].counts == Counts(planned=4, scored=4, errored=0, unscored=0)
    assert figures(result)["model_graded_qa/pass_at_2/accuracy"] == (0.5, True)
    assert all(f.recomputed and f.samples == 2 for f in result.evals[0].figures)


def test_numbers_need_no_failure_rule_and_a_nan_counts_as_unscored(configured):
    run(scored(0.25, 0.75, math.nan, metrics=[mean()]))

    result = assert_confirmed()

    assert result.evals[0].counts == Counts(planned=3, scored=2, errored=0, unscored=1)
    assert (figures(result), failed()) == ({"given/mean": (0.5, True)}, [])


def test_dict_scores_need_no_failure_rule(configured):
    run(scored({"a": 1, "b": "I"}, {"a": math.nan, "b": "C"}, metrics={"*": [accuracy()]}))

    expected = {"given/a/accuracy": (1, True), "given/b/accuracy": (0.5, True)}
    assert figures(assert_confirmed()) == expected


def test_metrics_that_a_log_cannot_rebuild_are_said_not_to_be_recomputed(configured):
    dataset = [
        Sample("Why?", metadata={"score": {"value": value}, "area": area})
        for value, area in (("C", "law"), ("P", "law"), ("I", "art"))
    ]
    lenient = accuracy(value_to_float(correct="P", partial="C", incorrect="I"))
    metrics = [grouped(mean(), "area"), stderr(cluster="area"), bootstrap_stderr(), lenient]
    run(quiz(dataset=dataset, scorer=given(), metrics=metrics))

    result = assert_confirmed()

    assert figures(result)["given/law"] == (0.75, True)
    assert figures(result)["given/stderr"][1]
    assert not figures(result)["given/bootstrap_stderr"][1]
    assert set(causes(result.notes)) == {"not_recomputed"}


def test_errors_that_the_eval_allows_are_counted_beside_the_figure(configured, command):
    run(flaky(), fail_on_error=False)
    assert command(*eval_kit.AUDIT)[1].endswith("match/accuracy 0.5; 1 errored\n")

    (report,) = assert_confirmed().evals

    assert report.counts == Counts(planned=3, scored=2, errored=1, unscored=0)
    assert (report.figures[0].value, report.figures[0].samples) == (0.5, 2)


def test_objects_that_samples_share_and_go_on_changing_raise_no_alarm(configured):
    seen = []

    async def share(state):
        seen.append(state.sample_id)
        state.store.set("seen", seen)
        state.output.completion = ""

    model = get_model("mockllm/model", custom_outputs=[eval_kit.reply()] * 3, memoize=False)
    run(
        quiz(solver=[generate(), eval_kit.answer(share)], metadata={"x": math.nan}),
        model=model,
        max_samples=1,
    )
    convert_eval_logs("logs", "eval", "copies")

    assert_confirmed(["logs", "copies"])


@pytest.mark.parametrize(
    "options", [{}, {"retry_immediate": False}, {"retry_cleanup": False}], ids=str
)
def test_a_retried_eval_set_passes_and_counts_each_sample_once(configured, options):
    run_set(flaky(), temperature=0.5, **options)

    result = assert_confirmed()

    assert (result.samples, result.matched, result.evals[0].replayed) == (3, 2, False)
    assert [other.status for other in result.other_attempts] == ["error"]
    edit(delete)
    assert "sample_removed" in causes(faults())


def test_a_failure_with_an_error_may_be_replaced_by_its_retry(configured):
    run_set(flaky(), score_on_error=True)

    result = assert_confirmed()

    assert failed() == ["japan", "japan", "peru"]
    assert (result.matched, causes(result.notes)) == (2, ["retried"])


@task
def flaky_agent():
    return agent_kit.atlas(
        setup=eval_kit.answer(raising_once("peru")),
        model=agent_kit.mock("model", agent_kit.act),
        model_roles={"grader": agent_kit.mock("judge", agent_kit.grade)},
    )


def test_a_retried_agent_with_a_grader_has_the_settings_of_its_first_attempt(configured):
    run_set(flaky_agent(), retry_immediate=False)

    result = assert_confirmed()

    assert (result.notes, len(result.other_attempts)) == ([], 1)


STOPPED = """
import anyio, os, signal
from eval_kit import *

@task
def stopped():
    async def stop(state):
        if state.sample_id == "japan" and (number := int(os.environ.get("STOP_WITH", 0))):
            os.kill(os.getpid(), number)
            await anyio.sleep(30)

    return quiz(stop, name=None)
"""


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_an_interrupted_eval_passes_only_after_its_retry(configured, stop):
    Path("stopped.py").write_text(STOPPED)
    options = "--model mockllm/model --display none --max-samples 1 --temperature 0.5"
    subprocess.run(
        [installed("inspect"), "eval", "stopped.py@stopped", *options.split()],
        env={**os.environ, "STOP_WITH": str(stop.value), "PYTHONPATH": os.path.dirname(__file__)},
        capture_output=True,
        timeout=120,
        preexec_fn=heed_ctrl_c,
    )
    assert "unfinished" in causes(faults(partial=True))
    assert [end["status"] for end in steps("end")] == ["cancelled"] * (stop == signal.SIGINT)

    inspect_ai.eval_retry(log_files()[0], max_connections=3, **QUIET)

    result = assert_confirmed()
    assert (result.samples, result.matched, result.evals[0].replayed) == (3, 2, False)
