"""Our client and our server, each against a captured exchange and against the protocol's cases."""

import base64
import hashlib
import json
import os
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from core_samples import KEY, PUBLIC, STRANGER, beside, counterfoil, cut, faults, seal
from counterfoil_core import Checkpoint, EvidenceError, Ledger, SigningKey, merkle, verify_ledger
from counterfoil_core._format.cosignature import WITNESS_KEY, VerifierKey, cosign
from counterfoil_core._witness import client
from loopback import free_port
from peers import Witness, program, run, running, serving, ssh_agent, ssh_key
from places import ROOT

VECTOR = json.loads((ROOT / "conformance/vectors/witness.json").read_bytes())
LOG_KEY, WITNESS_SEED = SigningKey(b"\x01" * 32), b"\x02" * 32


def hashes(leaves):
    return [merkle.leaf_hash(leaf.encode()) for leaf in leaves]


def signed(ledger_id, leaves, key=KEY):
    tree = merkle.Tree()
    for leaf in hashes(leaves):
        tree.add(leaf)
    return Checkpoint.sign(ledger_id, tree.size, tree.root(), key)


def post(witness, body):
    return httpx.post(f"{witness.url}/add-checkpoint", content=body, trust_env=False, timeout=60)


def add(witness, ledger_id, old, leaves, key=KEY):
    proof = (
        merkle.consistency_proof(hashes(leaves), old, len(leaves)) if 0 < old <= len(leaves) else []
    )
    lines = [f"old {old}", *(base64.b64encode(node).decode() for node in proof), ""]
    return post(witness, "\n".join([*lines, str(signed(ledger_id, leaves, key))]))


def log_vkey(origin, key):
    data = b"\x01" + key.public_key.raw
    key_id = hashlib.sha256(origin.encode() + b"\n" + data).hexdigest()[:8]
    return f"{origin}+{key_id}+{base64.b64encode(data).decode()}"


@pytest.fixture
def ledger_id():
    return os.urandom(16).hex()


def test_the_client_sends_the_captured_request_and_accepts_its_answer():
    def answer(request):
        return (
            (200, VECTOR["answer"].encode())
            if request == VECTOR["request"].encode()
            else (409, b"3\n")
        )

    with serving(answer) as url:
        lines = client.Witness(url, VerifierKey.parse(VECTOR["witness_key"], WITNESS_KEY)).attest(
            signed("0" * 32, "0123", LOG_KEY),
            lambda old: merkle.consistency_proof(hashes("0123"), old, 4),
        )
    assert list(map(str, lines)) == [VECTOR["answer"]]


def test_the_server_gives_the_captured_answer_but_for_its_time(tmp_path):
    key, checkpoint = SigningKey(WITNESS_SEED), signed("0" * 32, "0123", LOG_KEY)
    key.save(tmp_path / "key")
    options = [LOG_KEY.public_key, "--key-file", tmp_path / "key"]
    with Witness(tmp_path, "witness.test/w1", *options) as witness:
        assert add(witness, "0" * 32, 0, "012", LOG_KEY).status_code == 200
        answer = post(witness, VECTOR["request"]).text
    assert witness.line.split()[2] == VECTOR["witness_key"]
    now = int.from_bytes(base64.b64decode(answer.split()[-1])[4:12])
    assert str(cosign(checkpoint, witness.name, key, now)) == answer
    assert str(cosign(checkpoint, witness.name, key, VECTOR["time"])) == VECTOR["answer"]


@pytest.mark.parametrize(
    ("old", "leaves", "key", "status"),
    [
        (3, "abcd", KEY, 200),
        (3, "abc", KEY, 200),
        (3, "ab", KEY, 400),
        (3, "abcd", STRANGER, 403),
        (0, "abcd", KEY, 409),
        (2, "ab", KEY, 409),
        (3, "abX", KEY, 422),
        (3, "aXcd", KEY, 422),
    ],
)
def test_the_server_answers_as_the_protocol_says(witness, ledger_id, old, leaves, key, status):
    assert add(witness, ledger_id, 0, "abc").status_code == 200
    answer = add(witness, ledger_id, old, leaves, key)
    assert answer.status_code == status
    if status == 409:
        assert (answer.text, answer.headers["Content-Type"]) == ("3\n", "text/x.tlog.size")


def test_a_malformed_request_is_refused(witness, ledger_id):
    note, node = str(signed(ledger_id, "a")), base64.b64encode(bytes(32)).decode() + "\n"
    for body in "", "old 0\n\nnonsense", f"old 00\n\n{note}", f"old 0\n{node * 64}\n{note}":
        assert post(witness, body).status_code == 400
    assert post(witness, f"old 0\n{node}\n{note}").status_code == 422
    assert (
        post(witness, f"old 0\n\n{Checkpoint.sign(ledger_id, 0, bytes(32), KEY)}").status_code
        == 422
    )
    assert post(witness, "old 0\n\n" + note.replace("counterfoil/", "other/")).status_code == 404


def test_of_forks_that_race_to_two_servers_on_one_folder_one_is_cosigned(tmp_path, ledger_id):
    with (
        Witness(tmp_path, "w", PUBLIC) as one,
        Witness(tmp_path, "w", PUBLIC) as other,
        ThreadPoolExecutor(12) as pool,
    ):
        assert add(one, ledger_id, 0, "a").status_code == 200
        answers = pool.map(
            lambda n: add((one, other)[n % 2], ledger_id, 1, ["a", str(n)]), range(12)
        )
        assert sorted(answer.status_code for answer in answers) == [200] + [409] * 11


def test_a_witness_that_was_killed_remembers_and_one_without_its_memory_will_not_start(
    tmp_path, ledger_id
):
    with Witness(tmp_path, "w", PUBLIC) as witness:
        assert add(witness, ledger_id, 0, "abc").status_code == 200
        line = witness.line
    with witness:
        assert witness.line == line
        assert add(witness, ledger_id, 0, "ab").status_code == 409
        assert add(witness, ledger_id, 3, "aXcd").status_code == 422
    (tmp_path / "witness.sqlite").unlink()
    done = counterfoil("witness", tmp_path, "--key", PUBLIC, "--listen", "127.0.0.1:0")
    assert done.returncode == 2 and "restore it" in done.stderr


def test_a_hidden_ledger_and_an_older_state_show_at_the_witness(witness, tmp_path):
    shown, hidden = tmp_path / "shown", tmp_path / "hidden"
    seal(shown, 1, witnesses=witness.url)
    seal(hidden, 7, witnesses=witness.url)
    origins = [Checkpoint.parse(beside(path).read_bytes()).origin for path in (shown, hidden)]
    with httpx.Client(base_url=witness.url, trust_env=False) as http:
        listed = http.get("/ledgers", params={"key": PUBLIC}).json()
        assert [(row["origin"], row["size"]) for row in listed[-2:]] == list(
            zip(origins, [1, 7], strict=True)
        )
        assert http.get("/ledgers", params={"key": str(STRANGER.public_key)}).json() == []
        older = beside(shown).read_bytes()
        seal(shown, 1, witnesses=witness.url)
        latest = http.get(f"/{hashlib.sha256(origins[0].encode()).hexdigest()}/checkpoint").text
    assert origins[1] in counterfoil("witness", witness.folder, "--list", "--key", PUBLIC).stdout
    cut(shown, 1)
    beside(shown).write_bytes(older)
    assert faults(shown, checkpoints=Checkpoint.parse(latest)) == [(None, "truncated")]


def test_a_policy_with_log_lines_accepts_only_those_ledgers(path, witness, ledger_id):
    seal(path, 1, witnesses=witness.url)
    origin, policy = Checkpoint.parse(beside(path).read_bytes()).origin, path.with_name("policy")
    for name, key, ok in (origin, KEY, True), (origin, STRANGER, False), (ledger_id, KEY, False):
        policy.write_text(f"log {log_vkey(name, key)}\n{witness.policy.read_text()}")
        assert verify_ledger(path, PUBLIC, witness_policy=policy).ok == ok


@pytest.mark.skipif(not program("litewitness"), reason="litewitness is only in Debian testing")
def test_litewitness_cosigns_a_ledger_and_refuses_its_fork(path, tmp_path):
    origin, key, port = Ledger(path, KEY).checkpoint().origin, ssh_key(tmp_path), free_port()
    where = ["-db", "db", "-origin", origin]
    run("witnessctl", "add-log", *where, cwd=tmp_path)
    run("witnessctl", "add-key", *where, "-key", log_vkey(origin, KEY), cwd=tmp_path)
    fingerprint = run("ssh-keygen", "-lf", key, cwd=tmp_path).decode().split()[1]
    vkey = VerifierKey("lite.example", WITNESS_KEY, SigningKey.load(key).public_key)
    (policy := tmp_path / "policy").write_text(
        f"witness w {vkey} http://127.0.0.1:{port}\nquorum w"
    )
    command = [program("litewitness"), "-db", "db", "-name", vkey.name, "-key", fingerprint]
    with (
        ssh_agent(key) as agent,
        running([*command, "-ssh-agent", agent, "-listen", f"127.0.0.1:{port}"], port, tmp_path),
    ):
        for count in 3, 1, 7:
            seal(path, count, witnesses=policy)
        Ledger(path, KEY, witnesses=policy).checkpoint()
        assert verify_ledger(path, PUBLIC, witness_policy=policy).witnessed == 11
        cut(path, 9)
        beside(path).unlink()
        Ledger(path, KEY).checkpoint(allow_unsealed=True)
        for cause in "cut off", "another history", "another history":
            with pytest.raises(EvidenceError, match=cause):
                seal(path, 1, witnesses=policy)
