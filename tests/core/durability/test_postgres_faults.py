import itertools
import os
import random
import signal
import socket
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from core_samples import KEY, KEY_SEED, PUBLIC
from counterfoil_core import Ledger, LedgerError, SigningKey, verify_ledger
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
from durability.proxy import Proxy
from processes import forked, succeeds, wait_until

pytestmark = pytest.mark.postgres

IMPATIENT = "&options=-cidle_in_transaction_session_timeout%3D1000"
FATES = ["lost", "unanswered", "late"]
COMMIT = b"\x0bcommit\0"


@pytest.fixture
def proxy(cluster):
    with Proxy(cluster.port) as started:
        yield started


@pytest.fixture
def proxied(url, cluster, proxy):
    return url.replace(f":{cluster.port}/", f":{proxy.port}/") + "&sslmode=disable"


@pytest.mark.parametrize("fate", FATES)
def test_a_link_cut_at_any_message_gives_no_gap_and_no_duplicate(url, proxied, proxy, fate):
    with Ledger(proxied, KEY) as ledger:
        receipts = [ledger.append(marked())]
        for skip in itertools.count():
            proxy.cut(fate, skip=skip)
            receipts += ledger.append_many([marked(), marked()])
            assert ledger.checkpoint().size == len(receipts)
            if proxy.cuts == skip:
                break
    assert proxy.cuts >= 6
    assert audit_exactly(url, receipts).covered == len(receipts)


@pytest.mark.parametrize("fate", FATES)
def test_a_commit_in_doubt_is_settled_among_other_writers(url, proxied, proxy, fate):
    with Ledger(url, KEY) as other, appending([other]) as (receipts, errors):
        wait_for_more(receipts, 1)
        with Ledger(proxied, KEY) as ledger:
            proxy.cut(fate, at=COMMIT, times=3)
            batch = ledger.append_many(marked() for _ in range(501))
    assert proxy.cuts == 3 and not errors
    audit_exactly(url, receipts + batch)


def test_writers_come_through_random_cuts(url, proxied, proxy):
    chance = random.Random(SEED)
    ledgers = [Ledger(proxied, KEY) for _ in range(3)]
    first = [ledger.append(marked()) for ledger in ledgers]
    proxy.fate = lambda _: chance.choice(FATES) if chance.random() < 0.03 else None
    with appending(ledgers * 2) as (receipts, errors):
        while proxy.cuts < (500 if LONG else 15):
            wait_for_more(receipts, 5)
    assert not errors
    audit_exactly(url, first + receipts)


def test_a_commit_that_stays_in_doubt_says_so(url, proxied, proxy, monkeypatch):
    monkeypatch.setattr("counterfoil_core._stores.postgres.sessions.RETRY_SECONDS", 0.1)
    with Ledger(proxied, KEY) as ledger:
        first = ledger.append(marked())
        proxy.cut("unanswered", at=COMMIT, times=1000)
        with pytest.raises(LedgerError, match="may or may not be stored"):
            ledger.append(marked())
        proxy.cut(None)
        assert audit(url, [first.digest, ledger.append(marked()).digest]).records == 3


def test_reading_goes_on_after_a_cut(url, proxied, proxy):
    with Ledger(url, KEY) as ledger:
        ledger.append_many(marked() for _ in range(2001))
    proxy.cut("unanswered", at=b"between", skip=1)
    result = verify_ledger(proxied, PUBLIC)
    assert (result.ok, result.records, proxy.cuts) == (True, 2001, 1)


def test_a_server_that_restarts_under_load_loses_nothing(cluster, url):
    chance = random.Random(SEED)
    # With this setting, a crash would lose the last commits if the ledger did not override it.
    ledgers = [Ledger(url + "&options=-csynchronous_commit%3Doff", KEY) for _ in range(4)]
    first = [ledger.append(marked()) for ledger in ledgers]
    with appending(ledgers * 2) as (receipts, errors):
        for number in range(60 if LONG else 3):
            wait_for_more(receipts, chance.randrange(20, 100))
            cluster.stop(cleanly=number % 3 == 1)
            cluster.start()
        wait_for_more(receipts, 20)
    assert not errors
    audit_exactly(url, first + receipts)


def test_an_outage_fails_the_append_then_fails_fast_then_ends(cluster, url, monkeypatch):
    with Ledger(url, KEY) as ledger:
        first = ledger.append(marked())
        cluster.stop()
        try:
            for patience in 0.1, 3600:
                monkeypatch.setattr(
                    "counterfoil_core._stores.postgres.sessions.RETRY_SECONDS", patience
                )
                with pytest.raises(LedgerError, match="Connection refused"):
                    ledger.append(marked())
        finally:
            cluster.start()
        audit_exactly(url, [first, ledger.append(marked())])


def test_a_server_that_never_answers_is_given_up_on(cluster):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = cluster.url("any", port=silent.getsockname()[1]) + "&connect_timeout=2"
        with pytest.raises(LedgerError, match="timeout"):
            Ledger(url, KEY).append(marked())


def test_a_frozen_writer_loses_the_lock_and_signs_again_when_it_wakes(url):
    class Freezing(SigningKey):
        frozen = False

        def sign(self, message):
            if not self.frozen:
                self.frozen = True
                os.kill(os.getpid(), signal.SIGSTOP)
            return super().sign(message)

    def write():
        assert Ledger(url + IMPATIENT, Freezing(KEY_SEED)).append(marked()).seq == 1

    writer = forked(write)
    try:
        os.waitpid(writer.pid, os.WUNTRACED)
        with Ledger(url, KEY) as other:
            overtaking = other.append(marked())
    finally:
        os.kill(writer.pid, signal.SIGCONT)
    assert succeeds(writer)
    assert audit(url, [overtaking.digest]).records == 2


def test_a_slow_signer_keeps_the_lock(url):
    impatient = url + IMPATIENT
    with Ledger(url, KEY) as other, ThreadPoolExecutor(1) as pool:
        with paused_in_signing(impatient) as (_, slow):
            waiting = pool.submit(other.append, marked())
            time.sleep(1.5)
        assert (slow.result().seq, waiting.result().seq) == (0, 1)


@pytest.mark.parametrize("timing", ["immediate", "deferred"])
@pytest.mark.parametrize("refusal", ["disk_full", "io_error", "read_only_sql_transaction"])
def test_a_refused_insert_or_commit_stores_nothing_and_the_next_works(
    cluster, url, refusal, timing
):
    with Ledger(url, KEY) as ledger:
        first = ledger.append(marked())
        cluster.sql(f"""
            create function refuse() returns trigger language plpgsql
            as 'begin raise {refusal}; end';
            create constraint trigger refuse after insert on counterfoil_records
            initially {timing} for each row execute function refuse()
        """)
        try:
            with pytest.raises(LedgerError, match=refusal):
                ledger.append_many([marked(), marked()])
        finally:
            cluster.sql("drop function refuse cascade")
        audit_exactly(url, [first, ledger.append(marked())])


def test_a_fork_neither_uses_nor_closes_its_parents_connection(cluster, url):
    name = uuid.uuid4().hex

    def backends():
        return cluster.sql("select pid from pg_stat_activity where application_name = %s", [name])

    def use_and_close():
        ledger.append(marked())
        assert len(backends()) == 2
        ledger.close()

    with Ledger(f"{url}&application_name={name}", KEY) as ledger:
        ledger.append(marked())
        [parents] = backends()
        assert succeeds(forked(use_and_close)) and succeeds(forked(ledger.close))
        assert ledger.append(marked()).seq == 2
        assert parents in backends()
    wait_until(lambda: not backends())
