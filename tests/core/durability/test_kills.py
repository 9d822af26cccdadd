import random
import signal
import time

from core_samples import KEY
from counterfoil_core import Ledger
from durability.campaign import LONG, SEED, audit, marked, write_until_killed
from processes import forked, wait_until

KILLS = 1000 if LONG else 30
WRITERS = 4


def test_no_acknowledged_receipt_is_lost_or_repeated_when_writers_are_killed(location, tmp_path):
    chance = random.Random(SEED)
    (folder := tmp_path / "acknowledged").mkdir()

    def start(number):
        notes = folder / str(number)
        notes.touch()
        return forked(write_until_killed, location, notes, chance.getrandbits(32)), notes

    writers = [start(number) for number in range(WRITERS)]
    try:
        for number in range(KILLS):
            victim, notes = writers[slot := chance.randrange(WRITERS)]
            # Most kills hit a writer at work; the rest may hit one that is starting.
            if chance.random() < 0.9:
                wait_until(lambda v=victim, n=notes: n.stat().st_size or not v.is_alive())
            time.sleep(chance.uniform(0, 0.03))
            victim.kill()
            victim.join()
            assert victim.exitcode == -signal.SIGKILL, "a writer failed by itself"
            writers[slot] = start(WRITERS + number)
    finally:
        for writer, _ in writers:
            writer.kill()
            writer.join()

    acknowledged = [line for notes in folder.iterdir() for line in _whole_lines(notes)]
    with Ledger(location, KEY) as ledger:
        acknowledged.append(ledger.append(marked()).digest)
        ledger.checkpoint()
    result = audit(location, acknowledged)
    assert result.covered == result.records
    print(
        f"{KILLS:,} kills, seed {SEED}: {len(acknowledged):,} acknowledged, "
        f"{result.records:,} stored, {len(result.notes):,} torn writes"
    )


def _whole_lines(path):
    return path.read_text().split("\n")[:-1]
