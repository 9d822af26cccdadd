import base64
import json
import shutil
import threading
from datetime import UTC, datetime, timedelta

import pytest

from core_samples import (
    KEY,
    PUBLIC,
    SECRET,
    STRANGER,
    beside,
    counterfoil,
    cut,
    entry,
    faults,
    lines_of,
    seal,
)
from counterfoil_core import (
    Checkpoint,
    EvidenceError,
    InputError,
    Ledger,
    open_ledger,
    prove,
    verify_ledger,
    verify_proof,
)
from durability.campaign import appending, wait_for_more
from loopback import free_port
from peers import serving
from processes import forked, succeeds, wait_until

pytestmark = pytest.mark.usefixtures("no_wait_for_live_ledgers")


def policy_of(folder, rule, *witnesses):
    names = " ".join(witness.name for witness in witnesses)
    lines = [witness.line for witness in witnesses]
    quorum = "quorum none\n" if rule == "none" else f"group g {rule} {names}\nquorum g\n"
    (folder / rule).write_text("".join([*lines, quorum]))
    return folder / rule


def reach(location, policy):
    result = verify_ledger(location, PUBLIC, witness_policy=policy)
    return result.ok, result.witnessed, [seen.size for seen in result.cosignatures]


def test_each_seal_is_cosigned_and_verification_says_by_whom_and_when(location, witness):
    for count in 1, 2, 5:
        seal(location, count, witnesses=[witness.url])
    result = verify_ledger(location, PUBLIC, witness_policy=witness.policy)
    [seen] = result.cosignatures
    assert (result.ok, result.witnessed, seen.by, seen.size) == (True, 8, witness.name, 8)
    assert timedelta(0) <= datetime.now(UTC) - seen.time < timedelta(minutes=5)
    assert f"{witness.name} cosigned the first 8 records at" in result.coverage()[-1]


def test_witnesses_come_from_a_flag_a_variable_or_a_policy(path, witness, second):
    both = policy_of(path.parent, "all", witness, second)
    variable = {**SECRET, "COUNTERFOIL_WITNESSES": f"{witness.url}/, {second.policy}"}
    with open_ledger(path, environ=variable) as ledger:
        ledger.append(entry())
    assert reach(path, both) == (True, 1, [1, 1])
    seal(path, 1)
    assert counterfoil("checkpoint", path, "--witness", both, env=SECRET).stdout.count("—") == 3
    done = counterfoil("verify", path, "--key", PUBLIC, "--witness-policy", both, "--json")
    assert (done.returncode, json.loads(done.stdout)["witnessed"]) == (0, 2)


def test_sealing_again_keeps_the_cosignatures(location, witness, second, tmp_path):
    seal(location, 2, witnesses=[witness.url, second.url])
    assert len(Ledger(location, KEY).checkpoint().attestations) == 2
    seal(location, 2, witnesses=second.url)
    assert reach(location, policy_of(tmp_path, "any", witness, second)) == (True, 4, [2, 4])
    seal(location, 1)
    assert reach(location, policy_of(tmp_path, "all", witness, second)) == (False, 2, [2, 4])
    assert reach(location, policy_of(tmp_path, "none", witness, second)) == (True, 4, [2, 4])
    seal(location, 1, witnesses=[witness.url, second.url])
    assert reach(location, policy_of(tmp_path, "2", witness, second)) == (True, 6, [6, 6])


@pytest.mark.parametrize("added", [1, 2, 4])
def test_a_key_holder_who_rewrites_witnessed_history_is_caught(path, witness, added):
    seal(path, 2, witnesses=witness.url)
    seal(path, 2, witnesses=witness.url)
    cut(path, 2)
    beside(path).unlink()
    Ledger(path, KEY).checkpoint(allow_unsealed=True)
    with pytest.raises(EvidenceError, match=r"another history|cut off"):
        seal(path, added, witnesses=witness.url)
    assert faults(path) == []
    assert faults(path, witness_policy=witness.policy) == [(None, "unwitnessed")]


def test_only_one_of_two_histories_passes_an_auditor(tmp_path, witness):
    one, other = tmp_path / "one" / "ledger", tmp_path / "other" / "ledger"
    seal(one, 3, witnesses=witness.url)
    shutil.copytree(one.parent, other.parent)
    seal(one, 1, witnesses=witness.url)
    seal(other, 1)
    done = counterfoil("checkpoint", other, "--witness", witness.url, env=SECRET)
    assert done.returncode == 1 and "another history" in done.stderr
    assert reach(one, witness.policy) == (True, 4, [4])
    assert reach(other, witness.policy) == (False, 3, [3])
    cosigned = Checkpoint.parse(beside(one).read_bytes())
    forged = Checkpoint.parse(beside(other).read_bytes()).with_lines(cosigned.attestations)
    beside(other).write_bytes(str(forged).encode())
    assert faults(other, witness_policy=witness.policy) == [(None, "bad-cosignature")]
    beside(other, ".witnessed").write_bytes(str(cosigned).encode())
    assert (None, "checkpoint-mismatch") in faults(other, witness_policy=witness.policy)


def test_a_proof_carries_the_cosignatures_of_the_seal_that_had_them(location, witness):
    [first] = seal(location, 1, witnesses=witness.url)
    [later] = seal(location, 1)
    proven = verify_proof(prove(location, first.id), PUBLIC, witness_policy=witness.policy)
    assert [seen.by for seen in proven.attested.cosignatures] == [witness.name]
    with pytest.raises(EvidenceError, match="vouch for 0"):
        verify_proof(prove(location, later.id), PUBLIC, witness_policy=witness.policy)


def test_a_live_ledger_is_no_false_alarm(location, witness, monkeypatch):
    monkeypatch.setattr("counterfoil_core._verify.seals.LIVE_SECONDS", 60)
    ledger = Ledger(location, KEY, seal_within=0.2, witnesses=witness.url)
    with ledger, appending([ledger]) as (receipts, _):
        for _ in range(2):
            wait_for_more(receipts, 5)
            result = verify_ledger(location, PUBLIC, witness_policy=witness.policy)
            assert result.ok and result.witnessed == result.records


def test_writers_side_by_side_leave_everything_witnessed(path, witness):
    def write():
        for _ in range(4):
            seal(path, 1, witnesses=witness.url)

    assert all(map(succeeds, [forked(write) for _ in range(4)]))
    assert reach(path, witness.policy) == (True, 16, [16])


def test_a_proof_for_the_witness_reads_only_the_end(path, witness):
    seal(path, 40, witnesses=witness.url)
    lines = lines_of(path)
    path.write_bytes(b"".join([b"[" + line[1:-2] + b"]\n" for line in lines[:39]] + lines[39:]))
    for witnesses in [], [], [], witness.url, witness.url:
        seal(path, 1, witnesses=witnesses)
    path.write_bytes(b"".join(lines + lines_of(path)[40:]))
    assert reach(path, witness.policy) == (True, 45, [45])


def test_a_witness_that_hangs_holds_up_no_append_no_seal_and_no_other_witness(path, witness):
    def hang(request):
        requests.append(request)
        release.wait(60)
        return 503, b""

    requests, release = [], threading.Event()
    with (
        serving(hang) as url,
        Ledger(path, KEY, seal_within=0.02, witnesses=[url, witness.url]) as ledger,
    ):
        for count in 1, 2:
            ledger.append(entry())
            wait_until(lambda count=count: requests and reach(path, witness.policy)[1] == count)
        release.set()
    assert all(
        request.startswith(b"old 0\n\ncounterfoil/") and len(request) < 300 for request in requests
    )


def test_a_witness_that_is_away_is_a_warning_that_shows_no_password(path, caplog):
    seal(path, 1, witnesses=f"http://me:hunter2@127.0.0.1:{free_port()}")
    assert "did not answer" in caplog.text and "hunter2" not in caplog.text
    assert verify_ledger(path, PUBLIC).covered == 1


def test_a_witness_does_not_cosign_for_a_key_that_it_was_not_given(path, witness, caplog):
    seal(path, 1, STRANGER, witnesses=witness.url)
    assert "does not trust this ledger's key" in caplog.text


@pytest.mark.parametrize("answer", ["empty", "junk", "huge", "ours", "forged", "sizes"])
def test_a_witness_cannot_spoil_a_checkpoint(path, witness, answer, caplog):
    def respond(request):
        origin = request.split(b"\n\n")[1].split(b"\n")[0].decode()
        key_id = {
            origin: base64.b64decode(request.split()[-1])[:4],
            witness.name: bytes.fromhex(witness.line.split("+")[1]),
        }
        name = origin if answer == "ours" else witness.name
        line = f"— {name} {base64.b64encode(key_id[name] + bytes(72)).decode()}\n".encode()
        bodies = {"empty": b"", "junk": b"\xff<html>", "huge": line * 1000}
        return (409, b"0\n") if answer == "sizes" else (200, bodies.get(answer, line))

    with serving(respond) as url:
        (policy := path.with_name("policy")).write_text(
            witness.policy.read_text().replace(witness.url, url)
        )
        seal(path, 1, witnesses=policy if answer == "forged" else url)
    assert url in caplog.text and not Checkpoint.parse(beside(path).read_bytes()).attestations
    assert faults(path) == []


def test_a_policy_may_be_saved_by_windows_and_nest_its_groups(path, witness, second):
    seal(path, 1, witnesses=witness.url)
    text = f"\ufeff# ours\n\n{witness.line}\t{second.line}group\ta any {witness.name}\n"
    text += f"group b 1 a {second.name} \nquorum b"
    (policy := path.with_name("policy")).write_bytes(text.replace("\n", "\r\n").encode())
    assert reach(path, policy) == (True, 1, [1])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("witness a {key}", "no `quorum` line"),
        ("quorum a", "line 1: no earlier line defines"),
        ("witness a {key}\nquorum a\nquorum a", "only one"),
        ("witness a {key}\nwitness b {key}", "same public key"),
        ("witness none {key}", "is taken"),
        ("witness a {key}\ngroup g 2 a a", "count twice"),
        ("witness a {key}\ngroup g any a\ngroup h 2 g a", "count twice"),
        ("witness a {key}\ngroup g 0 a", "from 1 to 1"),
        ("witness a {key}\ngroup g 2 a", "from 1 to 1"),
        ("witness a x{key}", "does not fit"),
        ("witness a nonsense", "NAME"),
        ("log {key}", "type 0x01"),
        ("Quorum none", "write `witness"),
    ],
)
def test_a_bad_policy_is_refused_with_its_cause(path, witness, text, cause):
    path.write_text(text.format(key=witness.line.split()[2]))
    with pytest.raises(InputError, match=cause):
        verify_ledger(path, PUBLIC, witness_policy=path)
