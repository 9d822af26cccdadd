"""Attempts on different data must not look alike, and the ledger must not give the data away."""

import os
from pathlib import Path

import pytest
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import ChatMessageUser

from corrlog_inspect import audit, backfill
from counterfoil_core import SigningKey
from eval_kit import AUDIT, KEY, LEDGER, PUBLIC, quiz, run, steps

LONG = "Which of these is the capital of the country that borders Chile to the north? " * 3


def dataset(**changes):
    """The name, the size and the IDs are the same whatever changes."""
    second = {
        "input": [ChatMessageUser(content=LONG)],
        "choices": ["Lima", "Quito"],
        "target": "A",
        "metadata": {"level": "hard"},
    }
    samples = [Sample("The capital of France?", target="Paris"), Sample(**second | changes)]
    return MemoryDataset(samples, name="capitals")


async def scribble(state):
    state.metadata["noise"] = os.urandom(4).hex()


ATTEMPTS = {
    "audited": {},
    "again": {},
    "shuffled": {"choices": ["Quito", "Lima"], "target": "B"},
    "input": {"input": [ChatMessageUser(content=f"{LONG} It is Lima.")]},
    "target": {"target": "B"},
    "choices": {"choices": ["Lima", "A potato"]},
    "metadata": {"metadata": {"level": "easy"}},
}


def run_attempts():
    tasks = [quiz(scribble, dataset=dataset(**changes)) for changes in ATTEMPTS.values()]
    for name, log in zip(ATTEMPTS, run(tasks, max_tasks=1), strict=True):
        Path(log.location).rename(f"{name}.eval")


def test_other_attempts_say_how_much_of_their_data_differs(replay, command):
    replay(run_attempts)

    result = audit("audited.eval", LEDGER, PUBLIC, partial=True)

    assert [other.other_data for other in result.other_attempts] == [0, 0, 1, 1, 1, 1]
    said = command("audit", "audited.eval", *AUDIT[2:], "--partial")[1]
    assert (said.count("; the same data\n"), said.count("; other data in 1 sample\n")) == (2, 4)


def test_the_logs_and_the_ledger_tell_the_same_data_from_other_data(replay):
    replay(run_attempts)

    reports = audit([f"{name}.eval" for name in ATTEMPTS], LEDGER, PUBLIC).evals
    data = {Path(report.log).stem: report.data for report in reports}

    for digests in ([data[name] for name in ATTEMPTS], [end["data"] for end in steps("end")]):
        assert (len(set(digests[:3])), len(set(digests))) == (1, 5)


def test_without_the_signing_key_no_tag_confirms_a_guess_at_the_data(replay):
    replay(run_attempts)

    def tags(key, ledger):
        backfill("audited.eval", ledger, key)
        rows = [row for batch in steps("bookkeeping", ledger) for row in batch["rows"]]
        return {steps("end", ledger)[0]["data"], *(row["question"] for row in rows)}

    ours = tags(KEY, "ours.jsonl")
    assert len(ours) == 3 and steps("end")[0]["data"] in ours
    assert ours.isdisjoint(tags(SigningKey.generate(), "guess.jsonl"))


@pytest.mark.usefixtures("configured")
def test_an_attempt_on_the_same_data_shows_under_any_name():
    run(quiz(name="rehearsal"), log_dir="hidden")
    run(quiz())

    (other,) = audit("logs", LEDGER, PUBLIC, partial=True).other_attempts

    assert (other.task, other.other_data) == ("rehearsal", 0)
