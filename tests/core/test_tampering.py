import base64
import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core_samples import KEY, PUBLIC, STRANGER, counterfoil, faults, fill, lines_of
from counterfoil_core import (
    InputError,
    Ledger,
    LedgerError,
    canonical_json,
    superseded_action,
    verify_ledger,
)


@pytest.fixture
def path(path):
    fill(path, 6)
    return path


def signed_again(line, key=KEY, **changes):
    record = {**json.loads(line), **changes}
    record["signature"].update(publicKey=str(key.public_key), sig="")
    signature = key.sign(canonical_json(record))
    record["signature"]["sig"] = base64.urlsafe_b64encode(signature).decode().rstrip("=")
    return canonical_json(record) + b"\n"


def with_line(lines, number, line):
    return [*lines[: number - 1], line, *lines[number:]]


ATTACKS = {
    "edit": (
        lambda ls, _: with_line(ls, 2, ls[1].replace(b"tool failed", b"tool worked")),
        2,
        "bad-signature",
    ),
    "edit of the last": (
        lambda ls, _: with_line(ls, 6, ls[5].replace(b"no evidence", b"fine")),
        6,
        "bad-signature",
    ),
    "deletion": (lambda ls, _: ls[:2] + ls[3:], 3, "gap"),
    "deletion of the first": (lambda ls, _: ls[1:], 1, "gap"),
    "swap": (lambda ls, _: [*ls[:2], ls[3], ls[2], *ls[4:]], 3, "gap"),
    "replay": (lambda ls, _: [*ls, ls[1]], 7, "out-of-order"),
    "replay in place": (lambda ls, _: [*ls[:2], *ls[1:]], 3, "out-of-order"),
    "another ledger's line": (lambda ls, other: with_line(ls, 3, other[2]), 3, "foreign-record"),
    "stranger": (lambda ls, _: with_line(ls, 6, signed_again(ls[5], STRANGER)), 6, "untrusted-key"),
    "record signed anew": (
        lambda ls, _: with_line(ls, 3, signed_again(ls[2], note="other")),
        4,
        "broken-link",
    ),
    "duplicate member": (
        lambda ls, _: with_line(ls, 2, b'{"reason":"fine",' + ls[1][1:]),
        2,
        "duplicate-member",
    ),
    "garbage": (lambda ls, _: [*ls[:2], b"hello\n", *ls[2:]], 3, "unreadable"),
    "half a record and a newline": (lambda ls, _: [*ls[:5], ls[5][:50] + b"\n"], 6, "unreadable"),
    "not a record": (lambda ls, _: [*ls, b"[]"], 7, "malformed"),
}


@pytest.mark.parametrize("name", ATTACKS)
def test_tampering_exits_1_and_names_the_line(name, path, tmp_path):
    attack, line, cause = ATTACKS[name]
    fill(tmp_path / "other.jsonl", 6)
    path.write_bytes(b"".join(attack(lines_of(path), lines_of(tmp_path / "other.jsonl"))))
    done = counterfoil("verify", path, "--key", PUBLIC)
    assert done.returncode == 1
    verdict, first_fault, *_ = done.stdout.splitlines()
    assert verdict.startswith("FAILED")
    assert first_fault.startswith(f"  line {line}: ") and first_fault.endswith(f"[{cause}]")


def test_one_edit_is_one_fault_and_does_not_hide_a_later_one(path):
    lines = lines_of(path)
    path.write_bytes(b"".join([lines[0], lines[1].replace(b"qa", b"QA"), *lines[2:4], lines[5]]))
    assert faults(path) == [(2, "bad-signature"), (5, "gap")]


def test_no_change_of_one_byte_passes(tmp_path):
    path = tmp_path / "ledger.jsonl"
    fill(path, 2)
    original, rng = path.read_bytes(), random.Random(1)
    for position in range(len(original) - 1):
        changed = bytearray(original)
        changed[position] ^= 1 << rng.randrange(8)
        path.write_bytes(changed)
        assert not verify_ledger(path, PUBLIC), position


def test_a_sealed_ledger_passes_in_no_other_order(path):
    Ledger(path, KEY).checkpoint()
    lines = lines_of(path)

    @settings(max_examples=150)
    @given(st.lists(st.sampled_from(range(6)), max_size=8) | st.permutations(range(6)))
    def check(order):
        path.write_bytes(b"".join(lines[index] for index in order))
        assert verify_ledger(path, PUBLIC).ok == (order == [*range(6)])

    check()


def test_the_action_inside_a_correction_is_checked_too(path):
    lines = lines_of(path)
    supersedes = json.loads(lines[1])["supersedes"]
    supersedes["actionSig"] = json.loads(lines[0])["signature"]["sig"]
    path.write_bytes(lines[0] + signed_again(lines[1], supersedes=supersedes))
    assert faults(path) == [(2, "bad-action")]


def test_the_action_inside_a_correction_cannot_pose_as_a_passed_check(path):
    path.write_bytes(canonical_json(superseded_action(json.loads(lines_of(path)[1]))))
    assert faults(path) == [(1, "superseded")]


def test_a_receipt_id_is_unique(path):
    first, second, *_ = lines_of(path)
    third = signed_again(
        first,
        ledger={**json.loads(second)["ledger"]},
    )
    path.write_bytes(first + third)
    assert faults(path) == [(2, "duplicate-id")]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"timestamp": "yesterday"}, "malformed"),
        ({"timestamp": "2026-01-01 00:00:00Z"}, "malformed"),
        ({"timestamp": "2026-01-01T00:00:00+0100"}, "malformed"),
        ({"kind": "correction"}, "malformed"),
        ({"kind": "unknown", "subject": "s"}, "malformed"),
        ({"metadata": None}, "malformed"),
        ({"agent": {"id": "a", "publicKey": str(STRANGER.public_key)}}, "malformed"),
        ({"ledger": None}, "malformed"),
        ({"ledger": {"format": 2}}, "unknown-format"),
        ({"ledger": {"format": False}}, "malformed"),
        ({"ledger": {"format": 1e16, "id": "0" * 32, "seq": 0, "prev": None}}, "unknown-format"),
    ],
)
def test_a_good_signature_does_not_excuse_a_bad_record(path, changes, cause):
    path.write_bytes(signed_again(lines_of(path)[0], **changes))
    assert faults(path) == [(1, cause)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"a":"' + b"x" * 5_000_000 + b'"}', "too-large"),
        (b" " * 5_000_000 + b"{}", "too-large"),
        (b"[" * 65 + b"]" * 65, "too-deep"),
        (b"[" * 500_000, "too-deep"),
        (b'{"a":' + b"9" * 500_000 + b"}", "malformed"),
        (b'{"a":NaN}', "malformed"),
        (b'{"a":"\\ud800"}', "malformed"),
        (b'{"a":"\xff"}', "unreadable"),
    ],
    ids=lambda value: repr(value[:12]),
)
def test_a_line_past_a_limit_is_refused_and_the_rest_is_still_read(path, line, cause):
    lines = lines_of(path)
    path.write_bytes(b"".join([lines[0], line, b"\n", *lines[1:]]))
    assert faults(path) == [(2, cause)]


@pytest.mark.parametrize("content", [b"", b"\r\n\n", b'{"half":'])
def test_nothing_to_verify_is_never_verified(path, content):
    path.write_bytes(content)
    with pytest.raises(InputError, match="nothing to verify"):
        verify_ledger(path, PUBLIC)
    assert counterfoil("verify", path, "--key", PUBLIC).returncode == 2


def test_verifying_needs_a_key_and_a_ledger(path):
    with pytest.raises(InputError, match="at least one public key"):
        verify_ledger(path, [])
    with pytest.raises(LedgerError, match="cannot read"):
        verify_ledger(path.with_name("absent"), PUBLIC)


def test_several_processes_find_what_one_finds(tmp_path):
    path = tmp_path / "long.jsonl"
    fill(path, 4000)
    lines = lines_of(path)
    lines[1234] = lines[1234].replace(b"qa", b"QA")
    del lines[3900]
    path.write_bytes(b"".join(lines))
    done = []
    shared = verify_ledger(path, PUBLIC, workers=2, on_progress=done.append)
    assert shared == verify_ledger(path, PUBLIC)
    assert [(f.line, f.cause) for f in shared.faults] == [(1235, "bad-signature"), (3901, "gap")]
    assert len(done) > 8 and done == sorted(done) and done[-1] == 3999


def test_a_key_may_be_a_path_and_may_not_be_the_secret(path):
    path.with_name("signing.pub").write_text(PUBLIC)
    assert verify_ledger(path, path.with_name("signing.pub")).ok
    with pytest.raises(InputError, match="takes a public key"):
        verify_ledger(path, KEY)
