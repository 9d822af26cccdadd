import tracemalloc
import uuid
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from core_samples import KEY, PUBLIC, counterfoil, faults, fill
from counterfoil_core import EvidenceError, Ledger, LedgerError, verify_ledger
from durability.campaign import audit_exactly, marked

pytestmark = pytest.mark.postgres

TABLES = "counterfoil_records, counterfoil_checkpoints"


@pytest.fixture
def database(cluster):
    """An empty database of the test's own."""
    name = "db_" + uuid.uuid4().hex
    cluster.sql(f"create database {name}")
    yield name
    cluster.sql(f"drop database {name} with (force)")


@pytest.fixture
def key_file(tmp_path):
    KEY.save(tmp_path / "key")
    return tmp_path / "key"


def role(cluster, rights):
    name = "role_" + uuid.uuid4().hex
    cluster.sql(f"create role {name} login password '{cluster.password}'")
    cluster.sql(f"grant {rights} on {TABLES} to {name}")
    return name


def name_in(url):
    return url.rpartition("=")[2]


def test_writers_that_start_together_make_the_tables_once(cluster, database):
    urls = [cluster.url(f"ledger-{number % 2}", database=database) for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda url: fill(url, 3), urls))
    assert [verify_ledger(url, PUBLIC).records for url in urls[:2]] == [12, 12]


def test_reading_an_empty_database_creates_nothing(cluster, database, key_file):
    url = cluster.url(database=database)
    for command in ["verify", "--key", PUBLIC], ["checkpoint", "--key-file", key_file]:
        done = counterfoil(*command, url)
        assert done.returncode == 2 and "no ledger named 'default'" in done.stderr
    tables = "select 1 from pg_class where relname like 'counterfoil%'"
    assert cluster.sql(tables, database=database) == []


def test_named_ledgers_are_separate_chains(cluster):
    stem = uuid.uuid4().hex
    for count, name in enumerate([stem + "a", stem + "A", stem + "/é.1"], 1):
        assert fill(cluster.url(name), count)[0].seq == 0
        assert verify_ledger(cluster.url(name), PUBLIC).records == count


def test_a_mistyped_name_never_verifies_even_against_an_empty_checkpoint(url):
    with Ledger(url, KEY) as ledger:
        empty = ledger.checkpoint()
    assert verify_ledger(url, PUBLIC).ok
    with pytest.raises(LedgerError, match="no ledger named"):
        verify_ledger(url + "x", PUBLIC, checkpoints=[empty])


def test_checkpoint_refuses_a_ledger_that_does_not_exist(location, key_file):
    assert counterfoil("checkpoint", location, "--key-file", key_file).returncode == 2
    with pytest.raises(LedgerError):
        verify_ledger(location, PUBLIC)


def test_rows_hold_the_exact_bytes_whatever_the_servers_habits(cluster, url):
    habits = quote("-c bytea_output=escape -c default_transaction_isolation=serializable")
    odd = f"{url}&client_encoding=latin1&options={habits}"
    with ThreadPoolExecutor(4) as pool:
        receipts = [receipt for batch in pool.map(fill, [odd] * 4, [200] * 4) for receipt in batch]
    query = "select position, line from counterfoil_records where ledger = %s order by 1"
    assert cluster.sql(query, [name_in(url)]) == sorted((r.seq, r.line) for r in receipts)


def test_select_and_insert_are_enough_to_append_and_seal(cluster, url):
    fill(url, 1)
    limited = cluster.url(name_in(url) + "-new", user=role(cluster, "select, insert"))
    with Ledger(limited, KEY) as ledger:
        for size in 1, 2:
            ledger.append(marked())
            assert ledger.checkpoint().size == size


def test_select_is_enough_for_every_reading_command(cluster, url, tmp_path):
    receipts = fill(url, 5)
    with Ledger(url, KEY) as ledger:
        ledger.checkpoint()
    reader = cluster.url(name_in(url), user=role(cluster, "select"))
    for command, *rest in [
        ["verify", "--key", PUBLIC],
        ["prove", receipts[2].id],
        ["show", "--key", PUBLIC],
        ["report", "--key", PUBLIC, "-o", "report.html"],
        ["export", "-o", "copy.jsonl"],
    ]:
        done = counterfoil(command, reader, *rest, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        assert cluster.password not in done.stdout + done.stderr
    assert not any(cluster.password in file.read_text() for file in tmp_path.iterdir())
    with pytest.raises(LedgerError, match="permission denied"):
        fill(reader, 1)


def test_an_export_verifies_against_the_same_checkpoint(url, tmp_path):
    receipts = fill(url, 7)
    with Ledger(url, KEY) as ledger:
        checkpoint = ledger.checkpoint()
    assert counterfoil("export", url, "-o", tmp_path / "copy.jsonl").returncode == 0
    assert (tmp_path / "copy.jsonl").read_bytes() == b"".join(r.line + b"\n" for r in receipts)
    result = verify_ledger(tmp_path / "copy.jsonl", PUBLIC, checkpoints=[checkpoint])
    assert result.ok and result.covered == 7


EDITS = {
    "delete from counterfoil_records where position = 1": (2, "gap"),
    "delete from counterfoil_records where position = 3": (None, "truncated"),
    "delete from counterfoil_records where true": (None, "truncated"),
    "update counterfoil_records set position = 9 where position = 0": (1, "gap"),
    "update counterfoil_records set line = substring(line for 99) where position = 3": (
        4,
        "unreadable",
    ),
    "update counterfoil_records set line = repeat('x', 2000000)::bytea where position = 1": (
        2,
        "too-large",
    ),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_in_sql_fails_verification(cluster, url, edit):
    fill(url, 4)
    with Ledger(url, KEY) as ledger:
        ledger.checkpoint()
    cluster.sql(edit + " and ledger = %s", [name_in(url)])
    assert faults(url)[0] == EDITS[edit]


def test_a_ledger_that_was_cut_is_not_sealed_again(cluster, url):
    fill(url, 4)
    with Ledger(url, KEY) as ledger:
        ledger.checkpoint()
        cut = "delete from counterfoil_records where position = 3 and ledger = %s"
        cluster.sql(cut, [name_in(url)])
        with pytest.raises(EvidenceError, match="will not seal"):
            ledger.checkpoint()


@pytest.mark.parametrize(
    ("server", "sync", "append", "checkpoint"),
    [
        ("off", True, "on", "on"),
        ("on", False, "off", "on"),
        ("off", False, "off", "on"),
        ("remote_apply", True, "remote_apply", "remote_apply"),
    ],
)
def test_commits_wait_for_the_disk_as_asked(cluster, database, server, sync, append, checkpoint):
    url = cluster.url(database=database)
    fill(url, 1)
    watch = "initially deferred for each row execute function note()"
    cluster.sql(
        f"""
        alter database {database} set synchronous_commit = {server};
        create table seen (setting text default current_setting('synchronous_commit'));
        create function note() returns trigger language plpgsql
        as 'begin insert into seen default values; return null; end';
        create constraint trigger note after insert on counterfoil_records {watch};
        create constraint trigger note after insert on counterfoil_checkpoints {watch}
        """,
        database=database,
    )
    with Ledger(url, KEY, sync=sync, seal_within=None) as ledger:
        ledger.append(marked())
        ledger.checkpoint()
    assert cluster.sql("select setting from seen", database=database) == [(append,), (checkpoint,)]


def test_reading_streams(url):
    with Ledger(url, KEY, sync=False) as ledger:
        receipts = ledger.append_many(marked(250_000) for _ in range(80))
    tracemalloc.start()
    try:
        audit_exactly(url, receipts)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < sum(len(receipt.line) for receipt in receipts) / 2
