import base64
import json
import shutil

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
    fill,
    lines_of,
    seal,
)
from counterfoil_core import (
    Checkpoint,
    EvidenceError,
    Ledger,
    PublicKey,
    merkle,
    prove,
    verify_ledger,
    verify_proof,
)


@pytest.fixture
def path(path):
    fill(path, 5)
    Ledger(path, KEY).checkpoint()
    return path


def fill_past_the_checkpoint(path, count):
    """As a writer does that takes no notice of checkpoints."""
    hidden = beside(path).rename(beside(path, ".hidden"))
    fill(path, count)
    hidden.rename(beside(path))


def test_the_published_checkpoints(shared_data):
    log = json.loads((shared_data / "tlog" / "checkpoints.json").read_bytes())
    key = PublicKey(base64.b64decode(log["verifier_key"].split("+", 2)[2])[1:])
    assert len(log["checkpoints"]) == 16
    for note in log["checkpoints"]:
        checkpoint, tree = Checkpoint.parse(note), merkle.Tree()
        checkpoint.verify(key)
        for leaf in log["leaves"][: checkpoint.size]:
            tree.add(merkle.leaf_hash(leaf.encode()))
        assert (checkpoint.root, str(checkpoint)) == (tree.root(), note)
        with pytest.raises(EvidenceError, match="no pinned key"):
            checkpoint.verify(PUBLIC)


def test_the_leaves_are_the_canonical_bytes_of_the_records(path):
    tree = merkle.Tree()
    for line in lines_of(path):
        tree.add(merkle.leaf_hash(line.rstrip()))
    origin, size, root, blank, _ = beside(path).read_text(encoding="utf-8").splitlines()
    assert origin == "counterfoil/" + verify_ledger(path, PUBLIC).ledger_id
    assert (size, base64.b64decode(root), blank) == ("5", tree.root(), "")


@pytest.mark.parametrize("keep", [4, 0])
def test_a_cut_end_exits_1_with_the_cause(path, keep):
    cut(path, keep)
    done = counterfoil("verify", path, "--key", PUBLIC)
    assert done.returncode == 1 and "the end was cut off" in done.stdout
    assert "would not show" not in done.stdout


def test_a_sealed_record_cannot_pass_as_a_torn_write(path):
    path.write_bytes(path.read_bytes()[:-9])
    fill_past_the_checkpoint(path, 1)
    assert faults(path) == [(None, "checkpoint-mismatch")]


@pytest.mark.parametrize("cached", [True, False])
@pytest.mark.parametrize("added", [0, 1, 3])
def test_a_cut_ledger_is_not_sealed_again(path, added, cached):
    note = beside(path).read_bytes()
    cut(path, 4)
    fill_past_the_checkpoint(path, added)
    if not cached:
        beside(path, ".tree").unlink()
    done = counterfoil("checkpoint", path, env=SECRET)
    assert done.returncode == 1 and "last sealed" in done.stderr
    assert beside(path).read_bytes() == note


@pytest.mark.parametrize("number", [5, 6])
def test_an_edited_record_is_not_sealed(path, number):
    fill(path, 2)
    lines = lines_of(path)
    lines[number] = lines[number].replace(b"agent:qa", b"agent:QA")
    path.write_bytes(b"".join(lines))
    with pytest.raises(EvidenceError, match="will not seal"):
        Ledger(path, KEY).checkpoint()


def test_a_copy_kept_elsewhere_catches_a_key_holder_who_rewrites_the_end(path, tmp_path):
    kept = shutil.copy(beside(path), tmp_path / "kept")
    beside(path).unlink()
    cut(path, 4)
    fill(path, 2)
    Ledger(path, KEY).checkpoint()
    assert counterfoil("verify", path, "--key", PUBLIC).returncode == 0
    done = counterfoil("verify", path, "--key", PUBLIC, "--checkpoint", kept, "--json")
    assert done.returncode == 1
    assert [fault["cause"] for fault in json.loads(done.stdout)["faults"]] == [
        "checkpoint-mismatch"
    ]


def test_renewing_reads_only_from_the_last_sealed_record(path):
    lines = lines_of(path)
    receipt = Ledger(path, KEY).append(entry())
    unread = b"".join(b"x" * (len(line) - 1) + b"\n" for line in lines[:4])
    path.write_bytes(unread + lines[4] + receipt.line + b"\n")
    assert Ledger(path, KEY).checkpoint().size == 6
    path.write_bytes(b"".join(lines) + receipt.line)
    assert verify_ledger(path, PUBLIC).covered == 6


@pytest.mark.parametrize(
    "cache",
    [
        b"",
        b"\xff",
        b'[[4,["AAAA"],0]]',
        b"[[4,[],0]]",
        b'[[4,["AAAA"],77]]',
        b"[[0,[],99999]]",
        b"{}",
    ],
)
def test_a_bad_cache_only_costs_time(path, cache):
    beside(path, ".tree").write_bytes(cache)
    fill(path, 1)
    Ledger(path, KEY).checkpoint()
    assert verify_ledger(path, PUBLIC).covered == 6


def test_a_checkpoint_must_be_intact_trusted_and_this_ledgers(path, tmp_path):
    note = beside(path).read_bytes()
    beside(path).write_bytes(note.replace(b"\n5\n", b"\n4\n"))
    assert faults(path) == [(None, "bad-checkpoint")]
    beside(path).write_bytes(b"")
    assert faults(path) == [(None, "bad-checkpoint")]
    beside(path).write_bytes(note)
    other = Ledger(tmp_path / "other.jsonl", KEY).checkpoint()
    assert faults(path, checkpoints=[other]) == [(None, "foreign-checkpoint")]
    ours = Checkpoint.parse(note)
    beside(path).write_bytes(str(Checkpoint.sign(ours.ledger_id, 5, ours.root, STRANGER)).encode())
    assert faults(path) == [(None, "untrusted-checkpoint")]


def test_cosigners_are_ignored_and_a_note_may_be_saved_by_windows(path):
    witness = "— witness.example " + base64.b64encode(bytes(76)).decode() + "\n"
    note = "\ufeff" + beside(path).read_text(encoding="utf-8") + witness * 16 + "\n"
    beside(path).write_bytes(note.replace("\n", "\r\n").encode())
    assert verify_ledger(path, PUBLIC).covered == 5


def test_a_checkpoint_that_powershell_saved_as_utf_16_is_told_how_to_save_it(path):
    kept = path.with_name("monday.checkpoint")
    kept.write_text(beside(path).read_text(encoding="utf-8"), encoding="utf-16")
    (fault,) = verify_ledger(path, PUBLIC, checkpoints=[kept]).faults
    assert fault.message.endswith("it is not UTF-8 (at byte 0); save it as UTF-8")


def test_verify_says_how_much_is_covered(path):
    def said():
        return counterfoil("verify", path, "--key", PUBLIC).stdout

    assert "covers 5 of 5 records." in said()
    fill(path, 2)
    assert "covers 5 of 7 records: a cut after them would not show" in said()
    beside(path).unlink()
    assert "No checkpoint covers any record" in said()


def test_the_command_needs_a_key_and_an_existing_ledger(path, tmp_path):
    KEY.save(tmp_path / "secret")
    done = counterfoil("checkpoint", path, "--key-file", tmp_path / "secret")
    assert done.stdout == beside(path).read_text(encoding="utf-8")
    done = counterfoil("checkpoint", path, env={"COUNTERFOIL_SIGNING_KEY": ""})
    assert done.returncode == 2 and "--key-file" in done.stderr
    assert counterfoil("checkpoint", tmp_path / "typo.jsonl", env=SECRET).returncode == 2
    assert not (tmp_path / "typo.jsonl").exists()


def test_a_link_to_a_ledger_leads_to_its_checkpoint_too(path, tmp_path):
    link = tmp_path / "current.jsonl"
    link.symlink_to(path)
    fill(link, 1)
    Ledger(link, KEY).checkpoint()
    assert verify_ledger(path, PUBLIC).covered == 6
    cut(path, 5)
    assert faults(link) == [(None, "truncated")]


def test_sixteen_signatures_of_five_kilobytes_are_accepted(path):
    [receipt] = fill(path, 1)
    Ledger(path, KEY).checkpoint()
    with beside(path).open("a", encoding="utf-8") as note:
        note.writelines(f"— pq{n} {base64.b64encode(bytes(5000)).decode()}\n" for n in range(16))
    assert verify_proof(prove(path, receipt.id), PUBLIC).index == 5
    seal(path, 1)
    assert verify_ledger(path, PUBLIC).covered == 7
