"""What a location may be. A URL is only ever connected to if it leads to the tests' cluster."""

import subprocess
import sys
import uuid
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core_samples import KEY, PUBLIC, counterfoil, fill
from counterfoil_core import InputError, Ledger, LedgerError, verify_ledger

HEAD, TAIL = "hun" + "ter", "zeb" + "ra"
SECRET = HEAD + TAIL

REFUSED = [
    *(f"postgresql://me:{HEAD}{mark}{TAIL}@127.0.0.1/db" for mark in "@/?% \n\0"),
    *(f"postgresql://127.0.0.1/db?password={HEAD}{mark}{TAIL}" for mark in "@&=% "),
    *(f"postgresql://127.0.0.1/db{mark}password={SECRET}" for mark in "&; #"),
    f"postgresql://127.0.0.1?password={HEAD}@{TAIL}",
    f"postgresql://127.0.0.1/db?password={HEAD}&{TAIL}=1",
    f"postgresql://127.0.0.1/db?ledger=a?password={SECRET}",
    f"postgresql://127.0.0.1/db?pasword={SECRET}",
    f"postgresql://me:12/{SECRET}@127.0.0.1/db",
    f"postgresql://me:{SECRET}%ff@127.0.0.1/db",
    f"postgresql://me:{SECRET}\udc80@127.0.0.1/db",
    f"postgresql://me%3A{SECRET}@127.0.0.1/db",
    f"postgresql://me:{SECRET}/db",
    f"postgresql://me:{SECRET}@[::1/db",
    *(
        f"postgresql://me:{SECRET}@127.0.0.1/db?{query}"
        for query in ["ledger=", "ledger", "ledgr=a", "ledger=a&ledger=b", "ledger=a'b"]
    ),
    *(
        f"{start}me:{SECRET}@127.0.0.1/db"
        for start in ["mysql://", "postgresql+psycopg://", "jdbc:postgresql://", "postgresql//", ""]
    ),
    f'"postgresql://me:{SECRET}@127.0.0.1/db"',
    f"host=127.0.0.1 password={SECRET}",
    "s3://bucket/receipts.jsonl",
    Path("s3://bucket/receipts.jsonl"),
    Path(f"postgresql://127.0.0.1/db?password={SECRET}"),
]


def told(error):
    """All that an error, and each error behind it, can show."""
    if error is None:
        return ""
    return f"{error} {error!r} {told(error.__cause__)} {told(error.__context__)}"


@pytest.mark.parametrize("location", REFUSED, ids=range(len(REFUSED)))
def test_a_damaged_or_foreign_url_is_refused_without_being_quoted(location):
    with pytest.raises(InputError, match="URL") as caught:
        Ledger(location, KEY)
    assert HEAD not in told(caught.value) and TAIL not in told(caught.value)


@given(
    st.text("@/?#&=%:[]; a1é\n", max_size=4),
    st.sampled_from(
        [
            "postgresql://me:{}@127.0.0.1:1/db",
            "postgres://me:{}@127.0.0.1?ledger=a",
            "postgresql://127.0.0.1/db?password={}",
            "postgresql://me@127.0.0.1?ledger=a&sslpassword={}&sslmode=require",
        ]
    ),
)
def test_no_password_shows_however_it_is_spelled(marks, form):
    try:
        shown = repr(Ledger(form.format(HEAD + marks + TAIL), KEY))
    except InputError as error:
        shown = told(error)
    assert HEAD not in shown and TAIL not in shown
    encoded = Ledger(form.format(HEAD + quote(marks, safe="") + TAIL), KEY).location
    assert encoded == Ledger(form.format("x"), KEY).location


@pytest.mark.parametrize(
    "name", ["run@host.jsonl", "2027-01-02T10:00:00.jsonl", "postgres/receipts.jsonl", "a//b"]
)
def test_unusual_file_names_are_still_files(tmp_path, name):
    fill(f"{tmp_path}/{name}", 1)
    assert (tmp_path / name).is_file()


def test_a_missing_driver_names_the_extra():
    script = """
import sys
sys.modules["psycopg"] = None
from counterfoil_core import Ledger, SigningKey
Ledger("postgresql://127.0.0.1:1/db", SigningKey.generate())
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "counterfoil-core[postgres]" in done.stderr.splitlines()[-1]


@pytest.mark.postgres
def test_every_spelling_of_a_url_leads_to_the_same_ledger(cluster):
    name, password = "role_" + uuid.uuid4().hex, f"{HEAD}@/?#&=% é{TAIL}"
    cluster.sql(f"create role {name} superuser login password '{password}'")
    encoded, place = quote(password, safe=""), f"127.0.0.1:{cluster.port}/postgres?ledger={name}"
    spellings = [
        f"postgresql://{name}:{encoded}@{place}",
        f"postgres://{name}@{place}&password={encoded}",
        f" PostgreSQL://{name}:{encoded}@{place}&connect_timeout=9\r\n",
    ]
    for seq, url in enumerate(spellings):
        assert fill(url, 1)[0].seq == seq
        assert Ledger(url, KEY).location == f"postgresql://{name}@{place}"


@pytest.mark.postgres
@pytest.mark.parametrize(
    ("where", "cause"),
    [({"password": SECRET}, "password authentication failed"), ({"database": "no"}, "not exist")],
)
def test_a_refused_connection_names_the_cause_and_not_the_password(
    cluster, where, cause, monkeypatch
):
    monkeypatch.setattr("counterfoil_core._stores.postgres.sessions.FIRST_LOGIN_SECONDS", 0.05)
    url, password = cluster.url("any", **where), where.get("password", cluster.password)
    for job in lambda: fill(url, 1), lambda: verify_ledger(url, PUBLIC):
        with pytest.raises(LedgerError, match=cause) as caught:
            job()
        assert password not in told(caught.value)
    if "password" in where:
        done = counterfoil("verify", url, "--key", PUBLIC)
        assert done.returncode == 2 and cause in done.stderr and password not in done.stderr
