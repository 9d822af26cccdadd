"""`show --follow`. Each pause of the command is a turn for the writer, and the last is Ctrl-C."""

import signal
import subprocess
import sys
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from core_samples import PUBLIC, STRANGER, fill, lines_of
from places import installed
from processes import heed_ctrl_c
from run_samples import call
from view_samples import run, write


def follow(ledger, *options, turns):
    remaining = iter([*turns, lambda: None])

    def pause(_):
        if not (turn := next(remaining, None)):
            raise KeyboardInterrupt
        turn()

    with patch("counterfoil_core._cli.following.time", SimpleNamespace(sleep=pause)):
        return run("show", ledger, "--follow", *options)


def lines_shown(done):
    return [int(row.split()[0]) for row in done.stdout.splitlines()[1:]]


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def test_new_records_are_shown_once_after_the_last_of_the_old(location):
    fill(location, 5)
    turns = [lambda: fill(location, 2), lambda: None, lambda: fill(location, 1)]
    done = follow(location, "--last", "2", "--key", PUBLIC, turns=turns)
    assert (lines_shown(done), done.returncode) == ([4, 5, 6, 7, 8], 0)


def test_half_a_line_waits_for_its_other_half(ledger):
    *first, last = lines_of(ledger)
    ledger.write_bytes(b"".join(first) + last[:50])
    turns = [lambda: append(ledger, last[50:-1]), lambda: append(ledger, b"\n")]
    done = follow(ledger, turns=turns)
    assert (lines_shown(done), "warning" in done.stderr) == ([1, 2, 3, 4, 5, 6], False)


def test_a_new_record_that_is_not_trusted_is_named_at_once_and_not_shown(ledger, tmp_path):
    [forged] = fill(tmp_path / "other", 1, STRANGER)
    done = follow(ledger, "--key", PUBLIC, turns=[lambda: append(ledger, forged.line + b"\n")])
    assert (done.returncode, lines_shown(done)[-1]) == (1, 6)
    assert "FAILED: line 7:" in done.stderr


def test_a_cut_fails_whether_it_came_before_or_during(ledger):
    def cut():
        ledger.write_bytes(b"".join(lines_of(ledger)[:-1]))

    during = follow(ledger, turns=[cut])
    assert (during.returncode, "line 6 is no longer there" in during.stderr) == (1, True)
    before = follow(ledger, "--key", PUBLIC, turns=[])
    assert (before.returncode, "[truncated]" in before.stderr) == (1, True)


def test_a_ledger_that_takes_the_place_of_another_is_followed_from_its_start(tmp_path):
    path = tmp_path / "l"
    fill(path, 3)
    done = follow(path, turns=[lambda: path.rename(tmp_path / "old"), lambda: fill(path, 2)])
    assert (lines_shown(done), done.returncode) == ([1, 2, 3, 1, 2], 0)
    assert "another ledger has taken" in done.stderr


def test_a_run_can_be_followed_from_before_it_begins(ledger):
    done = follow(ledger, "--run", "run-1", turns=[lambda: write(ledger, call(1)[:1])])
    assert "asked to call search" in done.stdout
    assert "authorized on line 7 and has no outcome" in done.stdout


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
def test_a_record_reaches_a_pipe_while_the_command_still_runs(ledger):
    command = [installed("counterfoil"), "show", ledger, "-f", "--json"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=heed_ctrl_c,
    ) as process:
        try:
            assert process.stderr.readline().startswith("Following")
            [receipt] = fill(ledger, 1)
            assert receipt.id in [process.stdout.readline() for _ in range(7)][-1]
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0
