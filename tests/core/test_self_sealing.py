import json
import logging
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import corrlog_core
import pytest

from core_samples import (
    KEY,
    KEY_SEED,
    PUBLIC,
    SECRET,
    beside,
    counterfoil,
    cut,
    entry,
    faults,
    fill,
    importing_samples,
    lines_of,
    seal,
    unsealed,
)
from counterfoil_core import (
    Checkpoint,
    EvidenceError,
    InputError,
    Ledger,
    LedgerError,
    SigningKey,
    superseded_action,
    verify_ledger,
)
from processes import forked, succeeds, wait_until

WRITER = "import os, sys; from core_samples import *; ledger = Ledger({!r}, KEY, seal_within=600); "


def covered(location):
    result = verify_ledger(location, PUBLIC)
    assert result.ok, result.faults
    return result.covered


def python(location, code):
    command = [sys.executable, "-c", WRITER.format(str(location)) + code]
    return subprocess.run(command, capture_output=True, **importing_samples())


def test_an_open_ledger_seals_itself_after_each_append(location):
    ledger = Ledger(location, KEY)
    for count in 1, 2:
        ledger.append(entry())
        wait_until(lambda count=count: covered(location) == count)


def test_closing_seals_and_adds_no_record(location):
    seal(location, 3)
    assert covered(location) == verify_ledger(location, PUBLIC).records == 3


def test_a_ledger_that_was_never_written_leaves_no_file(tmp_path):
    Ledger(tmp_path / "receipts.jsonl", KEY).close()
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize(
    "code",
    [
        "ledger.append(entry()); del ledger",
        "ledger.append(entry()); raise KeyboardInterrupt",
        "import atexit; atexit.register(ledger.append, entry())",
        "import threading; threading.Timer(0.1, ledger.append, [entry()]).start()",
    ],
)
def test_exiting_seals(path, code):
    python(path, code)
    assert covered(path) == 1


def test_a_child_of_multiprocessing_seals_as_it_exits(location):
    ledger = Ledger(location, KEY, seal_within=600)
    assert succeeds(forked(ledger.append, entry()))
    assert covered(location) == 1


def test_a_crash_before_the_first_seal_is_no_fault(path):
    python(path, "ledger.append(entry()); os._exit(0)")
    assert covered(path) == 0
    seal(path, 1)
    assert covered(path) == 2


def test_a_ledger_verifies_while_its_first_record_is_written(path, monkeypatch):
    path.touch()
    fstat = os.fstat

    def write_first(descriptor):
        monkeypatch.undo()
        seal(path, 1)
        return fstat(descriptor)

    monkeypatch.setattr(os, "fstat", write_first)
    assert covered(path) == 1


def test_a_deleted_ledger_is_not_made_again_by_its_seal(tmp_path, caplog):
    with Ledger(tmp_path / "gone" / "receipts.jsonl", KEY, seal_within=600) as ledger:
        ledger.append(entry())
        shutil.rmtree(tmp_path / "gone")
    assert not os.listdir(tmp_path)


def test_appends_go_on_while_a_seal_is_made(location):
    class Pausing(SigningKey):
        def sign(self, message):
            if message.startswith(b"counterfoil/"):
                signing.set()
                assert appended.wait(60)
            return super().sign(message)

    signing, appended = threading.Event(), threading.Event()
    fill(location, 3)
    with ThreadPoolExecutor(1) as pool:
        sealing = pool.submit(Ledger(location, Pausing(KEY_SEED)).checkpoint)
        assert signing.wait(60)
        threading.Thread(target=lambda: (fill(location, 1), appended.set())).start()
        assert appended.wait(20)
    assert sealing.result().size == covered(location) == 3


def test_a_short_lived_writer_reads_only_the_end(path):
    seal(path, 50)
    lines = lines_of(path)
    path.write_bytes(b"".join([b"[" + line[1:-2] + b"]\n" for line in lines[:49]] + lines[49:]))
    for _ in range(3):
        seal(path, 1)
    path.write_bytes(b"".join(lines + lines_of(path)[50:]))
    assert covered(path) == 53


def test_writers_that_seal_side_by_side_leave_everything_sealed(location):
    writers = [forked(lambda: [seal(location, 1) for _ in range(5)]) for _ in range(6)]
    assert all(map(succeeds, writers))
    assert covered(location) == 30


def test_a_cut_end_fails_with_and_without_the_checkpoint(path):
    seal(path, 5)
    cut(path, 3)
    assert faults(path) == [(None, "truncated")]
    beside(path).unlink()
    done = counterfoil("verify", path, "--key", PUBLIC)
    assert done.returncode == 1 and "ask for the .checkpoint file" in done.stdout
    done = counterfoil("verify", path, "--key", PUBLIC, "--allow-unsealed", "--json")
    assert done.returncode == 0 and json.loads(done.stdout)["notes"][0]["cause"] == "unsealed"


def test_a_given_checkpoint_stands_in_only_if_it_covers_every_record(path):
    with Ledger(path, KEY) as ledger:
        old, new = [(ledger.append(entry()), ledger.checkpoint())[1] for _ in range(2)]
    beside(path).unlink()
    assert faults(path, checkpoints=[old]) == [(None, "unsealed")]
    assert faults(path, checkpoints=[new]) == []


@pytest.mark.parametrize("checkpoint", ["kept", "deleted", "emptied", "forged"])
def test_the_next_writer_does_not_seal_over_a_cut(path, checkpoint):
    with Ledger(path, KEY) as ledger:
        early = (ledger.append(entry()), ledger.checkpoint())[1]
        ledger.append(entry())
    cut(path, 1)
    if checkpoint == "deleted":
        beside(path).unlink()
    elif checkpoint != "kept":
        forged = Checkpoint.sign(early.ledger_id, 1, early.root, SigningKey.generate())
        beside(path).write_bytes(str(forged).encode() * (checkpoint == "forged"))
    for job in lambda: seal(path, 1), unsealed(path).checkpoint:
        with pytest.raises((LedgerError, EvidenceError), match="will not"):
            job()
    assert faults(path)


def test_an_edited_last_record_wins_no_checkpoint_for_a_cut_to_hide_under(path):
    with Ledger(path, KEY) as live:
        live.append(entry())
    seal(path, 1)
    beside(path).unlink()
    first, last = lines_of(path)
    path.write_bytes(first + last.replace(b'"sealed":true,', b""))
    for ledger in live, Ledger(path, KEY):
        with pytest.raises(LedgerError, match="last record was changed"):
            ledger.append(entry())
    assert not beside(path).exists()


def test_a_lost_checkpoint_is_replaced_only_on_request(path):
    seal(path, 2)
    fill(path, 1)
    beside(path).unlink()
    assert "--allow-unsealed" in counterfoil("checkpoint", path, env=SECRET).stderr
    assert counterfoil("checkpoint", path, "--allow-unsealed", env=SECRET).returncode == 0
    seal(path, 1)
    assert covered(path) == 4


@pytest.mark.parametrize(("keep", "refilled"), [(2, 0), (2, 1), (1, 5), (0, 0)])
def test_a_live_writer_whose_last_record_was_cut_refuses(location, request, keep, refilled):
    ledger = Ledger(location, KEY, seal_within=600)
    receipts = [ledger.append(entry()) for _ in range(3)]
    if "://" in location:
        gone = [receipt.line for receipt in receipts[keep:]]
        request.getfixturevalue("cluster").sql(
            "delete from counterfoil_records where line = any(%s)", [gone]
        )
    else:
        cut(Path(location), keep)
    fill(location, refilled)
    with pytest.raises(LedgerError, match="this process wrote is gone"):
        ledger.append(entry())
    for job in ledger.close, ledger.checkpoint:
        with pytest.raises(EvidenceError, match="this process wrote is gone"):
            job()


def test_a_live_writer_goes_on_in_a_file_that_was_saved_with_crlf(path):
    with Ledger(path, KEY) as ledger:
        ledger.append_many([entry(), entry()])
        ledger.checkpoint()
        fill(path, 2)
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
        ledger.append(entry())
    assert covered(path) == 5


def test_a_failed_seal_is_logged_and_tried_again(path, caplog):
    class Away(SigningKey):
        def sign(self, message):
            if b"\n1\n" in message and "the key is away" not in caplog.text:
                raise OSError("the key is away")
            return super().sign(message)

    caplog.set_level(logging.WARNING, "counterfoil")
    Ledger(path, Away(KEY_SEED), seal_within=0.02).append(entry())
    wait_until(lambda: covered(path) == 1)
    assert "the key is away" in caplog.text


def test_a_ledger_that_never_sealed_itself_needs_no_checkpoint_until_it_does(path):
    fill(path, 2)
    assert covered(path) is None
    seal(path, 1)
    assert covered(path) == 3


def test_the_published_verifier_accepts_every_line(path):
    seal(path, 3)
    path.unlink()
    seal(path, 3)
    other = SigningKey.generate()
    Ledger(path, other).change_key(PUBLIC)
    records = [json.loads(line) for line in lines_of(path)]
    assert records[0]["ledger"].keys() >= {"sealed", "follows"}
    assert all(corrlog_core.verify(record) for record in records)


def test_a_clock_that_runs_backwards_gets_one_note(path, monkeypatch):
    seconds = iter([10, 10, 7, 8, 5])

    class Clock(datetime):
        @staticmethod
        def now(_):
            return datetime(2030, 1, 1, 0, 0, next(seconds), tzinfo=UTC)

    monkeypatch.setattr(sys.modules[superseded_action.__module__], "datetime", Clock)
    for _ in range(5):
        fill(path, 1)
    result = verify_ledger(path, PUBLIC)
    assert result.ok and list(map(str, result.notes)) == [
        "line 3: the writer's clock ran backwards, by 3 s, and did so 1 more time"
    ]


@pytest.mark.parametrize(
    "setting",
    [
        {"sync": "false"},
        {"seal_within": 0},
        {"seal_within": False},
        {"seal_within": float("nan")},
        {"witnesses": [3]},
        {"timestamp_authority": True},
    ],
)
def test_a_bad_setting_is_refused_by_name(path, setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        Ledger(path, KEY, **setting)


def test_importing_the_package_loads_no_signing_and_writing_loads_no_http(path):
    code = "import sys, counterfoil_core; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "counterfoil_core" in loaded and "cryptography" not in loaded
    loaded = python(path, "ledger.append(entry()); print(*sys.modules)").stdout.split()
    assert loaded and {"httpx", "psycopg", "rfc3161_client", "sqlite3"}.isdisjoint(loaded)
