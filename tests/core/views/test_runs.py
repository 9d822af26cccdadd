"""`counterfoil runs` and `show --run`, and the words in which records are told."""

import json

import pytest

from core_samples import PUBLIC, lines_of
from counterfoil_core import Entry
from places import RELEASED
from run_samples import HELD, call, step, write_evals, write_incident
from view_samples import failure, run, write

FIRST_LEDGER = RELEASED / "receipts.jsonl"


def runs(ledger, *options):
    listed = map(json.loads, run("runs", ledger, "--json", *options).stdout.splitlines())
    return {found["run_id"]: found for found in listed}


def story(ledger, run_id, *options):
    done = run("show", ledger, "--run", run_id, *options)
    assert done.returncode == 0, done.stderr
    return [" ".join(line.split()) for line in done.stdout.splitlines()]


def test_runs_are_listed_with_their_principal_time_and_outcome(location):
    write_incident(location)
    done = run("runs", location, "--key", PUBLIC)
    heading, first, second = done.stdout.splitlines()
    assert heading.split() == ["RUN", "PRINCIPAL", "BEGAN", "(UTC)", "CALLS", "OUTCOME"]
    assert first.split()[:2] == ["run-1", "user:ana"]
    assert first.endswith(
        "2 held, 1 refused, 1 failed, 1 let through, 1 denied, 1 approved, 1 with no outcome"
    )
    assert second.split()[4:] == ["1", "all", "passed"]
    assert (done.returncode, done.stderr[:3]) == (0, "OK:")


def test_runs_are_narrowed_by_principal_time_and_number(incident):
    assert list(runs(incident, "--last", "1", "--principal", "user:ana")) == ["run-2"]
    assert runs(incident, "--principal", "user:bo") == runs(incident, "--until", "2020-01-01") == {}


def test_a_run_is_told_in_order(incident):
    said = story(incident, "run-1")
    steps = [line.split(" ", 3)[3] for line in said[3:14]]
    assert steps[1:8] == [
        "1 Passed read_file ran, and its result passed.",
        f"2 Held {HELD} The value came from call 1, read_file.",
        "2 Refused The call of send_money was refused by user:bo.",
        "3 Allowed The agent asked to call Issue Refund, and was allowed.",
        "3 Failed The result of Issue Refund was withheld: it holds an AWS access key.",
        "3 Let through The result of Issue Refund did not pass, and was let through by "
        "observe_only.",
        "4 Denied The agent asked to call shell, and was denied: the command check reported "
        '"destructive".',
    ]
    assert said[-1].startswith("Call 5, deploy, was authorized on line 11 and has no outcome")
    assert "search" not in " ".join(said)


@pytest.mark.parametrize(
    ("steps", "outcome", "waiting"),
    [
        ("authorization", "unresolved", 1),
        ("authorization outcome", "passed", 0),
        ("authorization cancelled:unknown", "unresolved", 0),
        ("authorization outcome withheld:correction", "failed", 0),
        ("authorization:correction", "failed", 0),
        ("authorization:correction override", "override", 1),
        ("authorization:correction override outcome", "override", 0),
        ("authorization:unknown", "unresolved", 0),
        ("authorization:unknown approval", "unresolved", 1),
        ("authorization:unknown approval authorization outcome", "approved", 0),
        ("authorization:unknown approval authorization:correction", "failed", 0),
        ("outcome:unknown override", "override", 0),
    ],
)
def test_a_call_has_no_outcome_only_if_it_was_free_to_run(tmp_path, steps, outcome, waiting):
    write(tmp_path / "l", [step(*text.split(":"), call="c", tool="t") for text in steps.split()])
    found = runs(tmp_path / "l")["run-1"]
    assert (found["outcome"], len(found["without_outcome"])) == (outcome, waiting)


def test_runs_that_overlap_keep_their_own_calls(tmp_path):
    (asked, ran), (other, _) = call(1, "a"), call(1, "b")
    write(tmp_path / "l", [asked, other, ran])
    assert [found["account"] for found in runs(tmp_path / "l").values()] == [
        "all passed",
        "1 with no outcome",
    ]


def test_a_run_that_ended_in_an_exception_did_not_pass(tmp_path):
    write(tmp_path / "l", [*call(1), step("end", status="error")])
    found = runs(tmp_path / "l")["run-1"]
    assert (found["outcome"], found["account"]) == ("unresolved", "1 unfinished")


def test_a_replayed_run_says_that_it_stopped_nothing(tmp_path):
    replayed = {"replayed": True, "time": "2026-03-01T09:30:00Z"}
    write(tmp_path / "l", [step("authorization", "correction", "c", "shell", **replayed)])
    assert story(tmp_path / "l", "run-1")[3].endswith("transcript's time: 2026-03-01T09:30:00Z.")
    assert runs(tmp_path / "l")["run-1"]["account"] == "1 denied; replayed afterwards"
    assert story(tmp_path / "l", "run-1")[-1].endswith("these checks stopped nothing.")


def test_an_eval_is_told_with_its_figures_its_amendments_and_the_other_attempts(tmp_path):
    write_evals(tmp_path / "l")
    *_, title, figure, samples, amended, second, third = story(tmp_path / "l", "e1")
    assert (title, figure) == ("Eval capitals on mock/model, amended", "match/accuracy: 0.8125")
    assert samples == "Samples: 8 planned, 7 scored, 1 errored, 0 unscored"
    assert amended == "Amended by bo: match/accuracy 0.625 → 0.8125. Reason: a wrong key"
    assert second.endswith("in run e2: no end was signed")
    assert third.endswith("in run e3: match/accuracy 1, signed afterwards from a log")
    assert runs(tmp_path / "l")["e2"]["outcome"] == "unresolved"


def test_a_run_that_is_not_there_exits_2(incident):
    done = run("show", incident, "--run", "run-3")
    assert (done.returncode, done.stdout, "no run 'run-3'" in done.stderr) == (2, "", True)


def test_an_edited_step_is_named_and_not_told(incident):
    edited = json.loads(lines_of(incident)[3])["correctionId"]
    incident.write_bytes(incident.read_bytes().replace(b"user:bo", b"user:ed"))
    done = run("show", incident, "--run", "run-1", "--key", PUBLIC)
    assert (done.returncode, "user:ed" in done.stdout) == (1, False)
    assert f"line 4, receipt {edited}, is not trusted" in done.stderr


def test_the_first_releases_records_are_told_in_sentences_and_its_releases_are_overrides():
    rows = run("show", FIRST_LEDGER).stdout.splitlines()
    assert rows[4].endswith('get_order was blocked: the identity check reported "wrong record".')
    assert rows[7].endswith('with a warning: the structure check reported "empty".')
    assert all(row.endswith(".") for row in rows[1:])
    _, override = run("show", FIRST_LEDGER, "--outcome", "override").stdout.splitlines()
    assert override.endswith("get_order did not pass, and was let through by observe_only.")
    assert (
        "Outside any run: 19 records (10 failed, 1 let through" in run("runs", FIRST_LEDGER).stderr
    )


def test_a_tool_is_called_by_its_name_and_not_by_its_digest(tmp_path):
    about = {"target": "sha256:" + "a" * 64, "metadata": {"tool": "Issue Refund"}}
    write(tmp_path / "l", [Entry.action(agent="a", type="tool.call", **about)])
    assert run("show", tmp_path / "l").stdout.endswith("tool.call Issue Refund\n")


@pytest.mark.parametrize("odd", [None, 0, True, "\x1b[2J\n", [], [[1], {"name": {}}], {"a": [1]}])
def test_metadata_of_any_shape_is_told_by_every_view(tmp_path, odd):
    members = "call receipt by from_call summary figures before counts status reason severities "
    members += "findings tool rules content trace_id span_id decision replayed task"
    shared = dict.fromkeys(members.split(), odd) | {"run_id": "r", "eval_id": "e"}
    steps = (odd, "start", "authorization", "override", "outcome", "end", "amendment")
    entries = [Entry.unknown(agent="a", subject="s", metadata={"step": s, **shared}) for s in steps]
    write(tmp_path / "l", [failure(run_id=odd), *entries])
    content = ("--content", tmp_path)
    for view in (
        ["runs"],
        ["runs", "--json"],
        ["show", "--run", "r", *content],
        ["report", "-o", "-", *content],
        ["export", "--format", "otlp"],
    ):
        done = run(view[0], tmp_path / "l", "--key", PUBLIC, *view[1:])
        assert (done.returncode, "\x1b" in done.stdout) == (0, False)
