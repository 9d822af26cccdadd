import builtins
import errno
import fcntl
import itertools
import os
import random
import resource
import shutil
import stat
import tempfile
import threading
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from core_samples import KEY, PUBLIC, unsealed
from counterfoil_core import Ledger, LedgerError, verify_ledger
from counterfoil_core._stores import disk, open_files
from durability.campaign import (
    LONG,
    SEED,
    appending,
    audit,
    audit_exactly,
    marked,
    paused_in_signing,
    wait_for_more,
)
from processes import forked, succeeds

OS_CALLS = ["open", "fstat", "stat", "write", "fsync", "mkdir", "replace", "close"]
CALLS = [(builtins, "open"), (fcntl, "flock"), (disk, "read_at"), *((os, n) for n in OS_CALLS)]


@contextmanager
def failing_call(number):
    """Fail the file system call with that number. Yields the names of the calls made."""
    made, thread = [], threading.get_ident()

    def counted(name, real):
        def call(*arguments, **options):
            if threading.get_ident() != thread:
                return real(*arguments, **options)
            made.append(name)
            if len(made) != number:
                return real(*arguments, **options)
            if name == "write":
                real(arguments[0], arguments[1][: len(arguments[1]) // 3])
            elif name == "close":
                real(*arguments)
            raise OSError(errno.EIO, os.strerror(errno.EIO))

        return call

    with pytest.MonkeyPatch.context() as patch:
        for module, name in CALLS:
            patch.setattr(module, name, counted(name, getattr(module, name)))
        yield made


@pytest.mark.parametrize(("earlier", "is_open"), [(0, False), (2, False), (2, True)])
@pytest.mark.parametrize("job", ["append", "checkpoint"])
def test_a_fault_at_any_file_system_call_raises_and_the_next_call_works(
    tmp_path, job, earlier, is_open
):
    failed = set()
    for number in itertools.count(1):
        ledger = Ledger(tmp_path / str(number) / "new" / "receipts.jsonl", KEY, seal_within=60)
        receipts = []
        for _ in range(earlier):
            ledger.checkpoint()
            receipts.append(ledger.append(marked()))
        if not is_open:
            open_files.take(ledger.location)
        with failing_call(number) as made:
            try:
                if job == "append":
                    receipts += ledger.append_many([marked(), marked()])
                else:
                    ledger.checkpoint()
            except LedgerError as error:
                assert "Input/output error" in str(error)
                failed.add(made[number - 1])
            else:
                # Only asking whether a folder exists may fail without harm.
                assert made[number - 1 : number] in ([], ["stat"])
        if len(made) < number:
            break
        receipts.append(ledger.append(marked()))
        assert ledger.checkpoint().size >= len(receipts)
        audit(ledger.location, [receipt.digest for receipt in receipts])
    assert failed >= {"flock", "write", "fsync"} and ("open" in failed or is_open)


def test_many_ledgers_hold_few_files_open_and_closed_ones_none(tmp_path):
    def held():
        return [file for file in psutil.Process().open_files() if str(tmp_path) in file.path]

    ledgers = [Ledger(tmp_path / str(n), KEY, sync=False, seal_within=None) for n in range(40)]
    for ledger in ledgers * 2:
        ledger.append(marked())
    assert len(held()) <= 8
    for ledger in ledgers:
        ledger.close()
    assert held() == []


@pytest.mark.parametrize("earlier", [0, 2])
@pytest.mark.parametrize("filler", [b"", b"\0"], ids=["cut", "zeros"])
def test_a_file_cut_at_any_byte_of_its_last_record_goes_on(path, earlier, filler):
    *kept, last = unsealed(path).append_many(marked(3) for _ in range(earlier + 1))
    whole = path.read_bytes()
    for cut in range(len(whole) - len(last.line) - 1, len(whole)):
        torn = whole[:cut] + filler * (len(whole) - cut)
        path.unlink()
        path.write_bytes(torn)
        if kept:
            audit(path, [receipt.digest for receipt in kept])
        added = unsealed(path).append(marked())
        assert path.read_bytes().startswith(torn)
        audit(path, [receipt.digest for receipt in [*kept, added]])


def test_a_torn_end_that_a_writer_mends_during_verification_is_no_fault(path):
    def append_one(line, _):
        if line == 1:
            ledger.append(marked())

    ledger = Ledger(path, KEY, sync=False)
    unsealed(path).append_many(marked(50_000) for _ in range(40))
    os.truncate(path, path.stat().st_size - 10)
    result = verify_ledger(path, PUBLIC, on_record=append_one)
    assert (result.ok, result.records) == (True, 39)


def test_torn_writes_in_a_row_are_all_named(path):
    chance = random.Random(SEED)
    acknowledged = []
    for _ in range(2000 if LONG else 100):
        size = path.stat().st_size if path.exists() else 0
        receipt = unsealed(path).append(marked(3))
        if chance.random() < 0.25:
            acknowledged.append(receipt.digest)
        else:
            end = path.stat().st_size
            os.truncate(path, chance.choice([size + 1, end - 1, chance.randrange(size, end)]))
    audit(path, [*acknowledged, unsealed(path).append(marked()).digest])


def test_an_append_returns_only_after_its_bytes_and_its_name_are_synced(tmp_path, monkeypatch):
    path, synced, fsync = tmp_path / "new" / "receipts.jsonl", {}, os.fsync

    def note(descriptor):
        fsync(descriptor)
        status = os.fstat(descriptor)
        is_folder = stat.S_ISDIR(status.st_mode)
        synced[status.st_ino] = os.listdir(descriptor) if is_folder else status.st_size

    monkeypatch.setattr(os, "fsync", note)
    ledger = Ledger(path, KEY, seal_within=None)
    for count in 1, 1, 600:
        ledger.append_many(marked() for _ in range(count))
        assert synced[path.stat().st_ino] == path.stat().st_size
        assert synced[path.parent.stat().st_ino] == [path.name]
        assert synced[tmp_path.stat().st_ino] == ["new"]
    unsynced = unsealed(path)
    unsynced.append(marked())
    assert synced[path.stat().st_ino] < path.stat().st_size
    unsynced.checkpoint()
    assert synced[path.stat().st_ino] == path.stat().st_size


def test_bytes_whose_sync_failed_are_written_again_unchanged(path, monkeypatch):
    """Else Linux keeps them readable and never writes them, so they vanish at the next boot."""
    ledger = Ledger(path, KEY, seal_within=60)
    first, unsynced = ledger.append(marked()), []

    def fail(_):
        unsynced.append(path.read_bytes())
        os.utime(path, (0, 0))
        raise OSError(errno.EIO, os.strerror(errno.EIO))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        with pytest.raises(LedgerError, match="Input/output error"):
            ledger.append(marked())
    assert path.stat().st_mtime > 0 and [path.read_bytes()] == unsynced
    later = [Ledger(path, KEY).append(marked()), ledger.append(marked())]
    assert audit(path, [receipt.digest for receipt in (first, *later)]).records == 4


def test_a_full_disk_raises_and_the_next_append_works(path):
    def fill_up():
        ledger, chance = Ledger(path, KEY, seal_within=60), random.Random(SEED)
        receipts = [ledger.append(marked())]
        unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
        for room in [0, 1, *chance.sample(range(1000), 300 if LONG else 15)]:
            resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size + room, unlimited[1]))
            for _ in range(2):
                with pytest.raises(LedgerError, match=os.strerror(errno.EFBIG)):
                    ledger.append_many([marked(), marked()])
            resource.setrlimit(resource.RLIMIT_FSIZE, unlimited)
            receipts.append(ledger.append(marked()))
        audit(path, [receipt.digest for receipt in receipts])

    assert succeeds(forked(fill_up))


def test_a_read_only_folder_raises_and_can_still_be_verified():
    def as_a_plain_user(folder):
        if os.geteuid() == 0:
            os.chown(folder, 65534, -1)
            os.seteuid(65534)
        ledger = Ledger(folder / "receipts.jsonl", KEY, seal_within=60)
        receipts = [ledger.append(marked())]
        folder.chmod(0o500)
        for job in ledger.checkpoint, lambda: Ledger(folder / "new.jsonl", KEY).append(marked()):
            with pytest.raises(LedgerError, match="Permission denied"):
                job()
        os.chmod(ledger.location, 0o400)
        with pytest.raises(LedgerError, match="Permission denied"):
            ledger.append(marked())
        audit_exactly(ledger.location, receipts)
        folder.chmod(0o700)
        os.chmod(ledger.location, 0o600)
        audit_exactly(ledger.location, [*receipts, ledger.append(marked())])

    # pytest's own folders are closed to other users.
    with tempfile.TemporaryDirectory() as folder:
        assert succeeds(forked(as_a_plain_user, Path(folder)))


def test_rotation_under_live_writers_loses_no_acknowledged_receipt(path):
    chance = random.Random(SEED)
    with appending([Ledger(path, KEY), Ledger(path, KEY)]) as (receipts, errors):
        for number in range(300 if LONG else 20):
            wait_for_more(receipts, 3)
            time.sleep(chance.uniform(0, 0.002))
            path.rename(f"{path}.{number}")
    assert all(isinstance(error, LedgerError) and "moved" in str(error) for error in errors)
    rotated = [file for file in path.parent.iterdir() if file.suffix[1:].isdigit() or file == path]
    files = [file for file in rotated if file.stat().st_size]
    assert all(verify_ledger(file, PUBLIC, allow_unsealed=True).ok for file in files)
    stored = Counter(line for file in files for line in file.read_bytes().splitlines())
    assert {stored[receipt.line] for receipt in receipts} == {1}


def replace_with_a_copy(path):
    shutil.copy(path, f"{path}.copy")
    os.replace(f"{path}.copy", path)


DISTURBANCES = {
    "deleted": os.unlink,
    "emptied": lambda path: os.truncate(path, 0),
    "replaced": replace_with_a_copy,
}


@pytest.mark.parametrize("name", ["deleted", "replaced"])
def test_a_file_disturbed_between_appends_goes_on_from_what_is_there(path, name):
    ledger = Ledger(path, KEY)
    first = ledger.append(marked())
    DISTURBANCES[name](path)
    audit_exactly(path, [first] * (name == "replaced") + [ledger.append(marked())])


@pytest.mark.parametrize("name", DISTURBANCES)
def test_a_file_disturbed_during_an_append_fails_that_append(path, name):
    first = unsealed(path).append(marked())
    with paused_in_signing(path) as (ledger, append):
        DISTURBANCES[name](path)
    with pytest.raises(LedgerError, match="moved, replaced or cut"):
        append.result()
    audit_exactly(path, [first] * (name == "replaced") + [ledger.append(marked())])


def test_a_file_replaced_during_the_sync_fails_that_append(path, monkeypatch):
    ledger = Ledger(path, KEY, seal_within=None)
    ledger.append(marked())
    monkeypatch.setattr(os, "fsync", lambda _: replace_with_a_copy(path))
    with pytest.raises(LedgerError, match="moved, replaced or cut"):
        ledger.append(marked())


def test_a_device_that_keeps_nothing_acknowledges_nothing():
    with pytest.raises(LedgerError, match="not a regular file"):
        Ledger(os.devnull, KEY, sync=False).append(marked())
