import os
import shutil
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from core_samples import KEY, PUBLIC, entry, seal
from counterfoil_core import Ledger, verify_ledger
from loopback import free_port
from peers import MISSING, program, running
from processes import wait_until

pytestmark = pytest.mark.postgres


def test_ledgers_on_one_server_share_a_connection_until_the_last_is_closed(cluster):
    def connections():
        return len(
            cluster.sql("select 1 from pg_stat_activity where application_name = %s", [name])
        )

    name = uuid.uuid4().hex
    urls = [cluster.url(f"{name}-{number}") + f"&application_name={name}" for number in range(30)]
    ledgers = [Ledger(url, KEY, seal_within=600) for url in urls]
    for ledger in ledgers:
        ledger.append(entry())
    assert connections() == 1
    for ledger in ledgers:
        ledger.close()
    wait_until(lambda: not connections())


def test_a_server_with_no_free_connection_is_tried_again(cluster, url):
    seal(url, 1)
    role = "r" + uuid.uuid4().hex
    cluster.sql(
        f"create role {role} login password '{cluster.password}' connection limit 1;"
        f"grant select, insert on counterfoil_records, counterfoil_checkpoints to {role}"
    )
    with ThreadPoolExecutor(1) as pool:
        with cluster.connect(user=role):
            waiting = pool.submit(seal, url.replace("admin", role), 1)
            time.sleep(0.3)
            assert not waiting.done()
        assert waiting.result()[0].seq == 1


def test_no_setting_reaches_the_next_client_of_pgbouncer(cluster, require):
    def settings():
        return cluster.sql("select name, setting, pg_backend_pid() from pg_settings", port=port)

    require(program("pgbouncer"), MISSING.format("PgBouncer"))
    port = free_port()
    with tempfile.TemporaryDirectory() as home:
        Path(home, "users").write_text(f'"admin" "{cluster.password}"\n')
        Path(home, "config").write_text(
            f"[databases]\npostgres = host=127.0.0.1 port={cluster.port}\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = scram-sha-256\nauth_file = users\n"
            "pool_mode = transaction\ndefault_pool_size = 1\n"
        )
        # PgBouncer refuses to run as root.
        owner = {"user": "postgres"} if os.geteuid() == 0 else {}
        if owner:
            shutil.chown(home, "postgres")
        with running([program("pgbouncer"), "config"], port, home, **owner):
            before, url = settings(), cluster.url(uuid.uuid4().hex, port=port)
            seal(url, 3)
            after, result = settings(), verify_ledger(url, PUBLIC)
    # PgBouncer itself sets this one for each client.
    assert {row for row in set(before) ^ set(after) if row[0] != "application_name"} == set()
    assert result.covered == 3
